// Regression tests against Eigen. Each call solves a batch from host memory on `executor` and on
// `Reference`, and says how good the first answer is. It makes its own copies and workspace, also
// on the GPU, and waits for the results.
//
// Both figures are ratios to what rounding may cause, as in residuals.h. Test `ratio < 30`.
#pragma once

#include <cstdint>
#include <type_traits>

#include "covey/detail/answers.h"
#include "covey/detail/checks.h"
#include "covey/eigh.h"
#include "covey/residuals.h"
#include "covey/solve.h"
#include "covey/view.h"

namespace covey {

struct Comparison {
  /// How far the answer is from solving the problem, and its vectors from orthonormal.
  Worst residual;
  /// How far it is from Eigen's, up to sign and phase. This allows for the problem's condition, so
  /// what the matrix leaves open is not compared. It is infinite where the statuses differ,
  /// unless the rank rule allows both.
  Worst disagreement;
  /// The matrices whose status is not `ok`. Their numbers count towards neither ratio.
  std::int64_t flagged = 0;
};

namespace detail {

template <Scalar T>
struct Comparisons {
  static Comparison qr(HostBatch<T>& a, const QrAnswer<T>& found);
  static Comparison lstsq(HostBatch<T>& a, HostBatch<T>& b, const LstsqAnswer<T>& found);
  static Comparison solve(HostBatch<T>& a, HostBatch<T>& b, Assume assume, Triangle triangle,
                          const SolveAnswer<T>& found);
  static Comparison power_iteration(HostBatch<T>& a, const PowerAnswer<T>& found);
  static Comparison eigh(HostBatch<T>& a, Triangle triangle, const EighAnswer<T>& found);
  static Comparison eig(HostBatch<T>& a, const EigAnswer<T>& found);
  static Comparison svd(HostBatch<T>& a, const SvdAnswer<T>& found);
};

/// A copy of an input, which is checked first.
template <class T>
auto checked_copy(const char* function, const char* name, View<T> given,
                  std::int64_t most_columns) {
  require_readable(function, {name, View<const T>(given)}, most_columns);
  return HostBatch<std::remove_const_t<T>>(given);
}

}  // namespace detail

template <class Executor, class T>
Comparison compare_qr(const Executor& executor, View<T> a) {
  auto copy = detail::checked_copy("compare_qr", "a", a, detail::max_columns);
  return detail::Comparisons<std::remove_const_t<T>>::qr(copy, {executor, copy});
}

template <class Executor, class T>
Comparison compare_lstsq(const Executor& executor, View<T> a, detail::Input<T> b) {
  auto copy = detail::checked_copy("compare_lstsq", "a", a, detail::max_columns);
  auto copy_of_b = detail::checked_copy("compare_lstsq", "b", b, b.columns);
  return detail::Comparisons<std::remove_const_t<T>>::lstsq(copy, copy_of_b,
                                                            {executor, copy, copy_of_b});
}

template <class Executor, class T>
Comparison compare_solve(const Executor& executor, View<T> a, detail::Input<T> b,
                         Assume assume = Assume::general, Triangle triangle = Triangle::lower) {
  auto copy = detail::checked_copy("compare_solve", "a", a, detail::max_columns);
  auto copy_of_b = detail::checked_copy("compare_solve", "b", b, b.columns);
  return detail::Comparisons<std::remove_const_t<T>>::solve(
      copy, copy_of_b, assume, triangle, {executor, copy, copy_of_b, assume, triangle});
}

template <class Executor, class T>
Comparison compare_power_iteration(const Executor& executor, View<T> a) {
  auto copy = detail::checked_copy("compare_power_iteration", "a", a, detail::max_rows);
  return detail::Comparisons<std::remove_const_t<T>>::power_iteration(copy, {executor, copy});
}

template <class Executor, class T>
Comparison compare_eigh(const Executor& executor, View<T> a, Triangle triangle = Triangle::lower) {
  auto copy = detail::checked_copy("compare_eigh", "a", a, detail::max_columns);
  return detail::Comparisons<std::remove_const_t<T>>::eigh(copy, triangle,
                                                           {executor, copy, triangle});
}

template <class Executor, class T>
Comparison compare_eig(const Executor& executor, View<T> a) {
  auto copy = detail::checked_copy("compare_eig", "a", a, detail::max_columns);
  return detail::Comparisons<std::remove_const_t<T>>::eig(copy, {executor, copy});
}

template <class Executor, class T>
Comparison compare_svd(const Executor& executor, View<T> a) {
  auto copy = detail::checked_copy("compare_svd", "a", a, detail::max_rows);
  return detail::Comparisons<std::remove_const_t<T>>::svd(copy, {executor, copy});
}

}  // namespace covey
