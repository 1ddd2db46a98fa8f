#include "lib/call/ridge.h"

#include <cmath>

namespace covey::detail {

double ridge_root_of(const CheckedCall& call) { return std::sqrt(call.real("ridge").value_or(0)); }

void check_ridge(const CheckedCall& call) {
  const double ridge = call.real("ridge").value_or(0);
  // A ridge is a square, so only its root has to be in the scalar type's range.
  if (!(ridge_root_of(call) <= call.greatest()))
    call.refuse("ridge is ", ridge, ", but must be from 0 to the square of ", call.greatest());
  if (ridge != 0 && call.has("ridge"))
    call.refuse("ridge is given both for the whole batch and for each matrix");
}

}  // namespace covey::detail
