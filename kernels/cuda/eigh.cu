#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/eigh_plan.h"

COVEY_CUDA_BACKEND(covey::detail::EighProblem<COVEY_SCALAR>);
