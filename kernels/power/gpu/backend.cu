#include "kernels/power/gpu/plan.h"
#include "kernels/runtime/cuda/backend.cuh"

COVEY_CUDA_BACKEND(PowerProblem);
