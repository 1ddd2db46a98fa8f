#include "kernels/eig/gpu/plan.h"
#include "kernels/runtime/cuda/backend.cuh"

COVEY_CUDA_BACKEND(EigProblem);
