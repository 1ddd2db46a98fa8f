// Runs a problem through <covey/device.cuh>. 32 threads are a warp, and more are a block.
#pragma once

#include "lib/call/description.h"

namespace covey::testing {

template <class Problem>
void run_as_guest_on_host(int threads, const Problem& problem);

template <class Problem>
void run_as_guest_on_gpu(int threads, const Problem& problem);

}  // namespace covey::testing

#define COVEY_FOR_EACH_GUEST(EMIT)           \
  COVEY_FOR_EACH_SCALAR(EMIT, QrProblem);    \
  COVEY_FOR_EACH_SCALAR(EMIT, LstsqProblem); \
  COVEY_FOR_EACH_SCALAR(EMIT, PowerProblem); \
  COVEY_FOR_EACH_SCALAR(EMIT, EighProblem);  \
  COVEY_FOR_EACH_SCALAR(EMIT, SolveProblem); \
  COVEY_FOR_EACH_SCALAR(EMIT, SvdProblem)
