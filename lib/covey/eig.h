// Eigenvalues and eigenvectors of any square matrices, up to 256 x 256. For Hermitian ones, `eigh`
// is faster and gives orthonormal vectors.
//
// The results are complex, also for a real matrix. Eigenvalues come in order of falling modulus.
// Those of a real matrix are exactly real, or exact conjugate pairs, side by side with the upper
// one first. A matrix's status is `ok`, `non_finite`, `overflow` or `not_converged`.
//
// Each matrix is balanced first, so the units of its unknowns do not matter. As in LAPACK, the
// rounding errors are then small beside the balanced matrix.
#pragma once

#include <complex>
#include <type_traits>

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

namespace detail {

template <class T>
struct EigProblem;

}  // namespace detail

/// Writes the n eigenvalues of each matrix, and their right eigenvectors as the columns of an n x n
/// matrix. Each has a norm of 1, and its first entry within 10 dB of the largest is real and
/// positive.
template <class Executor, class T>
  requires detail::Scalar<std::remove_const_t<T>>
void eig(const Executor& executor, View<T> a, View<std::complex<Real<T>>> eigenvalues,
         View<std::complex<Real<T>>> eigenvectors, View<Status> status) {
  detail::submit<detail::EigProblem<std::remove_const_t<T>>>(
      executor, detail::Call("eig", {{"a", View<const T>(a)},
                                     {"eigenvalues", eigenvalues},
                                     {"eigenvectors", eigenvectors},
                                     {"status", status}}));
}

/// Writes only the eigenvalues.
template <class Executor, class T>
  requires detail::Scalar<std::remove_const_t<T>>
void eigvals(const Executor& executor, View<T> a, View<std::complex<Real<T>>> eigenvalues,
             View<Status> status) {
  detail::submit<detail::EigProblem<std::remove_const_t<T>>>(
      executor,
      detail::Call("eigvals",
                   {{"a", View<const T>(a)}, {"eigenvalues", eigenvalues}, {"status", status}}));
}

}  // namespace covey
