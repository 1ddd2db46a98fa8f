// Which size classes are in the code for each generation of cards. A build for named generations
// has them all. But all the classes for all generations would make a wheel of 175 MB, so that
// build, which defines COVEY_EVERY_GENERATION, has them all only for Hopper. A shape whose class is
// left out takes a larger class, or the block tier.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels {

/// Each holds the classes of those before it.
enum class Coverage : std::uint8_t { small, main, all };

/// The least coverage that has this class.
template <class T>
constexpr Coverage coverage_needed(const TunedClass& tuned) {
  const auto is_power = [](int side) { return std::has_single_bit(static_cast<unsigned>(side)); };
  const bool is_elastic = tuned.least_row_lanes < tuned.row_lanes;
  const bool is_round =
      tuned.columns <= 4 || (is_power(tuned.columns) && (is_elastic || is_power(tuned.rows)));
  // Each class of panels has its own range of rows, so no larger class can replace it.
  const bool is_of_panels = tuned.least_columns > 0;
  const bool is_special = tuned.least_fill > 0 || tuned.max_batch < TunedClass{}.max_batch;
  if (is_special || !(is_round || is_of_panels)) return Coverage::all;
  constexpr bool is_double = sizeof(Real<T>) > sizeof(float);
  if (tuned.columns <= (is_double ? 4 : 16)) return Coverage::small;
  return is_double && tuned.columns > 32 && !is_of_panels ? Coverage::all : Coverage::main;
}

/// Of the code that was compiled for this virtual architecture, such as 80 for compute_80.
COVEY_HOST_DEVICE constexpr Coverage coverage_of_every_generation(int architecture) {
  if (architecture == 90) return Coverage::all;
  return architecture == 80 ? Coverage::main : Coverage::small;
}

/// Of the code that is being compiled.
#if defined(COVEY_EVERY_GENERATION) && defined(__CUDA_ARCH__)
#define COVEY_COMPILED_COVERAGE coverage_of_every_generation(__CUDA_ARCH__ / 10)
#else
#define COVEY_COMPILED_COVERAGE Coverage::all
#endif

}  // namespace covey::kernels
