// The choice of a size class for the kernels that take a matrix a panel of columns at a time. The
// first class that holds the matrix may leave its last panel nearly empty, and lose to a later one.
#pragma once

#include <limits>

#include "kernels/runtime/cuda/planning.h"

namespace covey::kernels {

/// As `try_register_tier`, but takes the class whose kernel has the least `work()`.
template <template <class, class> class PanelKernel, const TuningTable& Table,
          const TuningTable&... Others, class Problem, class Go>
bool try_quickest_class(const Problem& problem, const Card& card, const Go& go) {
  if constexpr (sizeof...(Others) > 0) {
    if (card.generation != Table.generation)
      return try_quickest_class<PanelKernel, Others...>(problem, card, go);
  }
  const TunedClass* best = nullptr;
  int least = std::numeric_limits<int>::max();
  for_each_kernel<PanelKernel, Table>(problem, [&](const TunedClass& tuned, const auto& kernel) {
    if (problem.a.rows < tuned.least_rows || problem.a.columns < tuned.least_columns) return;
    try_kernel(kernel, card, [&](const auto& /*kernel*/, const Launch& /*launch*/) {
      if (kernel.work() < least) best = &tuned;
      least = min(least, kernel.work());
    });
  });
  for_each_kernel<PanelKernel, Table>(problem, [&](const TunedClass& tuned, const auto& kernel) {
    if (&tuned == best) go(kernel, kernel.launch());
  });
  return best != nullptr;
}

}  // namespace covey::kernels
