#pragma once

#include <array>

#include "covey/detail/arguments.h"
#include "covey/detail/scalar_types.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey::detail {

/// A Hermitian eigenproblem as a back end sees it. A view that was not given is empty.
template <class T>
struct EighProblem {
  const char* function;
  /// The lower triangles are read.
  View<const T> a;
  View<const T> b;
  /// Those are the caller's upper triangles, transposed. They stand for the conjugates of the
  /// caller's matrices, so the eigenvectors are to be conjugated too.
  bool conjugated;
  View<Real<T>> eigenvalues;
  View<T> eigenvectors;
  View<Status> status;
  Real<T> loading;
  int first;  ///< How many eigenvalues lie below the selection.
  int phase_reference;

  COVEY_HOST_DEVICE bool is_generalized() const { return b.rows > 0; }

  std::array<Argument, 5> arguments() const {
    const View<const T> given = conjugated ? a.transposed() : a;
    const bool in_place = identical({"a", given}, {"eigenvectors", eigenvectors});
    return {{{"a", in_place ? View<const T>{} : given},
             {"b", b},
             {"eigenvalues", eigenvalues},
             {"eigenvectors", eigenvectors},
             {"status", status}}};
  }
};

}  // namespace covey::detail
