#pragma once

#include <cstdint>
#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

enum class LstsqForm : std::uint8_t { least_squares, minimum_norm, gram };

/// Least squares or a Gram solve, as a back end sees it. A view that was not given is empty.
template <class T>
struct LstsqProblem {
  static std::span<const Description> descriptions();
  static LstsqProblem of(const CheckedCall& call);

  const CheckedCall* call;
  LstsqForm form;
  View<const T> a;
  View<const T> b;
  View<const Real<T>> ridges;
  Real<T> ridge_root;  ///< The square root of the ridge, where all matrices share one.
  View<T> x;
  View<Real<T>> residual_norms;
  View<Status> status;
  /// Set by a back end, for one part of a very tall matrix. `x` then gets the triangle of [A b].
  bool stops_at_triangle = false;

  /// The matrix to factor. A wide one is factored as its transpose. That is the conjugate of the
  /// A^H that the minimum-norm solution needs, so b and x are conjugated in its place.
  COVEY_HOST_DEVICE View<const T> dense() const {
    return form == LstsqForm::minimum_norm ? a.transposed() : a;
  }
  COVEY_HOST_DEVICE bool has_ridge() const { return ridges.rows > 0 || ridge_root > 0; }
  /// Whether the whole batch has one matrix and one ridge, and so one factorisation.
  COVEY_HOST_DEVICE bool is_shared() const {
    return a.batch_stride == 0 && (ridges.rows == 0 || ridges.batch_stride == 0);
  }
  /// Whether this is just the QR of [A b], or of a wide A's transpose, for one column b.
  bool is_plain() const {
    return form != LstsqForm::gram && !has_ridge() && b.columns == 1 && !stops_at_triangle;
  }
};

}  // namespace covey::detail
