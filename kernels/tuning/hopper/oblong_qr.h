// Swept on an H100 and an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include <concepts>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

template <class T>
inline constexpr TuningTable tall_qr{};

// clang-format off
template <> inline constexpr TuningTable tall_qr<float>{.generation = 9, .classes = {
    {.rows = 384, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers =  96,
     .least_row_lanes = 4, .least_fill = 83},
    {.rows = 640, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 640, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 2, .least_fill = 80},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 2048, .columns =  16, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 640, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 4},
    {.rows = 192, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 4},
    {.rows = 512, .columns =  64, .row_lanes = 32, .column_lanes = 16, .registers = 128,
     .least_row_lanes = 8}}};

template <> inline constexpr TuningTable tall_qr<Complex<float>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 2048, .columns =   8, .row_lanes = 256, .column_lanes =  2, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 320, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 4, .least_fill = 70},
    {.rows = 448, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 4},
    {.rows = 1280, .columns =  12, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 160, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 320, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 4, .least_fill = 80},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 4},
    {.rows = 1152, .columns =  16, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64, .least_fill = 89},
    {.rows = 1024, .columns =  16, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 320, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 8, .least_fill = 70},
    {.rows = 448, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 4},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 320, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 8}}};

template <> inline constexpr TuningTable tall_qr<double>{.generation = 9, .classes = {
    {.rows = 320, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 4, .least_fill = 70},
    {.rows = 448, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 4},
    {.rows = 1280, .columns =  12, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 160, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 320, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 4, .least_fill = 80},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 4},
    {.rows = 1152, .columns =  16, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64, .least_fill = 89},
    {.rows = 1024, .columns =  16, .row_lanes = 128, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 64},
    {.rows = 320, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 8, .least_fill = 70},
    {.rows = 448, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 4},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 320, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 8}}};

template <> inline constexpr TuningTable tall_qr<Complex<double>>{.generation = 9, .classes = {
    {.rows = 192, .columns =  12, .row_lanes = 32, .column_lanes =  2, .registers = 255,
     .least_row_lanes = 4, .least_fill = 83},
    {.rows = 320, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 320, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 4, .least_fill = 80},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 512, .columns =  16, .row_lanes = 64, .column_lanes =  4, .registers = 255},
    {.rows = 384, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 8, .least_fill = 83},
    {.rows = 320, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 8},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 8},
    {.rows = 192, .columns =  48, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 16}}};
// clang-format on

/// The L2 cache fills so many bytes at a time from memory.
inline constexpr int filled_bytes = 64;

/// How many of a wide matrix's later `panels` to take abreast, up to `most`, where their edges
/// split those pieces. Time is counted in panels. An edge between two passes costs as much as 96
/// more bytes in each row of a panel would, or 48 in complex64.
template <class T>
constexpr int panels_abreast(int panels, int panel_columns, int most) {
  const double split = (std::same_as<T, Complex<float>> ? 48.0 : 96.0) / sizeof(T) / panel_columns;
  const auto time = [&](int abreast) { return ceil_div(panels, abreast) * (abreast + split); };
  int best = 1;
  for (int abreast = 2; abreast <= most; abreast *= 2) {
    if (time(abreast) < time(best)) best = abreast;
  }
  return best;
}

/// Along a long row-major matrix, panels of 12 columns would split an L2 fill at most of their
/// edges. Other layouts pass them by too, so that the layout changes no bit of the result.
template <class T>
inline constexpr TuningTable wide_qr{};

// clang-format off
template <> inline constexpr TuningTable wide_qr<float>{.generation = 9, .classes = {
    {.rows =   8, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers =  96},
    {.rows =  16, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  32, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 128}}};

template <> inline constexpr TuningTable wide_qr<Complex<float>>{.generation = 9, .classes = {
    {.rows =   8, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =   8, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers =  96,
     .most_columns = 24},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128,
     .most_columns = 24},
    {.rows =  12, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 168},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128}}};

template <> inline constexpr TuningTable wide_qr<double>{.generation = 9, .classes = {
    {.rows =   8, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 128},
    {.rows =   8, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers =  96,
     .most_columns = 24},
    {.rows =  12, .columns =  12, .row_lanes =  1, .column_lanes =  4, .registers = 128,
     .most_columns = 24},
    {.rows =  12, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 168,
     .least_columns = 41},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128,
     .least_columns = 49}}};

template <> inline constexpr TuningTable wide_qr<Complex<double>>{.generation = 9, .classes = {
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  16, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 255},
    {.rows =  24, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_columns = 57},
    {.rows =  32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_columns = 81}}};
// clang-format on

template <class T>
inline constexpr TuningTable pivoted_qr{};

// clang-format off
template <> inline constexpr TuningTable pivoted_qr<float>{.generation = 9, .classes = {
    {.rows = 512, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 128,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 168,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable pivoted_qr<Complex<float>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 128,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  8, .registers = 168,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable pivoted_qr<double>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 128,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable pivoted_qr<Complex<double>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

}  // namespace covey::kernels::hopper
