#pragma once

#include <cstdint>
#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

enum class SvdForm : std::uint8_t { values, factors, pseudo_inverse, polar, least_squares };

/// Any function of covey/svd.h, as a back end sees it. A view that was not given is empty.
///
/// A wide matrix is transposed, and the decomposition is written a = L diag(values) S^T, with the
/// *long* vectors in L and the *short* ones in S. That has no conjugate, so it holds for the
/// transpose too: U is L and Vh is S^T, or for a wide matrix U is S and Vh is L^T.
template <class T>
struct SvdProblem {
  static std::span<const Description> descriptions();
  static SvdProblem of(const CheckedCall& call);

  const CheckedCall* call;
  SvdForm form;
  bool is_transposed;
  bool wants_rotation;
  /// The cutoff and the square root of the ridge, where all matrices share them.
  Real<T> rcond;
  Real<T> ridge_root;
  View<const T> a;
  View<Real<T>> values;
  /// These two take the results of their shapes. Those are L and S; or the transpose of a's
  /// pseudo-inverse; or the polar decomposition's U and H.
  View<T> long_result;
  View<T> short_result;
  View<const Real<T>> rconds;
  View<const T> b;
  View<const Real<T>> ridges;
  View<T> x;
  View<Real<T>> residual_norms;
  View<std::int32_t> ranks;
  View<Status> status;
  /// Set by a back end: how many right-hand sides each of a matrix's blocks takes, unless that is
  /// all.
  std::int64_t share = 0;

  /// How many pairs of singular vectors are needed.
  COVEY_HOST_DEVICE int pairs() const {
    if (form == SvdForm::values) return 0;
    return static_cast<int>(form == SvdForm::factors ? values.rows : a.columns);
  }
  /// Whether L is to have more columns than there are singular values.
  COVEY_HOST_DEVICE bool is_completed() const { return long_result.columns > a.columns; }
};

}  // namespace covey::detail
