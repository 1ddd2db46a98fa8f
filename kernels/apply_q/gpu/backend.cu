#include "kernels/apply_q/gpu/plan.h"
#include "kernels/runtime/cuda/backend.cuh"

COVEY_CUDA_BACKEND(ApplyQProblem);
