// Eigenvalues and eigenvectors of Hermitian or real symmetric matrices, up to 256 x 256.
//
// Eigenvalues ascend, in every selection. Eigenvectors are columns, and orthonormal (through B, if
// there is one) also where eigenvalues repeat. A matrix's status is `ok`, `non_finite`, `overflow`
// or, for B, `not_positive_definite`. `not_converged` guards a loop that no known input exhausts.
#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/triangle.h"
#include "covey/view.h"

namespace covey {

namespace detail {

struct Range {
  enum End : std::uint8_t { both, bottom, top };

  End end = both;
  std::int64_t wanted = 0;

  /// How many of `n` eigenvalues are selected, and how many lie below the selection.
  COVEY_HOST_DEVICE constexpr std::int64_t count(std::int64_t n) const {
    return end == both ? n : wanted;
  }
  COVEY_HOST_DEVICE constexpr std::int64_t first(std::int64_t n) const {
    return end == top ? n - wanted : 0;
  }
};

}  // namespace detail

/// Which eigenpairs to find: all of them, or what `largest` or `smallest` returns.
class Selection {
 public:
  constexpr Selection() = default;
  COVEY_HOST_DEVICE constexpr explicit Selection(detail::Range range) : range_(range) {}
  COVEY_HOST_DEVICE constexpr explicit operator detail::Range() const { return range_; }

 private:
  detail::Range range_;
};

/// The k greatest eigenvalues, by value and not by magnitude.
COVEY_HOST_DEVICE constexpr Selection largest(std::int64_t k) {
  return Selection({detail::Range::top, k});
}
COVEY_HOST_DEVICE constexpr Selection smallest(std::int64_t k) {
  return Selection({detail::Range::bottom, k});
}

template <class T>
struct EighOptions {
  /// The triangle of `a` and `b` to read. The other, and the diagonal's imaginary parts, may hold
  /// anything.
  Triangle triangle = Triangle::lower;
  Selection select{};
  /// Solve Av = lambda Bv for a positive definite B. Then V^H B V = I.
  std::optional<View<const T>> b{};
  /// First add this times the mean magnitude of B's diagonal to that diagonal.
  double loading = 0;
  /// The entry of each eigenvector to make real and positive. By default, or where that entry
  /// is zero to within rounding, it is the first within 10 dB of the largest.
  std::optional<int> phase_reference{};
  /// A loading for each matrix, in place of `loading`. One that is negative counts as not finite.
  std::optional<View<const Real<T>>> loadings{};
};

namespace detail {

template <class T>
struct EighProblem;

/// `eigenvectors` is left out for eigvalsh.
template <class Executor, class T>
void submit_eigh(const Executor& executor, const char* function, View<const T> a,
                 View<Real<T>> eigenvalues, const Argument& eigenvectors, View<Status> status,
                 const EighOptions<T>& options) {
  const auto range = static_cast<Range>(options.select);
  const Option selection(range.end == Range::top ? "largest" : "smallest", range.count(a.rows));
  submit<EighProblem<T>>(executor, Call(function,
                                        {{"a", a},
                                         {"b", options.b},
                                         {"loading", options.loadings},
                                         {"eigenvalues", eigenvalues},
                                         eigenvectors,
                                         {"status", status}},
                                        {{"upper", options.triangle == Triangle::upper},
                                         selection,
                                         {"loading", options.loading},
                                         {"phase_reference", options.phase_reference}}));
}

}  // namespace detail

/// Writes the k selected eigenvalues of each n x n matrix, and their eigenvectors, n x k.
/// `eigenvectors` may be the view `a` itself.
template <class Executor, detail::Scalar T>
void eigh(const Executor& executor, detail::Input<T> a, View<Real<T>> eigenvalues,
          View<T> eigenvectors, View<Status> status,
          const std::type_identity_t<EighOptions<T>>& options = {}) {
  detail::submit_eigh(executor, "eigh", a, eigenvalues,
                      detail::Argument("eigenvectors", eigenvectors), status, options);
}

/// Writes only the selected eigenvalues.
template <class Executor, class T>
  requires detail::Scalar<std::remove_const_t<T>>
void eigvalsh(const Executor& executor, View<T> a, View<Real<T>> eigenvalues, View<Status> status,
              const EighOptions<std::remove_const_t<T>>& options = {}) {
  detail::submit_eigh<Executor, std::remove_const_t<T>>(executor, "eigvalsh", a, eigenvalues,
                                                        detail::Argument(), status, options);
}

}  // namespace covey
