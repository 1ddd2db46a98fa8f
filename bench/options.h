#pragma once

#include "bench/cell.h"

namespace covey::bench {

inline constexpr const char* usage = R"(usage: ./dev bench [cpu] [peers] [OPTIONS]

Times covey beside NVIDIA's routines, or on the CPU beside Eigen and OpenBLAS, and checks the
results that it timed. Without `cpu` it times the GPU, if there is one.
With `peers` it also fetches and times cuSolverDx, or on the CPU MKL's compact routines.
With no options it runs the standard table. Each option takes a list, such as --type f32,c64.

  --op      qr, qr-r, qr-pivoted, lstsq, lstsq-shared, gram_solve, qr_update, power, eigh,
            eigvalsh, eigh-b, eig, eigvals, solve, solve-pos, inv, cholesky, cholesky_solve, det,
            svd, svdvals, pinv, polar; and, only when named, qr-q, qr-positive, apply_q, form_q,
            eigh-largest1, eigh-largest2, inv-pos, solve_triangular
  --type    f32, c64, f64, c128
  --shape   N for a square, MxN, or FIRST..LAST for every square between
  --rows, --columns
            every shape that has one of each, for the heat map of ./dev plot
  --rhs     the right-hand sides of least squares and the other solves, 1 by default
  --batch   a number of matrices, or "large" for 128 MiB of them (on the CPU, up to 8 MiB)
  --layout  column (the default), row
  --kernel  on the GPU: auto (the default), block
  --threads on the CPU: a number, 1 by default

  --ridge=NUMBER           the ridge of least squares and the Gram solve, 0 by default
  --out=FILE               also write the results to FILE, as CSV, for ./dev compare and plot
  --variants=FOLDER        time the kernels that tools/tune.py built, beside the default
  --peers=FOLDER           time the kernels that tools/cusolverdx.py built, or the MKL in FOLDER
  --list                   print the cells' names, and time nothing
  --benchmark_filter=TEXT  keep the cells whose name matches the regular expression TEXT
)";

/// Throws std::invalid_argument with a message for the user.
Request parse_options(int argc, char** argv);

}  // namespace covey::bench
