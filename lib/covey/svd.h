// The singular value decomposition, and what is built on it: the pseudo-inverse, the polar
// decomposition, and least squares at any rank.
//
// A is m x n, up to 4,096 x 256 or 256 x 4,096, and k = min(m, n). The results are those of a
// matrix within a few eps |A| of A. A matrix's status is `ok`, `non_finite`, `overflow` or
// `not_converged`; any rank is `ok`.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

struct SvdOptions {
  /// Write only so many of the largest singular values, and their vectors.
  std::optional<std::int64_t> largest{};
};

template <class T>
struct PinvOptions {
  /// Singular values at or below this times the largest count as zero. By default, max(m, n) eps.
  std::optional<double> rcond{};
  /// An `rcond` for each matrix, in place of that. One that is negative counts as not finite.
  std::optional<View<const Real<T>>> rconds{};
};

struct PolarOptions {
  /// For a real square A, make U the nearest matrix of determinant +1. H then has one negative
  /// eigenvalue if A's determinant is negative.
  bool rotation = false;
};

template <class T>
struct AnyRankOptions {
  /// These are as for `pinv`.
  std::optional<double> rcond{};
  std::optional<View<const Real<T>>> rconds{};
  /// These are as for the `lstsq` of covey/lstsq.h. The rank is that of A alone.
  double ridge = 0;
  std::optional<View<const Real<T>>> ridges{};
};

namespace detail {
template <class T>
struct SvdProblem;
}  // namespace detail

/// Writes A = U diag(s) Vh, with the values descending. The shapes of `u` and `vh` choose the form:
/// reduced, with `u` m x k and `vh` k x n, or full, with `u` m x m and `vh` n x n. Each right
/// singular vector's first entry within 10 dB of its largest is real and positive.
template <class Executor, detail::Scalar T>
void svd(const Executor& executor, detail::Input<T> a, View<T> u, View<Real<T>> s, View<T> vh,
         View<Status> status, const SvdOptions& options = {}) {
  const bool is_full = a.rows > a.columns ? u.columns == a.rows : vh.rows == a.columns;
  detail::submit<detail::SvdProblem<T>>(
      executor, detail::Call("svd", {{"a", a}, {"u", u}, {"s", s}, {"vh", vh}, {"status", status}},
                             {{"full_matrices", is_full}, {"largest", options.largest}}));
}

/// Writes only the singular values.
template <class Executor, class T>
  requires detail::Scalar<std::remove_const_t<T>>
void svdvals(const Executor& executor, View<T> a, View<Real<T>> s, View<Status> status,
             const SvdOptions& options = {}) {
  detail::submit<detail::SvdProblem<std::remove_const_t<T>>>(
      executor, detail::Call("svdvals", {{"a", View<const T>(a)}, {"s", s}, {"status", status}},
                             {{"largest", options.largest}}));
}

/// Writes the Moore-Penrose pseudo-inverse, which is n x m.
template <class Executor, detail::Scalar T>
void pinv(const Executor& executor, detail::Input<T> a, View<T> inverse, View<Status> status,
          const std::type_identity_t<PinvOptions<T>>& options = {}) {
  detail::submit<detail::SvdProblem<T>>(
      executor,
      detail::Call("pinv",
                   {{"a", a}, {"rcond", options.rconds}, {"inverse", inverse}, {"status", status}},
                   {{"rcond", options.rcond}}));
}

/// Writes A = U H, for m >= n. `u` is m x n, with orthonormal columns, and `h` is n x n, Hermitian
/// and positive semidefinite.
template <class Executor, detail::Scalar T>
void polar(const Executor& executor, detail::Input<T> a, View<T> u, View<T> h, View<Status> status,
           const PolarOptions& options = {}) {
  detail::submit<detail::SvdProblem<T>>(
      executor, detail::Call("polar", {{"a", a}, {"u", u}, {"h", h}, {"status", status}},
                             {{"rotation", options.rotation}}));
}

/// The `lstsq` of covey/lstsq.h for a matrix of any rank. It takes the singular values that `rcond`
/// drops for zero, and writes the solution of least norm, and how many values are left. A flagged
/// matrix has a rank of 0.
template <class Executor, detail::Scalar T>
void lstsq(const Executor& executor, detail::Input<T> a, detail::Input<T> b, View<T> x,
           View<Real<T>> residual_norms, View<std::int32_t> ranks, View<Status> status,
           const std::type_identity_t<AnyRankOptions<T>>& options = {}) {
  detail::submit<detail::SvdProblem<T>>(
      executor, detail::Call("lstsq",
                             {{"a", a},
                              {"b", b},
                              {"rcond", options.rconds},
                              {"ridge", options.ridges},
                              {"x", x},
                              {"residual_norms", residual_norms},
                              {"ranks", ranks},
                              {"status", status}},
                             {{"rcond", options.rcond}, {"ridge", options.ridge}}));
}

}  // namespace covey
