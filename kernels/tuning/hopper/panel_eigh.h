// Swept on an H200. A class is that of a panel of eigenvectors, and its rows are the largest order.
#pragma once

#include <cstddef>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// On each multiprocessor. A second block hides the first one's waits, but halves its memory.
constexpr int panel_eigh_blocks(int registers) { return registers <= 128 ? 2 : 1; }

/// A block's shared memory.
constexpr std::size_t panel_eigh_bytes(int registers) {
  return std::size_t{228} * 1024 / panel_eigh_blocks(registers) - 2048;
}

/// See `mix_vectors`. Longer bands spill.
constexpr int panel_eigh_band_bytes(int registers) { return 64 / panel_eigh_blocks(registers); }

template <class T>
inline constexpr TuningTable panel_eigh{};

// clang-format off
template <> inline constexpr TuningTable panel_eigh<float>{.generation = 9, .classes = {
    {.rows = 256, .columns =  64, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable panel_eigh<Complex<float>>{.generation = 9, .classes = {
    {.rows = 192, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable panel_eigh<double>{.generation = 9, .classes = {
    {.rows = 192, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable panel_eigh<Complex<double>>{.generation = 9, .classes = {
    {.rows = 128, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
