// The four scalar types, and the foreign types that are laid out like them.
#pragma once

#include <complex>
#include <concepts>
#include <limits>
#include <type_traits>

#include "covey/detail/needs_cxx20.h"

#ifdef __CUDACC__
#define COVEY_HOST_DEVICE __host__ __device__
#else
#define COVEY_HOST_DEVICE
#endif

namespace covey::detail {

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
                 std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class T>
struct RealOf {
  using type = T;
};
template <class T>
  requires requires { typename T::value_type; }
struct RealOf<T> {
  using type = typename T::value_type;
};
template <class T>
  requires(!requires { typename T::value_type; } && std::floating_point<decltype(T::x)>)
struct RealOf<T> {
  using type = decltype(T::x);
};

/// The type of T's real part.
template <class T>
using Real = typename RealOf<std::remove_const_t<T>>::type;

template <class T>
inline constexpr bool is_complex = !std::same_as<Real<T>, std::remove_const_t<T>>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

// CUDA's complex types are known by their members, so that no CUDA header is needed here.
template <class T, class R>
concept PairOf = sizeof(T) == 2 * sizeof(R) && (requires(T z) {
                   { z.real() } -> std::same_as<R>;
                   { z.imag() } -> std::same_as<R>;
                 } || (std::same_as<decltype(T::x), R> && std::same_as<decltype(T::y), R>));

template <class T>
using Canonical =
    std::conditional_t<PairOf<T, float>, std::complex<float>,
                       std::conditional_t<PairOf<T, double>, std::complex<double>, T>>;

/// What a view of a buffer of T holds: `std::complex` for `float2` and its kin, else T.
template <class T>
using Element =
    std::conditional_t<std::is_const_v<T>, const Canonical<std::remove_const_t<T>>, Canonical<T>>;

}  // namespace covey::detail
