// The lower triangle of a Hermitian matrix, in square blocks of which each thread owns one entry.
// It is a fragment that has outgrown the registers: no thread touches another's entries in a pass,
// and a warp's accesses are contiguous. The blocks on the diagonal are stored whole.
//
// The last columns of blocks are in use the longest, and lie in shared memory. Those before
// `FirstShared` lie in the workspace.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/primitives/gpu/split_sums.h"
#include "kernels/runtime/cuda/group.h"
#include "kernels/runtime/cuda/team.h"

namespace covey::kernels {

inline constexpr int block_side = 16;
inline constexpr int block_entries = block_side * block_side;

/// The entries in the last so many columns of blocks.
COVEY_HOST_DEVICE constexpr int entries_in_last(int block_columns) {
  return block_columns * (block_columns + 1) / 2 * block_entries;
}

/// The three vectors of a pass at one index, side by side for the widest loads.
template <class T>
struct alignas(sizeof(T) == sizeof(float) ? 16 : sizeof(T)) PassEntries {
  T w;
  T q;
  T x;
};

/// Thread i's entry of a product is the sum of `parts[...][i]`. Each warp gives one part from the
/// rows of its blocks, and the last is from the blocks' mirror images above the diagonal.
template <class T, int Order>
struct PartialProducts {
  static constexpr int warps = block_entries / warp_size;
  T parts[warps + 1][Order];

  COVEY_DEVICE T sum(int i) const {
    T total = parts[warps][i];
    unrolled<warps>(0, [&](int warp) { total = total + parts[warp][i]; });
    return total;
  }
};

template <Group G, class T, int Order, int FirstShared, int Registers>
class BlockedTriangle {
  static constexpr int side = Order / block_side;
  /// A pass goes through so many rows of blocks at a time, whose vectors it holds in registers.
  /// Each takes five entries, and those may fill three quarters of the registers.
  static constexpr int band = [] {
    int rows = side / 2;
    while (rows > 2 && (5 * rows + side) * sizeof(T) > 3 * Registers) rows = rows / 4 * 2;
    return rows;
  }();
  static_assert(side <= block_side && side % band == 0 && band % 2 == 0);

 public:
  /// The group has a thread for each entry of a block.
  COVEY_DEVICE BlockedTriangle(G group, T* shared, T* workspace)
      : group_(group),
        shared_(shared),
        workspace_(workspace),
        row_lane_(group.thread_rank() % block_side),
        column_lane_(group.thread_rank() / block_side) {}

  /// In a block on or below the diagonal. To read another thread's entry, the caller has a barrier
  /// since the last pass, and needs one before the next.
  COVEY_DEVICE T operator()(int i, int j) const {
    return block(i / block_side, j / block_side)[j % block_side * block_side + i % block_side];
  }

  /// Sets each of this thread's entries to `value(i, j)`, in the blocks that reach column `first`
  /// or lie beyond it.
  template <class Value>
  COVEY_DEVICE void assign(int first, Value value) const {
    COVEY_UNROLL_BY(1)
    for (int c = first / block_side; c < side; ++c) {
      in_bursts<4>(
          c, 1, side, [&](int r) { return value(row(r), column(c)); },
          [&](int r, T entry) { own(r, c) = entry; });
    }
  }

  /// A += w q^H + q w^H, and then the parts of A x, in one pass over the same blocks. The vector
  /// that multiplies, x, is zero above row `first`, and the product is only right from there down.
  COVEY_DEVICE void update_and_multiply(int first, const PassEntries<T>* vectors,
                                        PartialProducts<T, Order>& product) const {
    T mirrored[block_side]{};
    unrolled<side / band>(0, [&](int number) {
      const int top = number * band;
      if ((top + band) * block_side <= first) return;
      Band rows;
      unrolled<band>(0, [&](int r) { rows.entries[r] = vectors[row(top + r)]; });
      unrolled<side>(0, [&](int c) {
        if (c >= top + band || (c + 1) * block_side <= first) return;
        pass_column(top, c, vectors[column(c)], rows, mirrored[c]);
      });
      sum_and_split<band / 2>(group_.warp(), rows.sums, block_side);
      T* const part = product.parts[group_.thread_rank() / warp_size];
      unrolled<band / 2>(
          0, [&](int r) { part[row(top + column_lane_ % 2 * (band / 2) + r)] = rows.sums[r]; });
    });
    const T of_mirror = split_sums<block_side, block_side>(group_.warp(), mirrored);
    if (row_lane_ < side) product.parts[product.warps][column(row_lane_)] = of_mirror;
  }

 private:
  struct Band {
    PassEntries<T> entries[band];
    T sums[band]{};
  };

  COVEY_DEVICE int row(int r) const { return r * block_side + row_lane_; }
  COVEY_DEVICE int column(int c) const { return c * block_side + column_lane_; }

  /// Both memories start with their last column, so a smaller matrix needs less of them.
  COVEY_DEVICE T* block(int r, int c) const {
    const int offset = entries_in_last(side - 1 - c) + (r - c) * block_entries;
    return c >= FirstShared ? shared_ + offset
                            : workspace_ + (offset - entries_in_last(side - FirstShared));
  }
  COVEY_DEVICE T& own(int r, int c) const { return block(r, c)[group_.thread_rank()]; }

  COVEY_DEVICE void pass_column(int top, int c, PassEntries<T> across, Band& rows,
                                T& mirrored) const {
    const int begin = max(c - top, 0);
    T entries[band];
    unrolled<band>(begin, [&](int r) { entries[r] = own(top + r, c); });
    unrolled<band>(begin, [&](int r) {
      const PassEntries<T>& down = rows.entries[r];
      const T entry =
          add_product(add_product(entries[r], down.w, conj(across.q)), down.q, conj(across.w));
      own(top + r, c) = entry;
      rows.sums[r] = add_product(rows.sums[r], entry, across.x);
      if (top + r > c) mirrored = add_product(mirrored, conj(entry), down.x);
    });
  }

  G group_;
  T* shared_;
  T* workspace_;
  int row_lane_;
  int column_lane_;
};

}  // namespace covey::kernels
