#pragma once

#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"
#include "lib/call/loading.h"

namespace covey::detail {

/// A Hermitian eigenproblem as a back end sees it. A view that was not given is empty.
template <class T>
struct EighProblem {
  static std::span<const Description> descriptions();
  static EighProblem of(const CheckedCall& call);

  const CheckedCall* call;
  /// The lower triangles are read.
  View<const T> a;
  View<const T> b;
  /// Whether `a` and `b` are the caller's upper triangles, transposed. They then stand for the
  /// conjugates of the caller's matrices, so the eigenvectors must be conjugated too.
  bool conjugated;
  View<Real<T>> eigenvalues;
  View<T> eigenvectors;
  View<Status> status;
  Loading<Real<T>> loading;
  int first;  ///< How many eigenvalues lie below the selection.
  int phase_reference;

  COVEY_HOST_DEVICE bool is_generalized() const { return b.rows > 0; }
};

}  // namespace covey::detail
