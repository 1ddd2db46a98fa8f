#pragma once

#include <complex>
#include <span>

#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

/// The eigenproblem of any square matrix, as a back end sees it.
template <class T>
struct EigProblem {
  static std::span<const Description> descriptions();
  static EigProblem of(const CheckedCall& call);

  const CheckedCall* call;
  View<const T> a;
  View<std::complex<Real<T>>> eigenvalues;
  View<std::complex<Real<T>>> eigenvectors;  ///< Empty for eigvals.
  View<Status> status;

  COVEY_HOST_DEVICE bool has_vectors() const { return eigenvectors.columns > 0; }
};

}  // namespace covey::detail
