#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/power_plan.h"

COVEY_CUDA_BACKEND(covey::detail::PowerProblem<COVEY_SCALAR>);
