#include "kernels/runtime/cuda/backend.cuh"
#include "kernels/solve/gpu/plan.h"

COVEY_CUDA_BACKEND(SolveProblem);
