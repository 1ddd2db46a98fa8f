// The CPU's thresholds, measured on AMD's Zen 3 to 5. They serve every processor.
#pragma once

#include <cstddef>
#include <cstdint>

namespace covey::kernels::zen {

inline constexpr std::size_t first_level_cache_bytes = std::size_t{32} << 10;
/// The columns that stay in that cache while reflectors stream past them.
inline constexpr int panel_bytes = 16 << 10;
/// From so many rows, it pays to apply two reflectors in one pass.
inline constexpr int min_rows_for_paired_reflectors = 24;
/// From this order, and with a few columns, a square system is quicker with block reflectors.
inline constexpr int min_order_for_block_reflectors = 96;
inline constexpr int min_columns_for_block_reflectors = 4;
inline constexpr int block_reflector_width = 16;
/// The SVD takes a QR first from so many rows for each column, and so many more.
inline constexpr int svd_rows_per_column_for_qr = 2;
inline constexpr int svd_extra_rows_for_qr = 8;

// Packing across the batch, against packing along one matrix's columns.

/// What a column costs besides its own chunks when it is packed along, in chunks.
inline constexpr int column_overhead = 5;
inline constexpr int power_column_overhead = 2;
/// A pack of many matrices loses to single ones once it is this far beyond the cache.
inline constexpr std::size_t max_pack_bytes = std::size_t{1} << 20;
/// The same for the eigensolver, per real number in a chunk. A single matrix gets divide and
/// conquer, which wins from 60 to 100 rows up.
inline constexpr std::size_t eigh_max_bytes_per_real = std::size_t{64} << 10;
inline constexpr std::size_t solve_max_pack_bytes = std::size_t{3} << 19;
/// Packed along, the SVD's rotations wait for one matrix's roots, where a pack shares them.
inline constexpr int svd_column_overhead = 16;
inline constexpr std::size_t svd_max_pack_bytes = std::size_t{9} << 20;
/// Packed along, half of the QR iteration on a Hessenberg matrix runs in one lane. So a column
/// costs one more chunk for so many rows, and a pack wins even from beyond the cache.
inline constexpr int eig_rows_per_overhead = 4;
inline constexpr std::size_t eig_max_pack_bytes = std::size_t{32} << 20;
/// Power iteration reads the whole matrix at every step, and does little with each entry. So it
/// pays to keep just one matrix in the cache as soon as a column fills so many chunks.
inline constexpr int power_max_chunks = 4;
/// An update also works on R, which counts as so many more rows.
inline constexpr int qr_update_extra_rows = 4;
/// In a shorter batch, the idle lanes of the last pack cost twins more than they gain.
inline constexpr int min_packs_for_twins = 4;
/// QR and Cholesky's method take few roots, so their twins gain only while both lie well within the
/// first-level cache. Measured on a Xeon with AVX-512.
inline constexpr std::size_t factor_max_bytes_for_twins = std::size_t{12} << 10;

// Very tall matrices, and very many right-hand sides.

/// A panel of rows that stays in the second-level cache.
inline constexpr int streamed_panel_bytes = 128 << 10;
/// From so many right-hand sides of one matrix, it pays to form Q and give each a lane.
inline constexpr std::int64_t many_columns = 64;
/// A matrix that the batch shares is factored again after so many, which lets threads take part.
inline constexpr std::int64_t shared_columns = 2048;

// Threads.

/// Between two threads' scratch. Without a gap the prefetchers run on into the next thread's memory
/// and take its lines away, which cost up to a fifth of the speed.
inline constexpr std::size_t thread_gap_bytes = std::size_t{64} << 10;

}  // namespace covey::kernels::zen
