// The size classes for one more generation of cards, which `./dev tune` measures and writes here.
// The plans prefer them to Hopper's on such a card.
#pragma once

#include "kernels/math/scalar.h"
#include "kernels/tuning/table.h"

namespace covey::kernels::own_card {

inline constexpr TuningTable untuned{.generation = -1};

template <class T>
inline constexpr TuningTable qr = untuned;
template <class T>
inline constexpr TuningTable panel_qr = untuned;
template <class T>
inline constexpr TuningTable eigh = untuned;
template <class T>
inline constexpr TuningTable power = untuned;
template <class T>
inline constexpr TuningTable solve = untuned;
template <class T>
inline constexpr TuningTable cholesky = untuned;
template <class T>
inline constexpr TuningTable svd = untuned;

// clang-format off
// clang-format on

}  // namespace covey::kernels::own_card
