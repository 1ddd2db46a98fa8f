// The eigenpairs of one real symmetric tridiagonal matrix, whose rows share the vectors' lanes.
//
// QL would wait on its serial recurrence, and make three times the products. So the matrix is torn
// into leaves, which QL solves side by side in the lanes, and those are merged level by level.
#pragma once

#include <cmath>

#include "kernels/eigh/cpu/merge.h"
#include "kernels/eigh/cpu/ql.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// It has the interface of `TridiagonalQl`.
template <class V>
class DivideAndConquer {
  using R = typename V::Entry;
  using Mask = typename V::Mask;
  static constexpr int lanes = V::size;
  static constexpr int leaf_rows = max(lanes, 8);

 public:
  DivideAndConquer(ChunkArena<lanes>& arena, int n, bool with_vectors)
      : d(arena.template take<V>(n)),
        e(arena.template take<V>(n)),
        z(arena.template matrix<V>(with_vectors ? n : 0, n)),
        n_(n),
        leaves_(ceil_div(n, leaf_rows)),
        levels_{{arena.template take<Eigenpair<R>>(n), z},
                {arena.template take<Eigenpair<R>>(n), arena.template matrix<V>(z.rows, n)}},
        ql_(arena, min(n, leaf_rows), true),
        merger_(arena, n) {}

  COVEY_ROUTINE Mask diagonalise() const {
    V peak = 0;
    for (int k = 0; k < n_; ++k) peak = max(peak, max(abs(d[k]), abs(e[k])));
    // A level has 2^depth blocks, among which the leaves are split as evenly as can be.
    int depth = log2_of(ceil_power_of_two(leaves_));
    bool converged = true;
    for (int leaf = 0; leaf < leaves_; leaf += lanes)
      converged &= solve_leaves(leaf, peak, levels_[depth % 2]);
    for (; depth > 0; --depth) {
      const auto edge = [&](int block) { return min((block * leaves_ >> depth) * leaf_rows, n_); };
      for (int block = 0; block < 1 << depth; block += 2) {
        const Subproblem halves{edge(block), edge(block + 1), edge(block + 2)};
        const bool are_two = halves.begin < halves.middle && halves.middle < halves.end;
        converged &= merger_.merge(halves, are_two ? off_diagonal(halves.middle - 1) : 0,
                                   levels_[depth % 2], levels_[(depth - 1) % 2]);
      }
    }
    for (int k = 0; k < n_; ++k) d[k] = levels_[0].pairs[k].value;
    return Mask(!converged);
  }

  V* d;
  V* e;
  Matrix<V, lanes> z;

 private:
  static R lane_of(const V& each, int lane) { return reinterpret_cast<const R*>(&each)[lane]; }

  /// The entry between rows k and k + 1, which is zero past either end.
  R off_diagonal(int k) const { return 0 <= k && k < n_ - 1 ? lane_of(e[k], 0) : 0; }

  /// Rows past the matrix's end are zero, and QL leaves them where they are.
  bool solve_leaves(int first_leaf, V peak, const Level<V>& to) const {
    const int rows = ql_.z.rows;
    const auto top_of = [&](int lane) { return (first_leaf + lane) * leaf_rows; };
    for (int i = 0; i < rows; ++i) {
      ql_.d[i] = gather<V>([&](int lane) {
        const int k = top_of(lane) + i;
        const R torn_above = i == 0 ? off_diagonal(k - 1) : 0;
        const R torn_below = i == leaf_rows - 1 ? off_diagonal(k) : 0;
        return k < n_ ? lane_of(d[k], 0) - std::abs(torn_above + torn_below) : 0;
      });
      ql_.e[i] =
          gather<V>([&](int lane) { return i < rows - 1 ? off_diagonal(top_of(lane) + i) : 0; });
    }
    const bool converged = xsimd::none(ql_.diagonalise(peak));

    for (int lane = 0; lane < min(lanes, leaves_ - first_leaf); ++lane) {
      const int top = top_of(lane);
      const int own_rows = min(rows, n_ - top);
      for (int j = 0; j < own_rows; ++j) {
        const auto entry = [&](int i) {
          return i < own_rows ? lane_of(ql_.z.column(j)[i], lane) : 0;
        };
        to.pairs[top + j] = {lane_of(ql_.d[j], lane), entry(0), entry(own_rows - 1)};
        for (int i = 0; i < own_rows && z.rows > 0; i += lanes) {
          to.vectors.column(top + j)[(top + i) / lanes] =
              gather<V>([&](int row) { return entry(i + row); });
        }
      }
    }
    return converged;
  }

  int n_;
  int leaves_;
  Level<V> levels_[2];  ///< They take turns, and the last merge writes the first.
  TridiagonalQl<V> ql_;
  Merger<V> merger_;
};

}  // namespace covey::kernels::cpu
