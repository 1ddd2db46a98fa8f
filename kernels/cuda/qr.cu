#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/qr_plan.h"

COVEY_CUDA_BACKEND(covey::detail::QrProblem<COVEY_SCALAR>);
