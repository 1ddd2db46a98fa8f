// The QR update: the factor of an earlier R, weighted, over new rows.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/detail/update_problem.h"
#include "covey/status.h"
#include "kernels/group/crew.h"
#include "kernels/group/transfer.h"
#include "kernels/qr/outcome.h"
#include "kernels/stacked/factors.h"

namespace covey::kernels {

template <class T>
struct UpdateJob {
  using Scalar = T;
  using R = Real<T>;
  using Problem = detail::UpdateProblem<T>;

  static std::int64_t right_hand_sides(const Problem& /*problem*/) { return 0; }

  /// It needs none.
  struct Scratch {
    Scratch(const Problem& /*problem*/, int /*lanes*/, int /*panel_columns*/) {}
    int entries = 0;
  };

  const Problem& problem;
  const Scratch& scratch;
  StackedFactors<T> f;
  T* unused;
  std::int64_t matrix;
  bool in_batch;

  template <Home Where, Group G>
  COVEY_DEVICE void start(Crew<G> crew) const {
    if (problem.weight == 0) {
      const int n = f.tails.columns;
      COVEY_UNROLL_BY(1)
      for (int k = crew.rank(); k < n * (n + 1) / 2; k += crew.size()) f.triangle[k] = 0;
      return;
    }
    for_each_of_r(
        crew, [&](const T& global, int i, int j) { fetch_entry<Where>(crew, f(i, j), global); });
  }

  COVEY_DEVICE TriangularTop<T> top() const { return {problem.weight, problem.weight_error}; }

  template <Home Where, Group G>
  COVEY_DEVICE void finish(Crew<G> crew, Magnitude largest) const {
    Extremes<R> extremes{.of_input = largest};
    bool has_faded = false;
    for (int j = crew.rank(); j < f.tails.columns; j += crew.size()) {
      has_faded |= is_subnormal(f.diagonal(j), j);
      Magnitude size = magnitude(f.diagonal(j));
      COVEY_UNROLL_BY(4)
      for (int i = 0; i < j; ++i) size = max(size, magnitude(f(i, j)));
      extremes.of_output = max(extremes.of_output, magnitude(power_of_two<R>(exponent<R>(size)) *
                                                             f.scalings[j].inverse()));
    }
    const Status status = extremes.status(crew, crew.size());
    if (crew.any_in_step(has_faded) && problem.fades()) clear_faded_rows(crew);
    if (!in_batch) return;
    if (crew.rank() == 0) problem.status(matrix) = status;
    if (status != Status::ok) return;
    for_each_of_r(crew, [&](T& global, int i, int j) {
      global = (i == j ? T{f.diagonal(j)} : f(i, j)) *
               std::copysign(f.scalings[j].inverse(), f.diagonal(i));
    });
  }

  /// At the caller's scale, for an entry of column j.
  template <class Entry>
  COVEY_DEVICE bool is_subnormal(Entry entry, int j) const {
    return magnitude(entry * f.scalings[j].inverse()) < magnitude(Format<R>::least_normal);
  }

  /// See `UpdateProblem::fades`.
  template <Group G>
  COVEY_DEVICE void clear_faded_rows(Crew<G> crew) const {
    crew.sync();  // The columns have been measured before other threads clear entries of them.
    COVEY_UNROLL_BY(1)
    for (int i = crew.rank(); i < f.tails.columns; i += crew.size()) {
      if (!is_subnormal(f.diagonal(i), i)) continue;
      f.reflectors[i].beta = std::copysign(R{0}, f.diagonal(i));
      COVEY_UNROLL_BY(1)
      for (int j = i + 1; j < f.tails.columns; ++j) {
        if (is_subnormal(f(i, j), j)) f(i, j) = 0;
      }
    }
    crew.sync();  // The rows are cleared before other threads store them.
  }

  template <Group G, class Visit>
  COVEY_DEVICE void for_each_of_r(Crew<G> crew, Visit visit) const {
    for_each_entry(crew, problem.r.slice(matrix, 1), Stack<T>{f.triangle, 0},
                   [&](T& global, T& /*local*/, int i, int j) {
                     if (i <= j) visit(global, i, j);
                   });
  }
};

}  // namespace covey::kernels
