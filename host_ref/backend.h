// The Reference executor: each operation supplies a `solve` for one matrix of its problem.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/executor.h"
#include "lib/call/checkpoint.h"
#include "lib/call/submit.h"

namespace covey::detail {

template <class Problem>
void run(const Reference& executor, const Problem& problem) {
  for (std::int64_t matrix = 0; matrix < problem.status.batch; ++matrix) {
    checkpoint();
    problem.status(matrix) = solve(executor, problem, matrix);
  }
}

template <class Problem>
std::size_t scratch_bytes(const Reference& /*executor*/, const Problem& /*problem*/) {
  return 0;
}

}  // namespace covey::detail

#define COVEY_EMIT_REFERENCE(Problem) COVEY_EMIT_BACKEND(Reference, Problem)
#define COVEY_REFERENCE_BACKEND(Problem) COVEY_FOR_EACH_SCALAR(COVEY_EMIT_REFERENCE, Problem)
