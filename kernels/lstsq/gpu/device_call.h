// Least squares for matrices that a group of the user's kernel holds.
#pragma once

#include "covey/status.h"
#include "kernels/device/arguments.h"
#include "kernels/lstsq/gpu/finish_in_memory.h"
#include "kernels/primitives/gpu/qr_in_memory.h"

namespace covey::kernels {

template <class T>
struct DeviceLstsq {
  using R = Real<T>;

  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, int columns, int right_hand_sides)
        : tau(arena.take<T>(columns)),
          scalings(arena.take<Scaling<R>>(columns + right_hand_sides)) {}

    T* tau;
    Scaling<R>* scalings;  ///< Of A's columns, and then of B's.
  };

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int columns, int right_hand_sides) {
    return device_scratch_bytes<Scratch>(columns, right_hand_sides);
  }

  template <Group G>
  COVEY_DEVICE static Status solve(G group, Tile<T> a, Tile<T> b, R* residual_norms, void* memory) {
    const int n = a.columns;
    const auto [tau, scalings] = scratch_at<Scratch>(memory, n, b.columns);
    const int width = width_for(group, a);
    const int solvers = width_for(group, b);

    group.sync();  // The caller has written A and B before teams read their columns.
    const Magnitude largest_input = max(scale_columns(group, width, a, scalings),
                                        scale_columns(group, solvers, b, scalings + n));
    triangularise(group, width, a, tau);
    apply_reflectors<true>(group, a, tau, b);
    group.sync();  // Q^H B is whole before other teams take its columns, and tau is free.
    const Status status = solve_least_squares<G, T>(group, solvers, {a, b, scalings, largest_input},
                                                    residual_norms, tau);
    group.sync();  // The results are final before the caller reads them.
    return status;
  }
};

}  // namespace covey::kernels
