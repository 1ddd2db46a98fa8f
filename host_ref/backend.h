// The Reference executor: each operation supplies a `solve` for one matrix of its problem.
#pragma once

#include <cstdint>

#include "covey/detail/checkpoint.h"
#include "covey/executor.h"

namespace covey::detail {

template <class Problem>
void run(const Reference& executor, const Problem& problem) {
  for (std::int64_t matrix = 0; matrix < problem.status.batch; ++matrix) {
    checkpoint();
    problem.status(matrix) = solve(executor, problem, matrix);
  }
}

}  // namespace covey::detail
