#include "kernels/runtime/cuda/backend.cuh"
#include "kernels/svd/gpu/plan.h"

COVEY_CUDA_BACKEND(SvdProblem);
