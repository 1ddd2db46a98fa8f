// NVIDIA's libraries, by scalar type, for the tests and the benchmark. covey itself links neither.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <complex>
#include <cstdint>
#include <functional>
#include <memory>
#include <source_location>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "covey/device_buffer.h"
#include "covey/view.h"

namespace covey::vendor {

/// Takes a status of the CUDA runtime, cuBLAS or cuSOLVER. All three call success 0.
template <class Code>
void check(Code code, std::source_location where = std::source_location::current()) {
  if (code != Code{}) {
    throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                             ": NVIDIA's library returned " + std::to_string(code));
  }
}

/// The one of four that goes with T, in the order of BLAS's S, D, C and Z.
template <class T, class... Choices>
auto pick(Choices... choices) {
  constexpr int index = 2 * detail::is_complex<T> + std::is_same_v<Real<T>, double>;
  return std::get<index>(std::tuple(choices...));
}

template <class T>
using Scalar = decltype(pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

template <class T>
Scalar<T>* cast(T* data) {
  return reinterpret_cast<Scalar<T>*>(data);
}

/// Owns what `Create` makes, such as a library handle, a stream or an event.
template <class Handle, auto Create, auto Destroy>
auto make() {
  Handle handle = nullptr;
  check(Create(&handle));
  return std::unique_ptr<std::remove_pointer_t<Handle>, decltype(Destroy)>(handle, Destroy);
}

inline cublasHandle_t blas() {
  static const auto handle = make<cublasHandle_t, cublasCreate, cublasDestroy>();
  return handle.get();
}

inline cusolverDnHandle_t solver() {
  static const auto handle = make<cusolverDnHandle_t, cusolverDnCreate, cusolverDnDestroy>();
  return handle.get();
}

template <class T>
inline constexpr cublasOperation_t adjoint = detail::is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;

/// A pointer to each matrix, as cuBLAS wants them.
template <class T>
using Pointers = DeviceBuffer<Scalar<T>*>;

template <class T>
Pointers<T> pointers(View<T> view) {
  std::vector<Scalar<T>*> each(view.batch);
  for (std::int64_t b = 0; b < view.batch; ++b) each[b] = cast(&view(b));
  return Pointers<T>(each);
}

// In the calls below, the views give the shapes of dense column-major matrices.

template <class T>
void geqrf_batched(View<T> a, const Pointers<T>& each_a, const Pointers<T>& each_tau) {
  const auto geqrf =
      pick<T>(cublasSgeqrfBatched, cublasDgeqrfBatched, cublasCgeqrfBatched, cublasZgeqrfBatched);
  int info = 0;
  check(geqrf(blas(), a.rows, a.columns, each_a.data(), a.rows, each_tau.data(), &info, a.batch));
  check(info);
}

template <class T>
void gels_batched(View<T> a, const Pointers<T>& each_a, View<T> b, const Pointers<T>& each_b,
                  const DeviceBuffer<int>& infos) {
  const auto gels =
      pick<T>(cublasSgelsBatched, cublasDgelsBatched, cublasCgelsBatched, cublasZgelsBatched);
  int info = 0;
  check(gels(blas(), CUBLAS_OP_N, a.rows, a.columns, b.columns, each_a.data(), a.rows,
             each_b.data(), b.rows, &info, infos.data(), a.batch));
  check(info);
}

/// A call that multiplies each matrix of `c` by its Q, in turn, and holds its own workspace.
template <class T>
std::function<void()> unmqr_loop(View<T> factors, View<T> tau, View<T> c, cublasOperation_t form) {
  const auto query = pick<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                             cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize);
  const auto routine =
      pick<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr);
  const auto call = [=](auto function, std::int64_t b, auto... rest) {
    check(function(solver(), CUBLAS_SIDE_LEFT, form, c.rows, c.columns, tau.rows, cast(&factors(b)),
                   c.rows, cast(&tau(b)), cast(&c(b)), c.rows, rest...));
  };
  int size = 0;
  if (c.batch > 0) call(query, 0, &size);
  const auto work = std::make_shared<DeviceBuffer<T>>(size);
  const auto info = std::make_shared<DeviceBuffer<int>>(1);
  return [=] {
    for (std::int64_t b = 0; b < c.batch; ++b)
      call(routine, b, cast(work->data()), size, info->data());
  };
}

}  // namespace covey::vendor
