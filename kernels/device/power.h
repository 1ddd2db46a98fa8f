// Power iteration on a matrix that the caller's group holds, and which stays as it is.
#pragma once

#include "covey/detail/power_problem.h"
#include "covey/status.h"
#include "kernels/device/guest.h"
#include "kernels/power/block_kernel.h"
#include "kernels/power/iteration.h"

namespace covey::kernels {

/// The scratch holds the two vectors, and the status.
template <class T>
struct GuestPower {
  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int n) {
    return guest_bytes<T>(2 * n) + guest_bytes<Status>(1);
  }

  template <Group G>
  COVEY_DEVICE static Status solve(G group, detail::PowerProblem<T> problem, void* scratch) {
    const auto n = static_cast<int>(problem.a.rows);
    T* const vectors = static_cast<T*>(scratch);
    problem.status = as_view(reinterpret_cast<Status*>(vectors + 2 * n));
    const int width = width_for(group, Tile<T>{nullptr, n, n, n});
    const PowerLayout<T> layout{n, 0, n, width, width};

    group.sync();  // The caller has done with the scratch before it is cleared.
    BlockSystem<G, T> system(group, layout, vectors, problem.a);
    if (problem.tolerance > 0) {
      power_iteration<Stop::when_sure>(group, system, problem, 0, true);
    } else {
      power_iteration<Stop::at_count>(group, system, problem, 0, true);
    }
    return shared_status(group, problem.status(0));
  }
};

}  // namespace covey::kernels
