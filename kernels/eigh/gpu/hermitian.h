// How a Hermitian matrix arrives: one triangle, copied to both sides of a tile's diagonal. The
// first pass over the tile turns that into the matrix.
#pragma once

#include "covey/view.h"
#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/transfer.h"

namespace covey::kernels {

template <Group G, class T, int Matrices, int Abreast>
COVEY_DEVICE void fetch_lower_twice(G group, View<const T> from, Tiles<T, Matrices, Abreast> to) {
  for_each_entry(group, from, to, [&](const T& global, T& local, int i, int j) {
    if (i >= j) group.fetch(local, global);
    if (i > j) group.fetch((&local)[(i - j) * (to.leading - 1)], global);
  });
  group.await_fetches();
}

/// Entry (i, j) of the matrix, from what the tile holds there.
template <class T>
COVEY_DEVICE T hermitian_entry(T held, int i, int j) {
  if (i == j) return real(held);
  return i > j ? held : conj(held);
}

}  // namespace covey::kernels
