// Swept on an H100 and an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

template <class T>
inline constexpr TuningTable thin_lstsq{};

// clang-format off
template <> inline constexpr TuningTable thin_lstsq<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows = 544, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers =  80,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers =  80,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers =  96,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2}}};

template <> inline constexpr TuningTable thin_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows = 544, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 320, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  16, .columns =   7, .row_lanes =  2, .column_lanes =  1, .registers = 255},
    {.rows = 320, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  16, .columns =   8, .row_lanes =  2, .column_lanes =  1, .registers = 255},
    {.rows = 320, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable thin_lstsq<double>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows = 544, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 320, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 320, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4, .least_fill = 90},
    {.rows = 288, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows =  16, .columns =   8, .row_lanes =  2, .column_lanes =  1, .registers = 255},
    {.rows = 320, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable thin_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows = 288, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 160, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 160, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 160, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 160, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 160, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

template <class T>
inline constexpr TuningTable thin_adjoint_solve{};

// clang-format off
template <> inline constexpr TuningTable thin_adjoint_solve<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows = 288, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers =  64,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers =  64,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers =  80,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers =  96,
     .least_row_lanes = 1},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 288, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2}}};

template <>
inline constexpr TuningTable thin_adjoint_solve<Complex<float>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows = 288, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers =  64,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   2, .row_lanes = 16, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers =  96,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   3, .row_lanes = 16, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   4, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   5, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 208, .columns =   6, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 69},
    {.rows = 288, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 176, .columns =   7, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 81},
    {.rows = 288, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 320, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4, .least_fill = 80},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2}}};

template <> inline constexpr TuningTable thin_adjoint_solve<double>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows = 288, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers =  64,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   2, .row_lanes = 16, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers =  96,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   3, .row_lanes = 16, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   4, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   5, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 56},
    {.rows = 288, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 208, .columns =   6, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 69},
    {.rows = 288, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 176, .columns =   7, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 81},
    {.rows = 288, .columns =   7, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 320, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4, .least_fill = 80},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2}}};

template <>
inline constexpr TuningTable thin_adjoint_solve<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows = 288, .columns =   1, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 16, .least_fill = 62},
    {.rows = 160, .columns =   2, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 192, .columns =   3, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 8, .least_fill = 67},
    {.rows = 256, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 16, .least_fill = 62},
    {.rows = 160, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 144, .columns =   4, .row_lanes = 16, .column_lanes =  1, .registers = 255,
     .least_fill = 88},
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 16, .least_fill = 62},
    {.rows = 160, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 200,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 16, .least_fill = 62},
    {.rows = 160, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 192, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 16, .least_fill = 83},
    {.rows = 160, .columns =   6, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

}  // namespace covey::kernels::hopper
