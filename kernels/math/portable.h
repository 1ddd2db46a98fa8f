// What lets one source compile for the GPU and for the host.
#pragma once

#include <cstring>

#include "covey/detail/scalar_types.h"

#ifdef __CUDACC__
#define COVEY_DEVICE __device__ __forceinline__
#else
#define COVEY_DEVICE inline
#endif

// An array stays in registers only while every loop that indexes it is unrolled.
#ifdef __CUDA_ARCH__
#define COVEY_UNROLL _Pragma("unroll")
#define COVEY_PRAGMA(text) _Pragma(#text)
#define COVEY_UNROLL_BY(n) COVEY_PRAGMA(unroll n)
#else
#define COVEY_UNROLL
#define COVEY_UNROLL_BY(n)
#endif

namespace covey::kernels {

// The standard library's forms of these are host functions to nvcc.

template <class T>
COVEY_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
COVEY_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
COVEY_HOST_DEVICE constexpr T clamp(T x, T low, T high) {
  return min(max(x, low), high);
}

template <class T>
COVEY_DEVICE void exchange(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

template <class T>
COVEY_HOST_DEVICE constexpr T ceil_div(T x, T unit) {
  return (x + unit - 1) / unit;
}

template <class T>
COVEY_HOST_DEVICE constexpr T round_up(T x, T unit) {
  return ceil_div(x, unit) * unit;
}

COVEY_HOST_DEVICE constexpr int ceil_power_of_two(int x) {
  int power = 1;
  while (power < x) power *= 2;
  return power;
}

/// Calls `visit(i)` for i from `begin` to N, unrolled, so that arrays stay in registers.
template <int N, class Visit>
COVEY_DEVICE void unrolled(int begin, Visit visit) {
  COVEY_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i >= begin) visit(i);
  }
}

/// Rounded down.
COVEY_DEVICE int log2_of(int positive) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(positive);
#else
  return 31 - __builtin_clz(positive);
#endif
}

template <class To, class From>
  requires(sizeof(To) == sizeof(From))
COVEY_DEVICE To bit_cast(const From& from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace covey::kernels
