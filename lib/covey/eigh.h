// Eigenvalues and eigenvectors of Hermitian or real symmetric matrices, up to 256 x 256.
//
// Eigenvalues ascend, in every selection. Eigenvectors are columns, and orthonormal (through B, if
// there is one) also where eigenvalues repeat. A matrix's status is `ok`, `non_finite`, `overflow`
// or, for B, `not_positive_definite`. `not_converged` guards a loop that no known input exhausts.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "covey/detail/arguments.h"
#include "covey/detail/eigh_problem.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

enum class Triangle : std::uint8_t { lower, upper };

namespace detail {

struct Range {
  enum End : std::uint8_t { both, bottom, top };

  End end = both;
  std::int64_t wanted = 0;

  /// How many it selects of `n`, and how many lie below those.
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
  /// First add loading * trace(B) / n to B's diagonal.
  double loading = 0;
  /// The entry of each eigenvector to make real and positive. By default, or where that entry
  /// is zero to within rounding, it is the first within 10 dB of the largest.
  std::optional<int> phase_reference{};
};

namespace detail {

/// Checks and packs everything but the eigenvectors.
template <class T>
EighProblem<T> eigh_problem(const char* function, View<const T> a, View<Real<T>> eigenvalues,
                            View<Status> status, const EighOptions<T>& options) {
  const DefaultFloatEnvironment environment;
  const Argument matrix{"a", a};
  require_within_limits(function, matrix, max_columns, max_columns);
  require_square(function, matrix);
  const auto range = static_cast<Range>(options.select);
  const std::int64_t count = range.count(a.rows);
  if (count < 0 || count > a.rows) {
    fail(function, "select asks for ", count, " eigenvalues, but must ask for 0 to ", a.rows);
  }
  require_shape(function, {"eigenvalues", eigenvalues}, {a.batch, count, 1}, matrix);
  require_shape(function, {"status", status}, {a.batch, 1, 1}, matrix);
  if (options.b) require_shape(function, {"b", *options.b}, matrix.shape, matrix);
  if (!(options.loading >= 0 && options.loading <= std::numeric_limits<Real<T>>::max())) {
    fail(function, "loading is ", options.loading, ", but must be from 0 to ",
         std::numeric_limits<Real<T>>::max());
  }
  if (options.loading != 0 && !options.b) fail(function, "loading is for b, which is not given");

  const bool upper = options.triangle == Triangle::upper;
  const View<const T> b = options.b.value_or(View<const T>{});
  return {.function = function,
          .a = upper ? a.transposed() : a,
          .b = upper ? b.transposed() : b,
          .conjugated = upper,
          .eigenvalues = eigenvalues,
          .eigenvectors = {},
          .status = status,
          .loading = static_cast<Real<T>>(options.loading),
          .first = static_cast<int>(range.first(a.rows)),
          .phase_reference = checked_phase_reference(function, options.phase_reference, a.rows)};
}

}  // namespace detail

/// Writes the k selected eigenvalues of each n x n matrix, and their eigenvectors, n x k.
/// `eigenvectors` may be the view `a` itself.
template <class Executor, detail::Scalar T>
void eigh(const Executor& executor, detail::Input<T> a, View<Real<T>> eigenvalues,
          View<T> eigenvectors, View<Status> status,
          const std::type_identity_t<EighOptions<T>>& options = {}) {
  auto problem = detail::eigh_problem("eigh", a, eigenvalues, status, options);
  detail::require_shape("eigh", {"eigenvectors", eigenvectors},
                        detail::Shape{a.batch, a.rows, eigenvalues.rows}, {"a", a});
  problem.eigenvectors = eigenvectors;
  detail::submit(executor, problem);
}

/// Writes only the selected eigenvalues.
template <class Executor, class T>
  requires detail::Scalar<std::remove_const_t<T>>
void eigvalsh(const Executor& executor, View<T> a, View<Real<T>> eigenvalues, View<Status> status,
              const EighOptions<std::remove_const_t<T>>& options = {}) {
  detail::submit(executor, detail::eigh_problem<std::remove_const_t<T>>("eigvalsh", a, eigenvalues,
                                                                        status, options));
}

}  // namespace covey
