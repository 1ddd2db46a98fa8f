// What the operations' plans share. A plan picks the kernel for a problem and a card, and calls
// `go(kernel, launch)` once. It is plain C++, so the tests run the same choices on host threads.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/tuning/table.h"

namespace covey::kernels {

/// The most for a block-tier kernel with up to 128 registers per thread.
inline constexpr int block_tier_threads = 512;

/// A build that will never meet a GPU, such as CI's, compiles only a sample of the size classes.
constexpr bool is_compiled([[maybe_unused]] const TunedClass& tuned) {
#ifdef COVEY_FEW_SIZE_CLASSES
  return tuned.columns == 4 || tuned.columns == 48;
#else
  return true;
#endif
}

/// Calls `go(kernel, launch)` if a register kernel holds its problem and fits the card, and returns
/// whether it does.
template <class RegisterKernel, class Go>
bool try_kernel(const RegisterKernel& kernel, const Card& card, const Go& go) {
  if (!kernel.fits() || kernel.launch().shared_bytes > card.shared_bytes) return false;
  go(kernel, kernel.launch());
  return true;
}

template <template <class, class> class RegisterKernel, const TuningTable& Table, std::size_t Row,
          template <class> class Problem, class T, class Go>
bool try_size_class(const Problem<T>& problem, const Card& card, const Go& go) {
  constexpr TunedClass tuned = Table.classes[Row];
  if constexpr (is_compiled(tuned)) {
    using Class =
        SizeClass<tuned.rows, tuned.columns, tuned.row_lanes, tuned.column_lanes, tuned.registers>;
    return problem.status.batch <= tuned.max_batch &&
           try_kernel(RegisterKernel<T, Class>{problem}, card, go);
  }
  return false;
}

/// Calls `go(kernel, launch)` for the first size class that holds the problem and fits the card,
/// and returns whether there was one. The classes come from the table for the card's generation.
/// The last table is the fallback for every other card.
template <template <class, class> class RegisterKernel, const TuningTable& Table,
          const TuningTable&... Others, class Problem, class Go>
bool try_register_tier(const Problem& problem, const Card& card, const Go& go) {
  if constexpr (sizeof...(Others) > 0) {
    if (card.generation != Table.generation)
      return try_register_tier<RegisterKernel, Others...>(problem, card, go);
  }
  return [&]<std::size_t... Rows>(std::index_sequence<Rows...>) {
    return (try_size_class<RegisterKernel, Table, Rows>(problem, card, go) || ...);
  }(std::make_index_sequence<Table.classes.size()>{});
}

/// Launches a block-tier kernel in shared memory if the card has `bytes` of it, and otherwise in
/// the workspace.
template <class InShared, class InWorkspace, class Go>
void plan_block_tier(const InShared& in_shared, const InWorkspace& in_workspace, const Card& card,
                     int threads, std::size_t bytes, const Go& go) {
  const std::int64_t batch = in_shared.problem.status.batch;
  if (bytes <= card.shared_bytes) {
    go(in_shared, block_launch(Space::shared, card, batch, threads, bytes));
  } else {
    go(in_workspace, block_launch(Space::workspace, card, batch, threads, bytes));
  }
}

/// The same problem, in the kernels' own scalar type.
template <template <class> class Problem, class T>
Problem<Native<T>> native(const Problem<T>& problem) {
  return std::bit_cast<Problem<Native<T>>>(problem);
}

}  // namespace covey::kernels
