#pragma once

#include <cstdint>
#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"
#include "lib/call/loading.h"

namespace covey::detail {

/// The first two take all of A. The others read a lower triangle, of A or of its factor L.
enum class SolveForm : std::uint8_t {
  general,            ///< A x = b.
  determinant,        ///< x = det A.
  cholesky,           ///< x = L.
  positive_definite,  ///< A x = b, by way of L.
  factored,           ///< L L^H x = b.
  triangle,           ///< L x = b.
  adjoint_triangle,   ///< L^H x = b.
};

/// Once it is transposed and conjugated, an upper triangle is the adjoint of a lower one.
COVEY_HOST_DEVICE constexpr SolveForm form_for_triangle(bool upper, bool adjoint) {
  return upper == adjoint ? SolveForm::triangle : SolveForm::adjoint_triangle;
}

/// Any function of covey/solve.h, as a back end sees it. A view that was not given is empty.
template <class T>
struct SolveProblem {
  static std::span<const Description> descriptions();
  static SolveProblem of(const CheckedCall& call);

  const CheckedCall* call;
  SolveForm form;
  /// Whether `a` is the caller's upper triangle, transposed. It then stands for the conjugate of
  /// the caller's matrix, so b and x must be conjugated too. A factor is transposed instead.
  bool conjugated;
  bool inverts;  ///< Whether b is the identity.
  View<const T> a;
  View<const T> b;
  Loading<Real<T>> loading;
  View<T> x;
  View<Real<T>> logarithms;  ///< With these, x is the determinant's sign.
  View<Status> status;

  COVEY_HOST_DEVICE bool is_general() const { return form <= SolveForm::determinant; }
  COVEY_HOST_DEVICE bool needs_cholesky() const {
    return form == SolveForm::cholesky || form == SolveForm::positive_definite;
  }
  /// Whether there is a substitution with L, and one with its adjoint.
  COVEY_HOST_DEVICE bool solves_forward() const { return form != SolveForm::adjoint_triangle; }
  COVEY_HOST_DEVICE bool solves_back() const { return form != SolveForm::triangle; }
  COVEY_HOST_DEVICE int substitutions() const { return solves_forward() && solves_back() ? 2 : 1; }

  COVEY_HOST_DEVICE std::int64_t right_hand_sides() const { return inverts ? a.rows : b.columns; }
};

}  // namespace covey::detail
