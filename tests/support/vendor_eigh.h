// cuSOLVER's two batched eigensolvers, each as a call that holds its own workspace.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "covey/device_buffer.h"
#include "tests/support/vendor.h"

namespace covey::vendor {

/// Dense column-major matrices, whose lower triangles are read and which the vectors overwrite.
template <class T>
struct EighBatch {
  T* a;
  Real<T>* values;
  int n;
  int batch;
  bool with_vectors = true;

  cusolverEigMode_t job() const {
    return with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }
};

/// syevjBatched or heevjBatched.
template <class T>
std::function<void()> jacobi_solver(EighBatch<T> call) {
  const std::shared_ptr settings =
      make<syevjInfo_t, cusolverDnCreateSyevjInfo, cusolverDnDestroySyevjInfo>();
  const auto query =
      pick<T>(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
              cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize);
  const auto routine = pick<T>(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched,
                               cusolverDnCheevjBatched, cusolverDnZheevjBatched);
  int size = 0;
  check(query(solver(), call.job(), CUBLAS_FILL_MODE_LOWER, call.n, cast(call.a), call.n,
              call.values, &size, settings.get(), call.batch));
  const auto work = std::make_shared<DeviceBuffer<T>>(size);
  const auto info = std::make_shared<DeviceBuffer<int>>(call.batch);
  return [=] {
    check(routine(solver(), call.job(), CUBLAS_FILL_MODE_LOWER, call.n, cast(call.a), call.n,
                  call.values, cast(work->data()), size, info->data(), settings.get(), call.batch));
  };
}

/// XsyevBatched.
template <class T>
std::function<void()> tridiagonal_solver(EighBatch<T> call) {
  const std::shared_ptr settings =
      make<cusolverDnParams_t, cusolverDnCreateParams, cusolverDnDestroyParams>();
  const cudaDataType type = pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  const cudaDataType real = pick<Real<T>>(CUDA_R_32F, CUDA_R_64F);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(cusolverDnXsyevBatched_bufferSize(
      solver(), settings.get(), call.job(), CUBLAS_FILL_MODE_LOWER, call.n, type, call.a, call.n,
      real, call.values, type, &device_bytes, &host_bytes, call.batch));
  const auto work = std::make_shared<DeviceBuffer<std::byte>>(device_bytes);
  const auto host_work = std::make_shared<std::vector<std::byte>>(host_bytes);
  const auto info = std::make_shared<DeviceBuffer<int>>(call.batch);
  return [=] {
    check(cusolverDnXsyevBatched(solver(), settings.get(), call.job(), CUBLAS_FILL_MODE_LOWER,
                                 call.n, type, call.a, call.n, real, call.values, type,
                                 work->data(), device_bytes, host_work->data(), host_bytes,
                                 info->data(), call.batch));
  };
}

}  // namespace covey::vendor
