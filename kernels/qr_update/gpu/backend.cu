#include "kernels/qr_update/gpu/plan.h"
#include "kernels/runtime/cuda/backend.cuh"

COVEY_CUDA_BACKEND(QrUpdateProblem);
