// A user's kernel in miniature: it copies a matrix to shared memory, calls <covey/device.cuh>, and
// copies the results out. It has no barrier of its own, so it relies on all that the header
// promises.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "covey/device.cuh"
#include "lib/operations/registry.h"

namespace covey::testing {

/// Like float2 and double2, which a machine with no CUDA lacks.
template <class R>
struct alignas(2 * sizeof(R)) Pair {
  R x;
  R y;
};

template <template <class> class Problem, class T>
auto with_foreign_scalars(const Problem<T>& problem) {
  return std::bit_cast<Problem<std::conditional_t<detail::is_complex<T>, Pair<Real<T>>, T>>>(
      problem);
}

/// Room for three arrays, each enough for any matrix of the problem, and then just the scratch that
/// the query asks for.
struct GuestMemory {
  int leading;
  std::size_t array_bytes;
  std::size_t scratch_bytes;

  COVEY_HOST_DEVICE std::size_t bytes() const { return 3 * array_bytes + scratch_bytes; }
};

template <class T>
GuestMemory guest_memory(View<const T> a, std::int64_t other_columns, std::size_t scratch_bytes) {
  const std::int64_t leading = a.rows + 3;
  const std::size_t bytes =
      sizeof(T) * leading * std::max({a.columns, other_columns, std::int64_t{2}});
  return {static_cast<int>(leading), kernels::round_up(bytes, device::scratch_alignment),
          scratch_bytes};
}

template <class T>
GuestMemory guest_memory(const detail::QrProblem<T>& p) {
  return guest_memory(p.a, p.q.columns, device::qr_scratch_bytes<T>(p.a.rows, p.a.columns));
}

template <class T>
GuestMemory guest_memory(const detail::LstsqProblem<T>& p) {
  return guest_memory(p.a, p.b.columns,
                      device::lstsq_scratch_bytes<T>(p.a.rows, p.a.columns, p.b.columns));
}

template <class T>
GuestMemory guest_memory(const detail::PowerProblem<T>& p) {
  return guest_memory(p.a, 0, device::power_iteration_scratch_bytes<T>(p.a.rows));
}

template <class T>
GuestMemory guest_memory(const detail::EighProblem<T>& p) {
  return guest_memory(p.a, 0,
                      p.eigenvectors.columns > 0 ? device::eigh_scratch_bytes<T>(p.a.rows)
                                                 : device::eigvalsh_scratch_bytes<T>(p.a.rows));
}

template <class T>
GuestMemory guest_memory(const detail::SolveProblem<T>& p) {
  return guest_memory(p.a, p.b.columns, device::cholesky_scratch_bytes<T>(p.a.rows));
}

template <class T>
GuestMemory guest_memory(const detail::SvdProblem<T>& p) {
  return guest_memory(p.a, 0,
                      p.pairs() > 0 ? device::svd_scratch_bytes<T>(p.a.rows, p.a.columns)
                                    : device::svdvals_scratch_bytes<T>(p.a.rows, p.a.columns));
}

template <class Group>
struct GuestKernel {
  Group group;
  GuestMemory memory;
  std::byte* shared;
  std::int64_t matrix;

  /// Q and R.
  template <class T>
  COVEY_DEVICE void solve(const detail::QrProblem<T>& p) const {
    const auto m = static_cast<int>(p.a.rows);
    const auto n = static_cast<int>(p.a.columns);
    T* const a = load(0, p.a);
    finish(p, device::qr_in_place(group, m, n, a, memory.leading, array<T>(1), scratch()));
    each_entry(p.r, [&](int i, int j) { p.r(matrix, i, j) = i <= j ? a[at(i, j)] : T{}; });
    scribble_on(2, memory.array_bytes);
    device::form_q(group, m, n, a, memory.leading, array<T>(1), static_cast<int>(p.q.columns),
                   array<T>(2), memory.leading);
    store(2, p.q);
  }

  template <class T>
  COVEY_DEVICE void solve(const detail::LstsqProblem<T>& p) const {
    finish(p, device::lstsq(group, static_cast<int>(p.a.rows), static_cast<int>(p.a.columns),
                            load(0, p.a), memory.leading, static_cast<int>(p.b.columns),
                            load(1, p.b), memory.leading, array<Real<T>>(2), scratch()));
    store(1, p.x);
    store(2, p.residual_norms);
  }

  template <class T>
  COVEY_DEVICE void solve(const detail::PowerProblem<T>& p) const {
    const auto n = static_cast<int>(p.a.rows);
    const bool is_default = p.tolerance == static_cast<Real<T>>(detail::default_tolerance<T>(n));
    const device::PowerOptions<T> options{
        .tolerance = is_default ? device::PowerOptions<T>{}.tolerance : p.tolerance,
        .max_iterations = p.max_iterations,
        .start = p.start.rows > 0 ? load(1, p.start) : nullptr,
        .shift = p.shift,
        .phase_reference = p.phase_reference,
        .iterations = p.iterations.rows > 0 ? &p.iterations(matrix) : nullptr,
        .residual_norm = p.residual_norms.rows > 0 ? &p.residual_norms(matrix) : nullptr};
    finish(p, device::power_iteration(group, n, load(0, p.a), memory.leading, array<T>(2),
                                      array<T>(1), scratch(), options));
    store(2, p.eigenvalues);
    store(1, p.eigenvectors);
  }

  template <class T>
  COVEY_DEVICE void solve(const detail::EighProblem<T>& p) const {
    const auto n = static_cast<int>(p.a.rows);
    const std::int64_t k = p.eigenvalues.rows;
    const Selection some = p.first > 0 ? largest(k) : smallest(k);
    const device::EighOptions options{.triangle = p.conjugated ? Triangle::upper : Triangle::lower,
                                      .select = k == n ? Selection{} : some,
                                      .phase_reference = p.phase_reference};
    T* const a = load(0, p.conjugated ? p.a.transposed() : p.a);
    auto* const values = array<Real<T>>(1);
    finish(p, p.eigenvectors.columns > 0
                  ? device::eigh(group, n, a, memory.leading, values, scratch(), options)
                  : device::eigvalsh(group, n, a, memory.leading, values, scratch(), options));
    store(1, p.eigenvalues);
    store(0, p.eigenvectors);
  }

  template <class T>
  COVEY_DEVICE void solve(const detail::SolveProblem<T>& p) const {
    using Form = detail::SolveForm;
    const auto n = static_cast<int>(p.a.rows);
    const auto k = static_cast<int>(p.b.columns);
    const Triangle triangle = p.conjugated ? Triangle::upper : Triangle::lower;
    const int leading = memory.leading;
    T* const a = load(0, p.conjugated ? p.a.transposed() : p.a);
    if (p.form == Form::cholesky) {
      finish(p, device::cholesky(group, n, a, leading, scratch(), {triangle, p.loading.of_all}));
      return store(0, p.conjugated ? p.x.transposed() : p.x);
    }
    T* const b = load(1, p.b);
    finish(p,
           p.form == Form::factored
               ? device::cholesky_solve(group, n, a, leading, k, b, leading, scratch(), {triangle})
               : device::solve_triangular(group, n, a, leading, k, b, leading, scratch(),
                                          {triangle, p.conjugated == (p.form == Form::triangle)}));
    store(1, p.x);
  }

  template <class T>
  COVEY_DEVICE void solve(const detail::SvdProblem<T>& p) const {
    const auto m = static_cast<int>(p.a.rows);
    const auto n = static_cast<int>(p.a.columns);
    const int leading = memory.leading;
    T* const a = load(0, p.a);
    auto* const values = array<Real<T>>(1);
    finish(p, p.pairs() > 0
                  ? device::svd(group, m, n, a, leading, values, array<T>(2), leading, scratch())
                  : device::svdvals(group, m, n, a, leading, values, scratch()));
    store(0, p.long_result);
    store(1, p.values);
    store(2, p.short_result.transposed());
  }

  template <class T>
  COVEY_DEVICE T* array(int which) const {
    return reinterpret_cast<T*>(shared + which * memory.array_bytes);
  }
  COVEY_DEVICE device::Scratch scratch() const {
    scribble_on(3, memory.scratch_bytes);
    return {array<std::byte>(3), memory.scratch_bytes};
  }
  COVEY_DEVICE int at(int i, int j) const { return i + j * memory.leading; }

  /// The last thread takes the first place, which the algorithms give to the first.
  template <class Visit>
  COVEY_DEVICE void each_place(int count, Visit visit) const {
    const auto threads = device::detail::threads_of(group);
    for (int k = threads.size() - 1 - threads.thread_rank(); k < count; k += threads.size())
      visit(k);
  }

  template <class T, class Visit>
  COVEY_DEVICE void each_entry(View<T> view, Visit visit) const {
    const auto rows = static_cast<int>(view.rows);
    each_place(rows * static_cast<int>(view.columns), [&](int k) { visit(k % rows, k / rows); });
  }

  template <class T>
  COVEY_DEVICE T* load(int which, View<const T> from) const {
    each_entry(from, [&](int i, int j) { array<T>(which)[at(i, j)] = from(matrix, i, j); });
    return array<T>(which);
  }

  template <class T>
  COVEY_DEVICE void store(int which, View<T> to) const {
    each_entry(to, [&](int i, int j) { to(matrix, i, j) = array<T>(which)[at(i, j)]; });
  }

  /// Also reuses the scratch at once.
  template <class Problem>
  COVEY_DEVICE void finish(const Problem& problem, Status status) const {
    each_place(1, [&](int) { problem.status(matrix) = status; });
    scribble_on(3, memory.scratch_bytes);
  }

  /// As a caller does that has used the memory for something else.
  COVEY_DEVICE void scribble_on(int which, std::size_t bytes) const {
    each_place(static_cast<int>(bytes),
               [&](int k) { array<std::byte>(which)[k] = std::byte{0xff}; });
  }
};

}  // namespace covey::testing
