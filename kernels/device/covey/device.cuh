// covey's algorithms inside your own kernel, on one matrix that a block or a warp holds in shared
// memory. Compile with `nvcc -std=c++20`; there is nothing to link.
//
// Matrices are column-major: entry (i, j) is a[i + j * leading]. An odd leading dimension spreads
// them over the banks. T is float, double, or a complex type such as float2, aligned to its size.
// Accuracy, statuses and conventions are those of the calls in covey.h.
//
// Barriers:
// - Every thread of the group makes the call, with the same arguments, and gets the same status.
//   None may have exited, or be in another branch.
// - A call begins and ends with the group's barrier, `__syncthreads` or `__syncwarp`. So you need
//   none after writing the inputs, nor before reading the outputs or reusing the scratch.
// - A warp's call involves no other warp.
//
// A wrong call stops the kernel with a message, as a failed `assert` does.
#pragma once

#include <cstddef>
#include <cstdint>

#include "covey/eigh.h"
#include "covey/solve.h"
#include "covey/status.h"
#include "covey/view.h"
#include "kernels/eigh/gpu/device_call.h"
#include "kernels/lstsq/gpu/device_call.h"
#include "kernels/power/gpu/device_call.h"
#include "kernels/qr/gpu/device_call.h"
#include "kernels/solve/gpu/device_call.h"
#include "kernels/svd/gpu/device_call.h"
#ifdef __CUDACC__
#include "kernels/device/callers_groups.cuh"
#endif

namespace covey::device {

/// The groups: all the threads of the calling block, or of the calling warp. Either way a block
/// may have any shape, but must be of whole warps.
struct Block {};
struct Warp {};

inline constexpr std::size_t scratch_alignment = kernels::device_scratch_alignment;

/// Shared memory for a call's own use, which starts on `scratch_alignment` and may hold anything.
/// Each query below returns a multiple of that, which also serves every smaller size.
struct Scratch {
  COVEY_DEVICE Scratch(void* start, std::size_t size) : data(start), bytes(size) {}
  template <std::size_t Size>
  COVEY_DEVICE Scratch(std::byte (&array)[Size]) : Scratch(array, Size) {}

  void* data;
  std::size_t bytes;
};

template <class T>
struct PowerOptions {
  /// As for covey::power_iteration. If it is negative, 16 sqrt(n) eps is used.
  Real<T> tolerance = -1;
  int max_iterations = 1000;
  const T* start = nullptr;  ///< It may be the eigenvector's own array.
  T shift{};
  int phase_reference = covey::detail::no_phase_reference;
  std::int32_t* iterations = nullptr;
  Real<T>* residual_norm = nullptr;
};

struct EighOptions {
  Triangle triangle = Triangle::lower;
  Selection select{};
  int phase_reference = covey::detail::no_phase_reference;
};

struct CholeskyOptions {
  Triangle triangle = Triangle::lower;
  double loading = 0;  ///< As for covey::cholesky.
};

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t qr_scratch_bytes(int /*rows*/, int columns) {
  return kernels::DeviceQr<kernels::NativeFor<T>>::bytes(columns);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t lstsq_scratch_bytes(int /*rows*/, int columns,
                                                            int right_hand_sides) {
  return kernels::DeviceLstsq<kernels::NativeFor<T>>::bytes(columns, right_hand_sides);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t power_iteration_scratch_bytes(int n) {
  return kernels::DevicePower<kernels::NativeFor<T>>::bytes(n);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t eigh_scratch_bytes(int n) {
  return kernels::DeviceEigh<kernels::NativeFor<T>>::bytes(n, true);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t eigvalsh_scratch_bytes(int n) {
  return kernels::DeviceEigh<kernels::NativeFor<T>>::bytes(n, false);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t svd_scratch_bytes(int rows, int columns) {
  return kernels::DeviceSvd<kernels::NativeFor<T>>::bytes(rows, columns, true);
}

template <class T>
COVEY_HOST_DEVICE constexpr std::size_t svdvals_scratch_bytes(int rows, int columns) {
  return kernels::DeviceSvd<kernels::NativeFor<T>>::bytes(rows, columns, false);
}

/// It serves `cholesky`, `cholesky_solve` and `solve_triangular`.
template <class T>
COVEY_HOST_DEVICE constexpr std::size_t cholesky_scratch_bytes(int n) {
  return kernels::DeviceCholesky<kernels::NativeFor<T>>::bytes(n);
}

namespace detail {

#ifdef __CUDACC__
template <class Threads>
COVEY_DEVICE Threads in_whole_warps(Threads threads) {
  COVEY_REQUIRE(threads.block_size() % kernels::warp_size == 0,
                "covey::device: a block must have a multiple of 32 threads");
  return threads;
}

COVEY_DEVICE auto threads_of(Block /*group*/) { return in_whole_warps(kernels::CallersBlock{}); }
COVEY_DEVICE auto threads_of(Warp /*group*/) { return in_whole_warps(kernels::CallersWarp{}); }
#endif

/// The tests' host threads.
template <kernels::Group G>
COVEY_DEVICE G threads_of(G group) {
  return group;
}

COVEY_DEVICE void* checked(Scratch scratch, [[maybe_unused]] std::size_t needed) {
  COVEY_REQUIRE(scratch.bytes >= needed,
                "covey::device: the scratch is smaller than its query says");
  COVEY_REQUIRE(reinterpret_cast<std::uintptr_t>(scratch.data) % scratch_alignment == 0,
                "covey::device: the scratch must start on scratch_alignment");
  return scratch.data;
}

COVEY_DEVICE int checked_phase_reference(int asked, [[maybe_unused]] int n) {
  COVEY_REQUIRE(asked == covey::detail::no_phase_reference || (0 <= asked && asked < n),
                "covey::device: phase_reference must be from 0 to n - 1");
  return asked;
}

template <bool WithVectors, kernels::Group G, class T>
COVEY_DEVICE Status solve_hermitian(G threads, kernels::Tile<T> a, Real<T>* eigenvalues,
                                    Scratch scratch, const EighOptions& options) {
  using Solver = kernels::DeviceEigh<T>;
  const int n = a.rows;
  const auto range = static_cast<covey::detail::Range>(options.select);
  const auto count = static_cast<int>(range.count(n));
  COVEY_REQUIRE(n <= threads.size(), "covey::device: an eigenproblem needs a group of n threads");
  COVEY_REQUIRE(1 <= count && count <= n, "covey::device: select must ask for 1 to n eigenvalues");
  return Solver::solve(
      threads, a,
      {.call = nullptr,
       .a = kernels::as_view<const T>(a.data, n, n, a.leading),
       .b = {},
       .conjugated = options.triangle == Triangle::upper,
       .eigenvalues = kernels::as_view(eigenvalues, count),
       .eigenvectors = kernels::as_view(a.data, n, WithVectors ? count : 0, a.leading),
       .status = {},
       .loading = {},
       .first = static_cast<int>(range.first(n)),
       .phase_reference = checked_phase_reference(options.phase_reference, n)},
      checked(scratch, Solver::bytes(n, WithVectors)));
}

template <kernels::Group G, class T>
COVEY_DEVICE Status substitute(G threads, covey::detail::SolveForm form, int n, const T* a,
                               int leading, Triangle triangle, int right_hand_sides, T* b,
                               int b_leading, Scratch scratch) {
  // A tile has no constant form. This one is only read.
  T* const entries = const_cast<T*>(a);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  return kernels::DeviceCholesky<kernels::NativeFor<T>>::solve(
      threads, form, kernels::callers_tile(entries, n, n, leading), triangle,
      kernels::callers_tile(b, n, right_hand_sides, b_leading),
      checked(scratch, cholesky_scratch_bytes<T>(n)));
}

}  // namespace detail

/// Overwrites `a` with R and the reflectors, as LAPACK's geqrf does. `tau` has min(rows, columns)
/// entries.
template <class Group, class T>
COVEY_DEVICE Status qr_in_place(Group group, int rows, int columns, T* a, int leading, T* tau,
                                Scratch scratch) {
  return kernels::DeviceQr<kernels::NativeFor<T>>::factor(
      detail::threads_of(group), kernels::callers_tile(a, rows, columns, leading),
      kernels::native_pointer(tau), detail::checked(scratch, qr_scratch_bytes<T>(rows, columns)));
}

/// Writes the first `q_columns` of Q, at most `rows`, from what `qr_in_place` left. `q` lies apart
/// from that. There is no status: the factors of a matrix that was `ok` cannot fail.
template <class Group, class T>
COVEY_DEVICE void form_q(Group group, int rows, int columns, const T* factors, int leading,
                         const T* tau, int q_columns, T* q, int q_leading) {
  COVEY_REQUIRE(q_columns <= rows, "covey::device: Q has no more columns than rows");
  // A tile has no constant form. This one is only read.
  T* const reflectors = const_cast<T*>(factors);  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  kernels::DeviceQr<kernels::NativeFor<T>>::form(
      detail::threads_of(group), kernels::callers_tile(reflectors, rows, columns, leading),
      kernels::native_pointer(tau), kernels::callers_tile(q, rows, q_columns, q_leading));
}

/// For each column of `b`, writes over its first `columns` entries the x that minimises |Ax - b|,
/// and that norm to `residual_norms`. `a` must not be wide, and is destroyed. There are at most 256
/// right-hand sides. For a ridge, put sqrt(ridge) I below A, and zeros below b.
template <class Group, class T>
COVEY_DEVICE Status lstsq(Group group, int rows, int columns, T* a, int leading,
                          int right_hand_sides, T* b, int b_leading, Real<T>* residual_norms,
                          Scratch scratch) {
  COVEY_REQUIRE(rows >= columns, "covey::device: lstsq needs at least as many rows as columns");
  return kernels::DeviceLstsq<kernels::NativeFor<T>>::solve(
      detail::threads_of(group), kernels::callers_tile(a, rows, columns, leading),
      kernels::callers_tile(b, rows, right_hand_sides, b_leading), residual_norms,
      detail::checked(scratch, lstsq_scratch_bytes<T>(rows, columns, right_hand_sides)));
}

/// Writes the eigenvalue of largest magnitude, and its unit eigenvector. `a` is only read.
template <class Group, class T>
COVEY_DEVICE Status power_iteration(Group group, int n, const T* a, int leading, T* eigenvalue,
                                    T* eigenvector, Scratch scratch,
                                    const std::type_identity_t<PowerOptions<T>>& options = {}) {
  using kernels::as_view;
  using kernels::native_pointer;
  using Own = kernels::NativeFor<T>;
  using R = Real<T>;
  const auto shift = kernels::bit_cast<Own>(options.shift);
  COVEY_REQUIRE(options.max_iterations >= 1, "covey::device: max_iterations must be at least 1");
  COVEY_REQUIRE(kernels::is_finite<R>(
                    kernels::max(kernels::magnitude(shift), kernels::magnitude(options.tolerance))),
                "covey::device: shift and tolerance must be finite");
  return kernels::DevicePower<Own>::solve(
      detail::threads_of(group),
      {.call = nullptr,
       .a = as_view(kernels::callers_tile(a, n, n, leading).data, n, n, leading),
       .start = as_view(native_pointer(options.start), n),
       .eigenvalues = as_view(native_pointer(eigenvalue)),
       .eigenvectors = as_view(native_pointer(eigenvector), n),
       .iterations = as_view(options.iterations),
       .residual_norms = as_view(options.residual_norm),
       .status = {},
       .shift = shift,
       .tolerance = options.tolerance < 0 ? static_cast<R>(covey::detail::default_tolerance<R>(n))
                                          : kernels::min(options.tolerance, R{1}),
       .max_iterations = options.max_iterations,
       .phase_reference = detail::checked_phase_reference(options.phase_reference, n)},
      detail::checked(scratch, power_iteration_scratch_bytes<T>(n)));
}

/// Reads one triangle of `a`. Writes the k selected eigenvalues, ascending, and their eigenvectors
/// over its first k columns; the others are destroyed. The group must have at least n threads.
template <class Group, class T>
COVEY_DEVICE Status eigh(Group group, int n, T* a, int leading, Real<T>* eigenvalues,
                         Scratch scratch, const EighOptions& options = {}) {
  return detail::solve_hermitian<true>(detail::threads_of(group),
                                       kernels::callers_tile(a, n, n, leading), eigenvalues,
                                       scratch, options);
}

/// The same for the eigenvalues alone. `a` is destroyed.
template <class Group, class T>
COVEY_DEVICE Status eigvalsh(Group group, int n, T* a, int leading, Real<T>* eigenvalues,
                             Scratch scratch, const EighOptions& options = {}) {
  return detail::solve_hermitian<false>(detail::threads_of(group),
                                        kernels::callers_tile(a, n, n, leading), eigenvalues,
                                        scratch, options);
}

/// Overwrites `a`, which must not be wide, with the U of its reduced SVD. Writes the singular
/// values, descending, and the square `vh`. The group must have a thread for each column.
template <class Group, class T>
COVEY_DEVICE Status svd(Group group, int rows, int columns, T* a, int leading, Real<T>* values,
                        T* vh, int vh_leading, Scratch scratch) {
  return kernels::DeviceSvd<kernels::NativeFor<T>>::solve(
      detail::threads_of(group), kernels::callers_tile(a, rows, columns, leading), values,
      kernels::callers_tile(vh, columns, columns, vh_leading),
      detail::checked(scratch, svd_scratch_bytes<T>(rows, columns)));
}

/// The same for the singular values alone. `a` is destroyed.
template <class Group, class T>
COVEY_DEVICE Status svdvals(Group group, int rows, int columns, T* a, int leading, Real<T>* values,
                            Scratch scratch) {
  return kernels::DeviceSvd<kernels::NativeFor<T>>::solve(
      detail::threads_of(group), kernels::callers_tile(a, rows, columns, leading), values, {},
      detail::checked(scratch, svdvals_scratch_bytes<T>(rows, columns)));
}

/// Reads one triangle of `a`, and overwrites all of `a` with its Cholesky factor. The group must
/// have at least n threads.
template <class Group, class T>
COVEY_DEVICE Status cholesky(Group group, int n, T* a, int leading, Scratch scratch,
                             const CholeskyOptions& options = {}) {
  const auto threads = detail::threads_of(group);
  COVEY_REQUIRE(n <= threads.size(), "covey::device: cholesky needs a group of n threads");
  COVEY_REQUIRE(0 <= options.loading && options.loading <= kernels::Format<Real<T>>::greatest,
                "covey::device: loading must be finite and not negative");
  return kernels::DeviceCholesky<kernels::NativeFor<T>>::factor(
      threads, kernels::callers_tile(a, n, n, leading), options.triangle,
      static_cast<Real<T>>(options.loading),
      detail::checked(scratch, cholesky_scratch_bytes<T>(n)));
}

/// Overwrites `b` with the x for which L L^H x = b, or R^H R x = b. Only the factor's own triangle
/// is read. There are at most 256 right-hand sides.
template <class Group, class T>
COVEY_DEVICE Status cholesky_solve(Group group, int n, const T* factor, int leading,
                                   int right_hand_sides, T* b, int b_leading, Scratch scratch,
                                   const CholeskySolveOptions& options = {}) {
  return detail::substitute(detail::threads_of(group), covey::detail::SolveForm::factored, n,
                            factor, leading, options.triangle, right_hand_sides, b, b_leading,
                            scratch);
}

/// Likewise for Ax = b, or A^H x = b, with a triangle A.
template <class Group, class T>
COVEY_DEVICE Status solve_triangular(Group group, int n, const T* a, int leading,
                                     int right_hand_sides, T* b, int b_leading, Scratch scratch,
                                     const TriangularOptions& options = {}) {
  return detail::substitute(
      detail::threads_of(group),
      covey::detail::form_for_triangle(options.triangle == Triangle::upper, options.adjoint), n, a,
      leading, options.triangle, right_hand_sides, b, b_leading, scratch);
}

}  // namespace covey::device
