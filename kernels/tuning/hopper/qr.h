// Measured on an H100.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

template <class T>
inline constexpr TuningTable qr{};

// clang-format off
template <> inline constexpr TuningTable qr<float>{.generation = 9, .classes = {
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  80},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows =  48, .columns =  24, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 128},
    {.rows = 256, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 128},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 128},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable qr<Complex<float>>{.generation = 9, .classes = {
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  12, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows =  48, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 128},
    {.rows = 256, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable qr<double>{.generation = 9, .classes = {
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  2, .registers = 255},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  12, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  4, .registers = 255},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows =  48, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows = 256, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable qr<Complex<double>>{.generation = 9, .classes = {
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  2, .registers = 168},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 255},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 255},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  24, .columns =  12, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  32, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 255},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  8, .registers = 255},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows =  48, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  48, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 32, .registers = 255},
    {.rows = 112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
