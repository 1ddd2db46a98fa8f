// The eigenproblem of any square matrix of order N exactly, with a thread for each, in registers.
// This is a worker of `kernels/eig/worker.h` whose loops are all unrolled. Its threads share
// nothing, so they are free to diverge.
#pragma once

#include <cstdint>

#include "kernels/eig/driver.h"
#include "kernels/eig/gpu/results.h"
#include "kernels/runtime/cuda/launch.h"

namespace covey::kernels {

template <int N>
struct HeldArrays {
  /// Steps that unrolling will drop may name entries past the end, which `within` keeps legal.
  COVEY_DEVICE static int within(int i) { return clamp(i, 0, N - 1); }

  template <class T>
  struct Vector {
    T entries[N]{};

    COVEY_DEVICE T get(int i) const { return entries[within(i)]; }
    COVEY_DEVICE void set(int i, T x) { entries[within(i)] = x; }
  };

  template <class T>
  struct Matrix {
    Vector<T> columns[N];

    COVEY_DEVICE T get(int i, int j) const { return columns[within(j)].get(i); }
    COVEY_DEVICE void set(int i, int j, T x) { columns[within(j)].set(i, x); }
  };
};

template <class T, int N, bool HasVectors>
class ThreadWorker : public EigVectors<HeldArrays<N>::template Vector, T, int> {
  using C = Complex<Real<T>>;

 public:
  using Scalar = T;
  using Index = int;
  using Mask = bool;

  COVEY_DEVICE explicit ThreadWorker(EigResults<T> results) : results_(results) {}

  COVEY_DEVICE static constexpr int n() { return N; }
  COVEY_DEVICE static constexpr bool has_vectors() { return HasVectors; }

  template <class Visit>
  COVEY_DEVICE static void in_order(int begin, int end, Visit visit) {
    unrolled<N>(begin, [&](int k) {
      if (k < end) visit(k);
    });
  }
  template <class Visit>
  COVEY_DEVICE static void in_reverse(int begin, int end, Visit visit) {
    in_order(N - end, N - begin, [&](int turn) { visit(N - 1 - turn); });
  }
  template <class Visit>
  COVEY_DEVICE static void for_columns(int begin, int end, Visit visit) {
    in_order(begin, end, visit);
  }
  template <class Visit>
  COVEY_DEVICE static void for_rows(int begin, int end, Visit visit) {
    in_order(begin, end, visit);
  }
  template <class Visit>
  COVEY_DEVICE static void down_column(int begin, int end, Visit visit) {
    in_order(begin, end, visit);
  }
  COVEY_DEVICE static int number_of(int row) { return row; }
  template <class Act>
  COVEY_DEVICE static void once(Act act) {
    act();
  }

  /// It selects rather than branches, or the compiler would index the registers.
  template <class Visit>
  COVEY_DEVICE static void at(int index, int begin, int end, Visit visit) {
    in_order(begin, end, [&](int k) { visit(k, index == k); });
  }

  template <class V>
  COVEY_DEVICE static V sum_of_columns(V x) {
    return x;
  }
  template <class V>
  COVEY_DEVICE static V max_of_columns(V x) {
    return x;
  }
  template <class V>
  COVEY_DEVICE static V sum_of_rows(V x) {
    return x;
  }
  template <class V>
  COVEY_DEVICE static V max_of_rows(V x) {
    return x;
  }
  COVEY_DEVICE static T sum_down_column(T x) { return x; }

  COVEY_DEVICE static bool any(bool holds) { return holds; }
  COVEY_DEVICE static bool any_in_lockstep(bool holds) { return holds; }
  /// Bounds that are known when compiling leave the loops with no tests.
  COVEY_DEVICE static int least(int /*index*/) { return 0; }
  COVEY_DEVICE static int greatest(int /*index*/) { return N - 1; }
  COVEY_DEVICE static void sync() {}

  COVEY_DEVICE void put_value(int place, C value) const { results_.value(place) = value; }
  template <class Entry>
  COVEY_DEVICE void put_vector(int place, bool is_due, Entry entry) const {
    if (is_due) for_rows(0, N, [&](int row) { results_.entry(row, place) = entry(row); });
  }

  typename HeldArrays<N>::template Matrix<T> h;
  typename HeldArrays<N>::template Matrix<T> z;

 private:
  EigResults<T> results_;
};

template <class T, class Class, bool HasVectors>
struct ThreadEigKernel {
  static constexpr int N = Class::columns;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = false;
  static constexpr int threads = 2 * warp_size;

  detail::EigProblem<T> problem;

  bool fits() const { return problem.a.rows == N && problem.has_vectors() == HasVectors; }

  Launch launch() const { return {ceil_div<std::int64_t>(problem.a.batch, threads), threads}; }

  template <Group G>
  COVEY_DEVICE void operator()(G block, const BlockContext& context) const {
    const std::int64_t matrix = context.block * threads + block.thread_rank();
    if (matrix >= problem.a.batch) return;
    ThreadWorker<T, N, HasVectors> worker({problem, matrix});
    for_each_entry_of(worker, [&](int i, int j) { worker.h.set(i, j, problem.a(matrix, i, j)); });
    problem.status(matrix) = solve_eig(worker, most_sweeps_for(N)).status();
  }
};

template <class T, class Class>
using ThreadEig = ThreadEigKernel<T, Class, true>;
template <class T, class Class>
using ThreadEigvals = ThreadEigKernel<T, Class, false>;

}  // namespace covey::kernels
