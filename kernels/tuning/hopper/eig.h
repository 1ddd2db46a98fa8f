// Swept on an H100. A thread class takes matrices of its order exactly, and a warp class up to its
// order.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

template <class T>
inline constexpr TuningTable thread_eig{};

// clang-format off
template <> inline constexpr TuningTable thread_eig<float>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  7, .columns =  7, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  8, .columns =  8, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eig<Complex<float>>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 128},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eig<double>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 128},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eig<Complex<double>>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};
// clang-format on

template <class T>
inline constexpr TuningTable thread_eigvals{};

// clang-format off
template <> inline constexpr TuningTable thread_eigvals<float>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  7, .columns =  7, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  8, .columns =  8, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigvals<Complex<float>>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  7, .columns =  7, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  8, .columns =  8, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigvals<double>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  7, .columns =  7, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  8, .columns =  8, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigvals<Complex<double>>{.generation = 9, .classes = {
    {.rows =  1, .columns =  1, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  2, .columns =  2, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  3, .columns =  3, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  4, .columns =  4, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  5, .columns =  5, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  6, .columns =  6, .row_lanes =  1, .column_lanes = 1, .registers = 255},
    {.rows =  7, .columns =  7, .row_lanes =  1, .column_lanes = 1, .registers = 255}}};
// clang-format on

template <class T>
inline constexpr TuningTable warp_eig{};

// clang-format off
template <> inline constexpr TuningTable warp_eig<float>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 16, .columns = 16, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eig<Complex<float>>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 16, .columns = 16, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eig<double>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 16, .columns = 16, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eig<Complex<double>>{.generation = 9, .classes = {
    {.rows =  8, .columns =  8, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 16, .columns = 16, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};
// clang-format on

template <class T>
inline constexpr TuningTable warp_eigvals{};

// clang-format off
template <> inline constexpr TuningTable warp_eigvals<float>{.generation = 9, .classes = {
    {.rows = 16, .columns = 16, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 24, .columns = 24, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 64, .columns = 64, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eigvals<Complex<float>>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 24, .columns = 24, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 64, .columns = 64, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eigvals<double>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 16, .columns = 16, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 32, .columns = 32, .row_lanes = 16, .column_lanes = 1, .registers = 128},
    {.rows = 64, .columns = 64, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};

template <> inline constexpr TuningTable warp_eigvals<Complex<double>>{.generation = 9, .classes = {
    {.rows = 12, .columns = 12, .row_lanes =  4, .column_lanes = 1, .registers = 128},
    {.rows = 24, .columns = 24, .row_lanes =  8, .column_lanes = 1, .registers = 128},
    {.rows = 64, .columns = 64, .row_lanes = 32, .column_lanes = 1, .registers = 128}}};
// clang-format on

}  // namespace covey::kernels::hopper
