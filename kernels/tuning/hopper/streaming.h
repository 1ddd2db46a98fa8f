// How very tall matrices, and very many right-hand sides, are shared out among blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace covey::kernels::hopper {

// Parts, whose triangles are stacked.

/// A few times as many as the card runs at once, so that the last ones leave little of it idle.
constexpr std::int64_t parts_to_fill(int multiprocessors, std::int64_t columns) {
  return multiprocessors * (512 / std::max<std::int64_t>(columns, 8));
}
constexpr std::int64_t least_part_rows(std::int64_t columns) {
  return std::max<std::int64_t>(512, 8 * columns);
}
inline constexpr std::size_t most_bytes_of_parts = std::size_t{256} << 20;

// Sweeps, for QR with its reflectors.

constexpr std::int64_t slabs_to_fill(int multiprocessors) { return 8 * multiprocessors; }
inline constexpr int least_slab_rows = 1024;
/// A block's shared memory. Every card has so much.
inline constexpr std::size_t most_swept_bytes = std::size_t{56} << 10;
/// Up to so many columns, sweeps also beat a copy of the matrix in the workspace.
inline constexpr int most_columns_to_sweep = 16;

// Blocks that each factor one matrix, and then take a share of its right-hand sides.

/// With fewer for each matrix, a block's factorisation is not worth its time.
inline constexpr std::int64_t least_shared_columns = 1024;
constexpr std::int64_t blocks_to_share(int multiprocessors = 132) { return 4 * multiprocessors; }
/// For square systems and the SVD: twice what the card runs at once.
constexpr std::int64_t blocks_to_solve(int multiprocessors, int threads) {
  return std::int64_t{multiprocessors} * std::max(1024 / threads, 2);
}
/// A smaller matrix is as quickly factored again, in registers, as its factors are read from
/// memory.
inline constexpr std::int64_t least_shared_entries = 256;

}  // namespace covey::kernels::hopper
