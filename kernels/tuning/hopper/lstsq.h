// Plain least squares takes QR's size classes, with the changes that were measured on an H100, and
// some oblong ones.
#pragma once

#include <concepts>

#include "kernels/tuning/hopper/elastic.h"
#include "kernels/tuning/hopper/qr.h"

namespace covey::kernels::hopper {

/// A wide matrix cannot stream, and with so short a side the stacked kernel's fixed costs are a
/// third of its time. Tall matrices that fill them take these classes too. Swept on an H100 and an
/// H200, mostly in float and complex64.
template <class T>
inline constexpr TuningTable oblong_lstsq{};

// clang-format off
template <> inline constexpr TuningTable oblong_lstsq<float>{.generation = 9, .classes = {
    {.rows =  12, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers =  96},
    {.rows =  40, .columns =  12, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  80, .columns =  12, .row_lanes =  8, .column_lanes =  2, .registers =  96},
    {.rows = 160, .columns =  12, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows = 256, .columns =  12, .row_lanes = 16, .column_lanes =  4, .registers = 128},
    {.rows =  24, .columns =  16, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows = 256, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 128},
    {.rows =  32, .columns =  24, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows = 128, .columns =  24, .row_lanes =  8, .column_lanes =  8, .registers = 128},
    {.rows = 256, .columns =  24, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows =  40, .columns =  32, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =  64, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows = 128, .columns =  32, .row_lanes =  8, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows =  96, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows = 128, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows = 192, .columns =  64, .row_lanes = 16, .column_lanes =  8, .registers = 168}}};

template <> inline constexpr TuningTable oblong_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows =  12, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 168},
    {.rows =  40, .columns =  12, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =  80, .columns =  12, .row_lanes =  8, .column_lanes =  2, .registers = 168},
    {.rows = 112, .columns =  12, .row_lanes = 16, .column_lanes =  2, .registers = 128},
    {.rows = 160, .columns =  12, .row_lanes = 16, .column_lanes =  2, .registers = 168},
    {.rows = 256, .columns =  12, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows =  24, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  2, .registers = 255},
    {.rows =  32, .columns =  24, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 192, .columns =  24, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows = 128, .columns =  32, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable oblong_lstsq<double>{.generation = 9, .classes = {
    {.rows =  12, .columns =   8, .row_lanes =  1, .column_lanes =  2, .registers = 168},
    {.rows =  40, .columns =  12, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =  80, .columns =  12, .row_lanes =  8, .column_lanes =  2, .registers = 168},
    {.rows = 112, .columns =  12, .row_lanes = 16, .column_lanes =  2, .registers = 128},
    {.rows = 160, .columns =  12, .row_lanes = 16, .column_lanes =  2, .registers = 168},
    {.rows = 256, .columns =  12, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows =  24, .columns =  16, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 128},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 256, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows =  32, .columns =  24, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  24, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 192, .columns =  24, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows = 128, .columns =  32, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable oblong_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows =  12, .columns =   8, .row_lanes =  1, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =   8, .row_lanes =  8, .column_lanes =  2, .registers = 255},
    {.rows = 128, .columns =   8, .row_lanes = 16, .column_lanes =  2, .registers = 255},
    {.rows = 160, .columns =   8, .row_lanes = 16, .column_lanes =  2, .registers = 255},
    {.rows = 224, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 255},
    {.rows =  40, .columns =  12, .row_lanes =  4, .column_lanes =  4, .registers = 255},
    {.rows =  80, .columns =  12, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows = 112, .columns =  12, .row_lanes = 16, .column_lanes =  2, .registers = 255},
    {.rows = 160, .columns =  12, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows = 224, .columns =  12, .row_lanes = 32, .column_lanes =  2, .registers = 255},
    {.rows =  24, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =  80, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows = 128, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255},
    {.rows =  32, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  80, .columns =  24, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  24, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows = 192, .columns =  24, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows = 256, .columns =  24, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows = 128, .columns =  48, .row_lanes = 16, .column_lanes =  8, .registers = 255}}};
// clang-format on

/// One warp substitutes while the others' registers lie idle, so a lane costs more than in QR. That
/// changes the choice only in float, whose model fits 200 shapes with an error of 4%.
template <class T>
inline constexpr WorkModel lstsq_work = qr_work;
template <>
inline constexpr WorkModel lstsq_work<float>{
    .per_entry = 8, .per_lane_step = 50, .per_register = 1 / 230.0};

/// Whether a wide matrix with so many lanes has its rank judged by a second warp. That repeats the
/// loads of a substitution, which pays where enough warps would otherwise wait.
template <class T>
constexpr bool judges_rank_apart(int lanes) {
  return sizeof(T) <= sizeof(double) && lanes >= 16 * static_cast<int>(sizeof(T));
}

/// At 32 x 32 in complex64, the rank test runs for most square matrices. Two matrices to a warp
/// halve its cost.
template <class T>
inline constexpr TuningTable plain_lstsq = [] {
  TuningTable table = oblong_lstsq<T>;
  for (const TunedClass& tuned : qr<T>.classes) {
    constexpr TunedClass paired{
        .rows = 32, .columns = 32, .row_lanes = 4, .column_lanes = 4, .registers = 255};
    const bool is_paired = std::same_as<T, Complex<float>> && tuned.rows == paired.rows &&
                           tuned.columns == paired.columns;
    table.classes.push_back(is_paired ? paired : tuned);
  }
  return table;
}();

}  // namespace covey::kernels::hopper
