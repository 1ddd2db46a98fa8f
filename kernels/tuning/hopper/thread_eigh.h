// Swept on an H100 and an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include <cstdint>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// In a block. Blocks of one warp would end faster than the card can start them, but they spread a
/// small batch over more multiprocessors.
constexpr int thread_eigh_warps(std::int64_t batch) { return batch <= 4096 ? 1 : 4; }

template <class T>
inline constexpr TuningTable thread_eigh{};

// clang-format off
template <> inline constexpr TuningTable thread_eigh<float>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  40},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigh<Complex<float>>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigh<double>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigh<Complex<double>>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

/// A smaller batch is bound by latency, and is quicker with several lanes for each matrix.
constexpr std::int64_t least_eigenpairs_batch(int multiprocessors) {
  return 128 * std::int64_t{multiprocessors};
}

template <class T>
inline constexpr TuningTable thread_eigenpairs{};

// clang-format off
template <> inline constexpr TuningTable thread_eigenpairs<float>{.generation = 9, .classes = {
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 128}}};

template <> inline constexpr TuningTable thread_eigenpairs<Complex<float>>{.generation = 9, .classes = {
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigenpairs<double>{.generation = 9, .classes = {
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   7, .columns =   7, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_eigenpairs<Complex<double>>{.generation = 9, .classes = {
    {.rows =   5, .columns =   5, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

template <class T>
inline constexpr TuningTable thread_generalized_eigh{};

// clang-format off
template <>
inline constexpr TuningTable thread_generalized_eigh<float>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <>
inline constexpr TuningTable thread_generalized_eigh<Complex<float>>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <>
inline constexpr TuningTable thread_generalized_eigh<double>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <>
inline constexpr TuningTable thread_generalized_eigh<Complex<double>>{.generation = 9, .classes = {
    {.rows =   1, .columns =   1, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 255},
    {.rows =   4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
