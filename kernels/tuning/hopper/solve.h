// Swept on an H100, mostly in float and complex64. Other rows follow those.
#pragma once

#include <cstdint>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// The right-hand sides beside which a block's factorisation costs little.
constexpr std::int64_t least_share(std::int64_t n) { return 64 * (1 + n / 32); }

template <class T>
inline constexpr TuningTable solve{};

// clang-format off
template <> inline constexpr TuningTable solve<float>{.generation = 9, .classes = {
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  80},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 128},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 128},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable solve<Complex<float>>{.generation = 9, .classes = {
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable solve<double>{.generation = 9, .classes = {
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 128},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  2, .registers = 255},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  4, .registers = 255},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 255}}};

template <> inline constexpr TuningTable solve<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  2, .registers = 168},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 255},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 255},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  8, .registers = 255},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes = 16, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 32, .registers = 255},
    {.rows = 112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

template <class T>
inline constexpr TuningTable cholesky{};

// clang-format off
template <> inline constexpr TuningTable cholesky<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  2, .registers =  80},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  64},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers =  80},
    {.rows =  16, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers =  96},
    {.rows =  32, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers =  96},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers =  96},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  96, .columns =  96, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes =  8, .registers = 255}}};

template <> inline constexpr TuningTable cholesky<Complex<float>>{.generation = 9, .classes = {
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  2, .registers =  80},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  4, .registers =  80},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 168},
    {.rows = 128, .columns = 128, .row_lanes = 16, .column_lanes =  8, .registers = 255}}};

template <> inline constexpr TuningTable cholesky<double>{.generation = 9, .classes = {
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  2, .registers =  80},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers =  96},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  64, .columns =  64, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 168},
    {.rows = 128, .columns = 128, .row_lanes = 16, .column_lanes = 16, .registers = 168}}};

template <> inline constexpr TuningTable cholesky<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  24, .columns =  24, .row_lanes =  2, .column_lanes =  8, .registers = 168},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  48, .columns =  48, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 168},
    {.rows =  80, .columns =  80, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =  96, .columns =  96, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows = 112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
