// Measured on an H100. The rows with a `max_batch` are for a small batch, whose time is latency.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// See `kernels/runtime/cuda/warps_abreast.h`. Two gain less, and so do five.
inline constexpr int eigh_warps_abreast = 4;

template <class T>
inline constexpr TuningTable eigh{};

// clang-format off
template <> inline constexpr TuningTable eigh<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  4, .registers =  64},
    {.rows =   8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers =  64},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  8, .registers =  64},
    {.rows =  24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers =  64},
    {.rows =  32, .columns =  32, .row_lanes =  2, .column_lanes = 16, .registers =  96},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers =  96},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 128},
    {.rows =  80, .columns =  80, .row_lanes =  8, .column_lanes = 16, .registers = 128},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 168},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable eigh<Complex<float>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  4, .registers =  64},
    {.rows =   8, .columns =   8, .row_lanes =  4, .column_lanes =  8, .registers = 128,
     .max_batch = 256},
    {.rows =   8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers =  72},
    {.rows =  12, .columns =  12, .row_lanes =  4, .column_lanes =  4, .registers =  64},
    {.rows =  16, .columns =  16, .row_lanes =  4, .column_lanes =  8, .registers = 128,
     .max_batch = 256},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  8, .registers = 112},
    {.rows =  24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers =  96},
    {.rows =  32, .columns =  32, .row_lanes =  8, .column_lanes = 16, .registers = 128,
     .max_batch = 256},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers = 128},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable eigh<double>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  4, .registers =  72},
    {.rows =   8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers =  80},
    {.rows =  12, .columns =  12, .row_lanes =  4, .column_lanes =  4, .registers =  96},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  8, .registers = 112},
    {.rows =  24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers =  96},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers = 168},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  80, .columns =  80, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable eigh<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =   8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers = 112},
    {.rows =  12, .columns =  12, .row_lanes =  4, .column_lanes =  4, .registers =  96},
    {.rows =  16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =  24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 32, .registers = 255},
    {.rows = 112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
