#include "kernels/cuda/apply_plan.h"
#include "kernels/cuda/backend.cuh"

COVEY_CUDA_BACKEND(covey::detail::ApplyProblem<COVEY_SCALAR>);
