// The SVD of a matrix with more rows than the registers hold: A = Q R, the same problem for R, and
// Q times its long result. One block takes a matrix.
#pragma once

#include "kernels/svd/gpu/driver.h"
#include "kernels/svd/gpu/reduction_in_registers.h"
#include "kernels/svd/gpu/streamed_qr.h"

namespace covey::kernels {

template <class T, class Class>
struct StreamedSvd {
  static_assert(Class::lanes >= warp_size && Class::rows >= 2 * Class::columns);
  using R = Real<T>;
  using Form = detail::SvdForm;
  using Square = ShortClass<Class>;
  static constexpr int N = Class::columns;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  struct OfTriangle {
    RegisterSvdScratch<T, Square> of_columns;
    SideScratch<T, Square> of_rows;
    T long_result[N * N];
  };
  struct Scratch {
    union {
      alignas(16) ClassTile<T, Class> tile;
      OfTriangle triangle;
    };
    Status status;
  };

  detail::SvdProblem<T> problem;

  /// The long result must have room for the reflectors, unless no vectors are wanted.
  bool fits() const {
    return 0 < problem.a.columns && problem.a.columns <= N &&
           (problem.form == Form::values || problem.long_result.columns == problem.a.columns);
  }

  Launch launch() const {
    const int panels = streamed_panels<Class>(static_cast<int>(problem.a.rows),
                                              static_cast<int>(problem.a.columns));
    return {problem.a.batch, Class::threads, sizeof(Scratch) + panels * N * sizeof(HeadAndGain<T>)};
  }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const auto n = static_cast<int>(problem.a.columns);
    const std::int64_t matrix = context.block;
    const Subgroup<G> group(block, Class::lanes);
    Arena shared(context.shared);
    Scratch& scratch = *shared.take<Scratch>(1);
    OfTriangle& triangle = scratch.triangle;
    const View<T> long_result = problem.long_result.slice(matrix, 1);
    const StreamedQr<G, T, Class> qr(block, scratch.tile, shared.take<HeadAndGain<T>>(0),
                                     static_cast<int>(problem.a.rows), n);
    const Magnitude peak = qr.triangularise(
        problem.a.slice(matrix, 1), long_result,
        {triangle.of_columns.side.tile, Square::rows, N, Fragment<T, Square>::leading});
    block.sync();  // R is whole before the fragments are read.

    // A pseudo-inverse is scaled back last, since R's may overflow where A's does not.
    const int shift = Scaling<R>(peak, svd_matrix_exponent).shift();
    const bool inverts = problem.form == Form::pseudo_inverse;
    detail::SvdProblem<T> of_r = problem;
    of_r.long_result = {triangle.long_result, 1, n, long_result.columns, 0, 1, N};
    of_r.status = {&scratch.status, 1, 1, 1, 0, 0, 0};
    of_r.b = {};  // This lets the compiler drop the code for least squares.
    RegisterBidiagonalisation<G, T, Square> reduction(group, triangle.of_columns, triangle.of_rows,
                                                      nullptr, n, {N - n, N}, problem.pairs() > 0);
    solve_svd(group, reduction, of_r, {.matrix = matrix, .shift = inverts ? 0 : shift});
    block.sync();  // R's results and status are written before other threads read them.

    Verdict<> verdict;
    verdict.flag(true, scratch.status);
    verdict.flag(!is_finite<R>(peak), Status::non_finite);
    if (problem.form != Form::values) {
      // The transpose of A's pseudo-inverse is conj(Q) times that of R's.
      const Magnitude largest =
          qr.multiply({triangle.long_result, n, n, N}, inverts, inverts ? shift : 0, long_result);
      verdict.flag(!is_finite<R>(group.reduce(largest, Max{})), Status::overflow);
      block.sync();  // The long result is stored before other threads turn it or spoil it.
    }
    if (problem.form == Form::factors && problem.is_transposed && verdict.is_ok())
      fix_phases(group, InView<T>{long_result}, InView<T>{problem.short_result.slice(matrix, 1)});
    report(group, problem, matrix, 0, verdict.status(), 0);
  }
};

}  // namespace covey::kernels
