// Measured on an H200.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

template <class T>
inline constexpr TuningTable thin_lstsq{};

// clang-format off
template <> inline constexpr TuningTable thin_lstsq<float>{.generation = 9, .classes = {
    {.rows = 512, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers =  96,
     .least_row_lanes = 1},
    {.rows = 512, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1}}};

template <> inline constexpr TuningTable thin_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows = 384, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 320, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1}}};

template <> inline constexpr TuningTable thin_lstsq<double>{.generation = 9, .classes = {
    {.rows = 384, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 128,
     .least_row_lanes = 1},
    {.rows = 320, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1}}};

template <> inline constexpr TuningTable thin_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   3, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 256, .columns =   5, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 1}}};
// clang-format on

template <class T>
inline constexpr TuningTable stacked_lstsq{};

// clang-format off
template <> inline constexpr TuningTable stacked_lstsq<float>{.generation = 9, .classes = {
    {.rows = 512, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 512, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168,
     .least_row_lanes = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 168,
     .least_row_lanes = 4},
    {.rows = 128, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168,
     .least_row_lanes = 4}}};

template <> inline constexpr TuningTable stacked_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  64, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168}}};

template <> inline constexpr TuningTable stacked_lstsq<double>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168,
     .least_row_lanes = 2},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 168,
     .least_fill = 50},
    {.rows = 512, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 1},
    {.rows = 512, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4},
    {.rows =  64, .columns = 128, .row_lanes =  8, .column_lanes = 32, .registers = 168}}};

template <>
inline constexpr TuningTable stacked_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows = 256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 255,
     .least_row_lanes = 1},
    {.rows =  64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255,
     .least_fill = 50},
    {.rows = 256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255,
     .least_row_lanes = 2},
    {.rows = 256, .columns =  32, .row_lanes = 32, .column_lanes =  8, .registers = 255,
     .least_row_lanes = 4},
    {.rows = 128, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255,
     .least_row_lanes = 4}}};
// clang-format on

template <class T>
inline constexpr TuningTable thread_lstsq{};

// clang-format off
template <> inline constexpr TuningTable thread_lstsq<float>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96}}};

template <> inline constexpr TuningTable thread_lstsq<Complex<float>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128}}};

template <> inline constexpr TuningTable thread_lstsq<double>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =   8, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128}}};

template <> inline constexpr TuningTable thread_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168},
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
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable shared_lstsq<Complex<double>>{.generation = 9, .classes = {
    {.rows =  40, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  16, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =  40, .columns =  32, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
