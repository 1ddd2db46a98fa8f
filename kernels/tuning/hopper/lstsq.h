// Least squares takes QR's size classes, with the changes that were measured on an H100.
#pragma once

#include <concepts>

#include "kernels/tuning/hopper/qr.h"

namespace covey::kernels::hopper {

/// At 32 x 32 in complex64, the rank test runs for most square matrices. Two matrices to a warp
/// halve its cost.
template <class T>
inline constexpr TuningTable plain_lstsq = [] {
  TuningTable table{.generation = qr<T>.generation};
  for (const TunedClass& tuned : qr<T>.classes) {
    constexpr TunedClass paired{
        .rows = 32, .columns = 32, .row_lanes = 4, .column_lanes = 4, .registers = 255};
    table.classes.push_back(std::same_as<T, Complex<float>> && tuned.rows == 32 ? paired : tuned);
  }
  return table;
}();

}  // namespace covey::kernels::hopper
