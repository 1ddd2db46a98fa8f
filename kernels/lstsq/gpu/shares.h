// What the kernels have in common that spread one matrix's right-hand sides over many blocks, be
// those its own or those of a batch that shares it. Each block factors the matrix for itself.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/primitives/gpu/settle_status.h"
#include "lib/operations/lstsq.h"

namespace covey::kernels {

/// A share is the right-hand sides that are solved at once: so many `columns` of so many
/// `matrices`.
struct Shares {
  template <class T>
  Shares(const detail::LstsqProblem<T>& problem, int most)
      : columns(static_cast<int>(std::clamp<std::int64_t>(problem.b.columns, 1, most))),
        matrices(problem.is_shared() ? static_cast<int>(std::clamp<std::int64_t>(
                                           problem.status.batch, 1, most / columns))
                                     : 1),
        factorisations(problem.is_shared() ? 1 : max<std::int64_t>(problem.status.batch, 1)),
        across(ceil_div<std::int64_t>(problem.b.columns, columns)),
        count(across *
              (problem.is_shared() ? ceil_div<std::int64_t>(problem.status.batch, matrices) : 1)) {}

  /// A share's first matrix, counted from the one that was factored, and its first column.
  COVEY_DEVICE std::int64_t first_matrix(std::int64_t share) const {
    return down(share) * matrices;
  }
  COVEY_DEVICE std::int64_t first_column(std::int64_t share) const {
    return (share - down(share) * across) * columns;
  }

  int columns;
  int matrices;
  std::int64_t factorisations;
  std::int64_t across;
  std::int64_t count;  ///< For each factorisation.

 private:
  COVEY_DEVICE std::int64_t down(std::int64_t share) const {
    return across == 1 ? share : share / across;
  }
};

}  // namespace covey::kernels
