#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/lstsq_plan.h"

COVEY_CUDA_BACKEND(covey::detail::LstsqProblem<COVEY_SCALAR>);
