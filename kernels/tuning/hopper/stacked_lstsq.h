// Swept on an H100 and an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// The rows with a `max_batch` are for a small batch, whose time is latency.
template <class T>
inline constexpr TuningTable stacked_lstsq{};

// clang-format off
template <> inline constexpr TuningTable stacked_lstsq<float>{.generation = 9, .classes = {
    {.rows = 512, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows =  32, .columns =   8, .row_lanes =  2, .column_lanes =  8, .registers =  96,
     .least_fill = 50},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 512, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 512, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 192, .columns =  48, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .least_row_lanes = 4, .least_fill = 50},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .least_row_lanes = 4},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable stacked_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows =  32, .columns =   8, .row_lanes =  2, .column_lanes =  8, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 320, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_rows = 385},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 320, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 192, .columns =  48, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .least_row_lanes = 4, .least_fill = 50},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  64, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168}}};

template <> inline constexpr TuningTable stacked_lstsq<double>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows =  32, .columns =   8, .row_lanes =  2, .column_lanes =  8, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 128,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_rows = 385},
    {.rows = 320, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 128,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 320, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  96, .columns =  48, .row_lanes =  8, .column_lanes = 16, .registers = 128,
     .least_row_lanes = 4, .least_fill = 50},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  64, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168}}};

template <>
inline constexpr TuningTable stacked_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 128, .columns =   8, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .max_batch = 1024, .least_row_lanes = 2, .least_fill = 1},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes = 16, .column_lanes =  8, .registers = 168,
     .max_batch = 1024, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 256, .columns =  12, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  32, .row_lanes = 16, .column_lanes = 16, .registers = 168,
     .max_batch = 256, .least_row_lanes = 4, .least_fill = 1},
    {.rows = 384, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4, .least_fill = 66},
    {.rows = 256, .columns =  24, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  96, .columns =  48, .row_lanes =  8, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4, .least_fill = 50},
    {.rows = 128, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

template <class T>
inline constexpr TuningTable thread_lstsq{};

// clang-format off
template <> inline constexpr TuningTable thread_lstsq<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128}}};

template <> inline constexpr TuningTable thread_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <> inline constexpr TuningTable thread_lstsq<double>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <> inline constexpr TuningTable thread_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

template <class T>
inline constexpr TuningTable shared_lstsq{};

// clang-format off
template <> inline constexpr TuningTable shared_lstsq<float>{.generation = 9, .classes = {
    {.rows =  40, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable shared_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows =  40, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable shared_lstsq<double>{.generation = 9, .classes = {
    {.rows =  40, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable shared_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows =  40, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
