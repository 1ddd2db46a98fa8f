#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/update_plan.h"

COVEY_CUDA_BACKEND(covey::detail::UpdateProblem<COVEY_SCALAR>);
