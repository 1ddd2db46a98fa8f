// Swept on an H200, mostly in float and complex64. Other rows follow those.
#pragma once

#include <cstddef>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::hopper {

/// See `kernels/runtime/cuda/warps_abreast.h`.
inline constexpr int svd_warps_abreast = 4;
/// The block tier forms so many of the vectors that complete U at a time.
inline constexpr int svd_panel_columns = 16;
/// So many right-hand sides take about as long as a matrix's SVD.
inline constexpr int least_svd_share = 64;

inline constexpr std::size_t most_shared_bytes = std::size_t{226} << 10;
/// One for each multiprocessor.
inline constexpr int svd_blocks_with_workspace = 132;

/// A thread for each matrix, for its values alone.
template <class T>
inline constexpr TuningTable values_thread_svd{};

// clang-format off
template <> inline constexpr TuningTable values_thread_svd<float>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  40},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  40},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =    8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers =  96}}};

template <>
inline constexpr TuningTable values_thread_svd<Complex<float>>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <> inline constexpr TuningTable values_thread_svd<double>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 168}}};

template <>
inline constexpr TuningTable values_thread_svd<Complex<double>>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 200}}};
// clang-format on

template <class T>
inline constexpr TuningTable thread_svd{};

// clang-format off
template <> inline constexpr TuningTable thread_svd<float>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  48},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    8, .columns =   8, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_svd<Complex<float>>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  64},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_svd<double>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  80},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 128},
    {.rows =    6, .columns =   6, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};

template <> inline constexpr TuningTable thread_svd<Complex<double>>{.generation = 9, .classes = {
    {.rows =    2, .columns =   2, .row_lanes =  1, .column_lanes =  1, .registers =  96},
    {.rows =    3, .columns =   3, .row_lanes =  1, .column_lanes =  1, .registers = 168},
    {.rows =    4, .columns =   4, .row_lanes =  1, .column_lanes =  1, .registers = 255}}};
// clang-format on

/// For values alone. Larger matrices, and double precision, take the kernels that have the vectors.
template <class T>
inline constexpr TuningTable values_svd{};

// clang-format off
template <> inline constexpr TuningTable values_svd<float>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers =  64},
    {.rows =   32, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers =  96},
    {.rows =   16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers =  64},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers =  64},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers =  96}}};

template <> inline constexpr TuningTable values_svd<Complex<float>>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers =  96},
    {.rows =   32, .columns =   8, .row_lanes =  4, .column_lanes =  2, .registers = 128},
    {.rows =   16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers =  96},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers =  96},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128}}};
// clang-format on

template <class T>
inline constexpr TuningTable svd{};

// clang-format off
template <> inline constexpr TuningTable svd<float>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers =  96},
    {.rows =   64, .columns =   4, .row_lanes =  4, .column_lanes =  2, .registers = 128},
    {.rows =   32, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers = 128},
    {.rows =  128, .columns =   8, .row_lanes =  8, .column_lanes =  2, .registers = 168},
    {.rows =   12, .columns =  12, .row_lanes =  4, .column_lanes =  4, .registers =  96},
    {.rows =   16, .columns =  16, .row_lanes =  2, .column_lanes =  8, .registers = 128},
    {.rows =   64, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 168},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =  256, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows =   48, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 128},
    {.rows =  128, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows =   64, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows =   96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  128, .columns = 128, .row_lanes =  8, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable svd<Complex<float>>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers = 128},
    {.rows =   64, .columns =   4, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =    8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers =  96},
    {.rows =   32, .columns =   8, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =  128, .columns =   8, .row_lanes = 16, .column_lanes =  2, .registers = 168},
    {.rows =   16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 128},
    {.rows =   64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 168},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 128},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 168},
    {.rows =  256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 168},
    {.rows =   48, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows =  128, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 168},
    {.rows =   64, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows =   96, .columns =  96, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  128, .columns = 128, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable svd<double>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers = 168},
    {.rows =   64, .columns =   4, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =    8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =   32, .columns =   8, .row_lanes =  4, .column_lanes =  2, .registers = 168},
    {.rows =   80, .columns =   8, .row_lanes =  8, .column_lanes =  2, .registers = 168},
    {.rows =   16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 200},
    {.rows =   64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 200},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 200},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 200},
    {.rows =   48, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows =  128, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 200},
    {.rows =   64, .columns =  64, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows =   80, .columns =  80, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable svd<Complex<double>>{.generation = 9, .classes = {
    {.rows =   16, .columns =   4, .row_lanes =  2, .column_lanes =  2, .registers = 168},
    {.rows =   64, .columns =   4, .row_lanes =  8, .column_lanes =  2, .registers = 200},
    {.rows =    8, .columns =   8, .row_lanes =  2, .column_lanes =  4, .registers = 168},
    {.rows =   32, .columns =   8, .row_lanes =  4, .column_lanes =  4, .registers = 200},
    {.rows =  128, .columns =   8, .row_lanes = 16, .column_lanes =  2, .registers = 255},
    {.rows =   16, .columns =  16, .row_lanes =  4, .column_lanes =  4, .registers = 200},
    {.rows =   64, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows =   24, .columns =  24, .row_lanes =  4, .column_lanes =  8, .registers = 200},
    {.rows =   32, .columns =  32, .row_lanes =  4, .column_lanes =  8, .registers = 255},
    {.rows =  256, .columns =  16, .row_lanes = 32, .column_lanes =  4, .registers = 255},
    {.rows =   48, .columns =  48, .row_lanes =  8, .column_lanes =  8, .registers = 255},
    {.rows =  128, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =   64, .columns =  64, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =   80, .columns =  80, .row_lanes =  8, .column_lanes = 16, .registers = 255},
    {.rows =  112, .columns = 112, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

/// A class's rows hold R, and a panel of the matrix's rows under it.
template <class T>
inline constexpr TuningTable streamed_svd{};

// clang-format off
template <> inline constexpr TuningTable streamed_svd<float>{.generation = 9, .classes = {
    {.rows =  512, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168},
    {.rows =  512, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168},
    {.rows =  256, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 168},
    {.rows =  256, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 168},
    {.rows =  256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable streamed_svd<Complex<float>>{.generation = 9, .classes = {
    {.rows =  256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 168},
    {.rows =  256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 168},
    {.rows =  128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows =   96, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 168},
    {.rows =  256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable streamed_svd<double>{.generation = 9, .classes = {
    {.rows =  256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 200},
    {.rows =  256, .columns =   8, .row_lanes = 32, .column_lanes =  2, .registers = 200},
    {.rows =  128, .columns =  16, .row_lanes =  8, .column_lanes =  4, .registers = 255},
    {.rows =   96, .columns =  32, .row_lanes =  8, .column_lanes =  8, .registers = 200},
    {.rows =  256, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};

template <> inline constexpr TuningTable streamed_svd<Complex<double>>{.generation = 9, .classes = {
    {.rows =  256, .columns =   4, .row_lanes = 32, .column_lanes =  1, .registers = 255},
    {.rows =  128, .columns =   8, .row_lanes = 16, .column_lanes =  2, .registers = 255},
    {.rows =  128, .columns =  16, .row_lanes = 16, .column_lanes =  4, .registers = 255},
    {.rows =  128, .columns =  32, .row_lanes = 16, .column_lanes =  8, .registers = 255},
    {.rows =  128, .columns =  64, .row_lanes = 16, .column_lanes = 16, .registers = 255}}};
// clang-format on

}  // namespace covey::kernels::hopper
