// Puts the values of each lane, and their real vectors, in that lane's own order.
#pragma once

#include <ranges>
#include <span>

#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

template <class V, int Span>
class Ranking {
 public:
  Ranking(ChunkArena<Span>& arena, int n)
      : indices(arena.template take<V>(n)), n_(n), candidates_(arena.template take<int>(n)) {}

  /// Gives each key its ascending index, less `first`. Ties go by position.
  void sort(const V* keys, int first = 0) const {
    for (int j = 0; j < n_; ++j) {
      V index = j - first;
      for (int k = 0; k < j; ++k) {
        const V is_inverted = select(keys[j] < keys[k], V{1}, V{0});
        indices[k] += is_inverted;
        index = index - is_inverted;
      }
      indices[j] = index;
    }
  }

  /// Sets the column `to` to the `values` with the indices from 0 on, times `factor`.
  void pick_values(const V* values, const AnyPowerOfTwo<V>& factor, Matrix<V, Span> to) const {
    for (int c = 0; c < to.chunks(); ++c) {
      V chunk = 0;
      for (int j = 0; j < n_; ++j)
        chunk = select(indices[j] == Column<V, Span>::rows_of(c), values[j], chunk);
      // Adding +0 drops a zero's sign, which depends on the sweeps that other lanes need.
      to.column(0)[c] = factor.times(chunk + 0);
    }
  }

  /// Sets `to` to the column of `z` that has this index.
  template <class S>
  void pick_vector(Matrix<V, Span> z, int index, Column<S, Span> to) const {
    if (n_ <= V::size / Span) return pick_among(std::views::iota(0, n_), z, index, to);
    // Most vectors then have this index in no lane.
    int listed = 0;
    for (int j = 0; j < n_; ++j) {
      candidates_[listed] = j;
      listed += static_cast<int>(simd::any(indices[j] == index));
    }
    pick_among(std::span(candidates_, listed), z, index, to);
  }

  V* indices;

 private:
  /// It adds to +0 rather than selects, which drops the signs of zeros as in `pick_values`.
  template <class S>
  void pick_among(const auto& candidates, Matrix<V, Span> z, int index, Column<S, Span> to) const {
    in_blocks<4>(0, z.chunks(), [&]<int Count>(int top) {
      V picked[Count]{};
      for (const int j : candidates) {
        const auto matches = indices[j] == index;
        COVEY_UNROLLED
        for (int c = 0; c < Count; ++c) picked[c] += select(matches, z.column(j)[top + c], 0);
      }
      COVEY_UNROLLED
      for (int c = 0; c < Count; ++c) to[top + c] = S{picked[c]};
    });
  }

  int n_;
  int* candidates_;
};

}  // namespace covey::kernels::cpu
