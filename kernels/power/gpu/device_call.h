// Power iteration on a matrix that a group of the user's kernel holds, and which stays as it is.
#pragma once

#include "covey/status.h"
#include "kernels/device/arguments.h"
#include "kernels/power/gpu/block_kernel.h"
#include "kernels/power/gpu/driver.h"
#include "lib/operations/power.h"

namespace covey::kernels {

template <class T>
struct DevicePower {
  struct Scratch {
    COVEY_HOST_DEVICE constexpr Scratch(Arena& arena, const PowerLayout<T>& layout)
        : vectors(arena, layout), status(arena.take<Status>(1)) {}

    PowerScratch<T> vectors;
    Status* status;
  };

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int n) {
    return device_scratch_bytes<Scratch>(PowerLayout<T>{n, 0, n, 1, 1});
  }

  template <Group G>
  COVEY_DEVICE static Status solve(G group, detail::PowerProblem<T> problem, void* memory) {
    const auto n = static_cast<int>(problem.a.rows);
    const int width = width_for(group, Tile<T>{nullptr, n, n, n});
    const PowerLayout<T> layout{n, 0, n, width, width};
    const auto scratch = scratch_at<Scratch>(memory, layout);
    problem.status = as_view(scratch.status);

    group.sync();  // The caller has done with the scratch before it is cleared.
    BlockSystem<G, T> system(group, layout, scratch.vectors, problem.a);
    if (problem.tolerance > 0) {
      power_iteration<Stop::when_sure>(group, system, problem, 0, true);
    } else {
      power_iteration<Stop::at_count>(group, system, problem, 0, true);
    }
    return shared_status(group, problem.status(0));
  }
};

}  // namespace covey::kernels
