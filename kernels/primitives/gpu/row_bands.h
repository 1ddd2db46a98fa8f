// Replaces the vectors of divide and conquer with the merged ones, in place. A row of the new
// vectors depends only on that row of the old, so they are replaced a band of rows at a time.
#pragma once

#include "kernels/primitives/gpu/secular_merge.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

/// The vectors' leading dimension: whole bands of rows, and a packet more to spread columns over
/// the banks.
template <class R>
COVEY_HOST_DEVICE constexpr int leading_for_bands(int n, int band) {
  constexpr int packet = 16 / sizeof(R);
  return (ceil_div(round_up(n, band), packet) | 1) * packet;
}

/// `Rows` neighbouring entries of a vector, moved in the widest accesses.
template <class R, int Rows>
struct alignas(min<int>(16, Rows * sizeof(R))) RowBand {
  COVEY_DEVICE static RowBand& at(Tile<R> z, int top, int column) {
    return *reinterpret_cast<RowBand*>(&z(top, column));
  }

  COVEY_DEVICE void store(Tile<R> z, int top, int column) const { at(z, top, column) = *this; }

  COVEY_DEVICE void add(R coefficient, RowBand other) {
    COVEY_UNROLL
    for (int i = 0; i < Rows; ++i) row[i] += coefficient * other.row[i];
  }

  R row[Rows];
};

/// Overwrites the first `columns` of `z` with the `vectors`, each of which has a `position`. A
/// thread forms `Abreast` neighbours, at most 4, which then share their loads of the old vectors.
/// `mixer.band<Rows>(neighbours, top, half)` returns their rows from `top` on, which lie in one
/// half of their subproblem. The threads that are left over take further bands.
template <int Rows, int Abreast, Group G, class Vector, class Mixer>
COVEY_DEVICE void mix_vectors(Subgroup<G> group, const Vector* vectors, const Mixer& mixer, int n,
                              int columns, int half, bool writes = true) {
  if constexpr (Rows > 2) {
    if (half < Rows) {
      mix_vectors<Rows / 2, Abreast>(group, vectors, mixer, n, columns, half, writes);
      return;
    }
  }
  const int shift = log2_of(2 * ceil_div(columns, Abreast) - 1);
  const int column = (group.thread_rank() & ((1 << shift) - 1)) * Abreast;
  const int turns = max(group.size() >> shift, 1);
  const int turn = group.thread_rank() >> shift;
  Vector merged[Abreast];
  unrolled<Abreast>(0, [&](int c) { merged[c] = vectors[min(column + c, columns - 1)]; });
  const Subproblem rows(merged[0].position, half, n);
  COVEY_UNROLL_BY(1)
  for (int done = 0; done < min(2 * half, n); done += turns * Rows) {
    const int top = rows.begin + done + turn * Rows;
    const bool works = writes && column < columns && turn < turns && top < rows.end;
    decltype(mixer.template band<Rows>(merged, top, half)) band;
    if (works) band = mixer.template band<Rows>(merged, top, half);
    group.sync();  // These rows of the old vectors have been read before they are overwritten.
    if (works) band.store(mixer.z, top, column);
  }
}

}  // namespace covey::kernels
