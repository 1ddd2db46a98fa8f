// Swept on an H200. A class has the most rows of a matrix, and the columns of one panel. Narrower
// matrices than its `least_columns` are quicker in other kernels.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/math/scalar.h"
#include "kernels/tuning/hopper/oblong_qr.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// A smaller batch is bound by latency, and is quicker with a whole matrix in registers.
constexpr std::int64_t least_panel_batch(int multiprocessors) {
  return 8 * std::int64_t{multiprocessors};
}

/// In multiply-adds, for a matrix that starts at row and column `skip` of a class. A panel's loads
/// and stores cost as much as 8 steps, and a step's fixed cost is that of half the rows.
///
/// In a row-major matrix, an edge between two panels may split the L2 cache's fills. Each then
/// costs 384 multiply-adds of float. Every layout is charged, so that the layout changes no bit.
template <class T>
constexpr int panel_work(int class_rows, int panel_columns, int skip, int rows, int columns) {
  constexpr int fill = filled_bytes / sizeof(T);
  constexpr int cost_in_floats = (is_complex<T> ? 4 : 1) * sizeof(Real<T>) / sizeof(float);
  const bool splits_fills = columns % fill != 0 || skip % fill != 0 || panel_columns % fill != 0;
  int work = 0;
  for (int left = skip - skip % panel_columns; left < skip + columns; left += panel_columns) {
    const int steps = std::min({left + panel_columns - skip, rows, columns});
    work +=
        panel_columns * (8 * class_rows + steps * (class_rows - skip - steps / 2 + class_rows / 2));
    if (splits_fills && left > skip) work += rows * 384 / cost_in_floats;
  }
  return work;
}

template <class T>
inline constexpr TuningTable panel_qr{};

// clang-format off
template <> inline constexpr TuningTable panel_qr<float>{.generation = 9, .classes = {
    {.rows =  64, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128,
     .least_rows = 49, .least_columns = 17},
    {.rows =  64, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128,
     .least_rows = 33, .least_columns = 49},
    {.rows =  96, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168,
     .least_rows = 49, .least_columns = 25},
    {.rows =  96, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168,
     .least_rows = 89, .least_columns = 17},
    {.rows = 128, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 128,
     .least_rows = 65, .least_columns = 25},
    {.rows = 128, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 128,
     .least_rows = 97, .least_columns = 17},
    {.rows = 192, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 168,
     .least_rows = 129, .least_columns = 33},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .least_rows = 193, .least_columns = 33}}};

template <> inline constexpr TuningTable panel_qr<Complex<float>>{.generation = 9, .classes = {
    {.rows =  48, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 255,
     .least_rows = 33, .least_columns = 25},
    {.rows =  64, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_rows = 49, .least_columns = 17},
    {.rows =  72, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_rows = 49, .least_columns = 17},
    {.rows =  96, .columns =  24, .row_lanes =  8, .column_lanes =  8, .registers = 168,
     .least_rows = 65, .least_columns = 17},
    {.rows = 128, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 255,
     .least_rows = 97, .least_columns = 25},
    {.rows = 192, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 168,
     .least_rows = 129, .least_columns = 25},
    {.rows = 256, .columns =  32, .row_lanes =  8, .column_lanes = 16, .registers = 255,
     .least_rows = 193, .least_columns = 33}}};

template <> inline constexpr TuningTable panel_qr<double>{.generation = 9, .classes = {
    {.rows =  32, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 255,
     .least_rows = 17, .least_columns = 25},
    {.rows =  48, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 168,
     .least_rows = 33, .least_columns = 25},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 255,
     .least_rows = 49, .least_columns = 17},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 255,
     .least_rows = 33, .least_columns = 25},
    {.rows =  96, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_rows = 49, .least_columns = 25},
    {.rows =  96, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 168,
     .least_rows = 49, .least_columns = 25},
    {.rows = 128, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 255,
     .least_rows = 97, .least_columns = 17},
    {.rows = 192, .columns =  48, .row_lanes =  8, .column_lanes = 16, .registers = 255,
     .least_rows = 129, .least_columns = 25},
    {.rows = 256, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .least_rows = 193, .least_columns = 33}}};

template <> inline constexpr TuningTable panel_qr<Complex<double>>{.generation = 9, .classes = {
    {.rows =  32, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 255,
     .least_rows = 17, .least_columns = 25},
    {.rows =  48, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 255,
     .least_rows = 33, .least_columns = 25},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_rows = 49, .least_columns = 17},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_rows = 33, .least_columns = 25},
    {.rows =  96, .columns =  16, .row_lanes =  8, .column_lanes =  8, .registers = 255,
     .least_rows = 65, .least_columns = 17},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  8, .registers = 255,
     .least_rows = 97, .least_columns = 17},
    {.rows = 192, .columns =  24, .row_lanes = 16, .column_lanes =  8, .registers = 255,
     .least_rows = 129, .least_columns = 33},
    {.rows = 256, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 255,
     .least_rows = 193, .least_columns = 33}}};
// clang-format on

}  // namespace covey::kernels::hopper
