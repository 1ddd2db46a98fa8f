// The eigensolver is written once, for a "worker": whatever solves a matrix. That is a GPU thread
// with the matrix in its registers, a subgroup with the matrix in a tile, or a CPU vector.
//
// Several matrices may run in lockstep, in the lanes of a vector or the subgroups of a warp. So a
// loop's bounds are ints that serve them all, and a mask says which of them a step changes. A
// matrix's bits never depend on the others.
//
// clang-format off
//   Scalar, Index, Mask       An entry, a whole number and a truth value, one for each matrix
//   n(), has_vectors()
//   h, z                      The matrix, and the product of the transformations so far. They have
//                             get(i, j) and set(i, j, x)
//   The `EigVectors`          They have get(i) and set(i, x)
//
// Each loop takes (begin, end, visit):
//   in_order, in_reverse      Every thread runs `visit(k)` for each k
//   for_columns               The threads share the indices out
//   for_rows                  The same, for `visit(row)`. A row serves as i in `get` and `set`. On
//                             the CPU it may stand for a whole chunk, also past the bounds
//   down_column               One thread visits such rows, within `for_columns`
//   at(index, begin, end, visit)   Calls `visit(k, index == k)` for each k that some matrix has
//   number_of(row)            A row's Index
//   once(act)                 One thread runs `act()`
//
//   sum_of_columns, max_of_columns, sum_of_rows, max_of_rows, sum_down_column
//                             Combine what such a loop has gathered. They order no access to memory
//   any(mask)                 False only if this thread may skip the step. No barrier may depend on it
//   any_in_lockstep(mask)     The same, agreed by all threads that share a barrier
//   least, greatest           Bounds on an Index, agreed in the same way
//   sync()                    The barrier
//
//   put_value(place, value), put_vector(place, mask, entry of a row)   Write the results
// clang-format on
#pragma once

#include "kernels/math/scalar.h"

namespace covey::kernels {

/// A worker's vectors, each of n entries. The last three are only for eigenvectors.
template <template <class> class Vector, class T, class Index>
struct EigVectors {
  Vector<Index> units;  ///< The exponents of the balancing.
  Vector<T> reflector;
  Vector<Complex<Real<T>>> values;
  Vector<Real<T>> sizes;  ///< Of the balanced rows, and later of the values.
  Vector<Index> places;   ///< Of the values, in the order of the results.
  Vector<Complex<Real<T>>> right_side;
  Vector<Complex<Real<T>>> eigenvector;
};

/// The rows and columns from `first` to `last`, both included.
template <class Index>
struct Window {
  Index first;
  Index last;

  COVEY_DEVICE auto holds(int k) const { return first <= k && last >= k; }
};

}  // namespace covey::kernels
