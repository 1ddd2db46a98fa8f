// Swept on an H100 and an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// A frame often brings a row or two, and a size class costs as much as all of its rows.
/// The rows with a `max_batch` are for a small batch, whose time is latency.
template <class T>
inline constexpr TuningTable qr_update{};

// clang-format off
template <> inline constexpr TuningTable qr_update<float>{.generation = 9, .classes = {
    {.rows =   2, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   2, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  96},
    {.rows =   2, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =   2, .columns =  32, .row_lanes =  1, .column_lanes = 16, .registers =  96},
    {.rows =   2, .columns =  64, .row_lanes =  1, .column_lanes = 32, .registers =  96},
    {.rows = 512, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows =  16, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 168,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable qr_update<Complex<float>>{.generation = 9, .classes = {
    {.rows =   2, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   2, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  96},
    {.rows =   1, .columns =  16, .row_lanes =  1, .column_lanes =  8, .registers =  72,
     .least_columns = 15},
    {.rows =   2, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =   2, .columns =  32, .row_lanes =  1, .column_lanes = 16, .registers =  96},
    {.rows =   2, .columns =  64, .row_lanes =  1, .column_lanes = 32, .registers =  96},
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable qr_update<double>{.generation = 9, .classes = {
    {.rows =   2, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   2, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  96},
    {.rows =   1, .columns =  16, .row_lanes =  1, .column_lanes =  8, .registers =  72,
     .least_columns = 15},
    {.rows =   2, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =   2, .columns =  32, .row_lanes =  1, .column_lanes = 16, .registers =  96},
    {.rows =   2, .columns =  64, .row_lanes =  1, .column_lanes = 32, .registers =  96},
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable qr_update<Complex<double>>{.generation = 9, .classes = {
    {.rows =   2, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   2, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =   1, .columns =  16, .row_lanes =  1, .column_lanes =  8, .registers =  96,
     .least_columns = 9},
    {.rows =   2, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =   2, .columns =  32, .row_lanes =  1, .column_lanes = 16, .registers = 128},
    {.rows =   2, .columns =  64, .row_lanes =  1, .column_lanes = 32, .registers = 128},
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 1},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 168,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 255,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 168,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 128, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

}  // namespace covey::kernels::hopper
