// The QR update: R' is the triangle of the QR of sqrt(forget) R stacked over the new rows.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/qr_update.h"

namespace covey::kernels {

template <class T>
struct QrUpdateDriver {
  using Scalar = T;
  using R = Real<T>;
  using Problem = detail::QrUpdateProblem<T>;

  static std::int64_t right_hand_sides(const Problem& /*problem*/) { return 0; }

  /// An update has no right-hand sides.
  struct Panel {
    Panel(const Problem& /*problem*/, int /*lanes*/, int /*panel_columns*/) {}
    int entries = 0;
  };

  const Problem& problem;
  const Panel& panel;
  StackedFactors<T> f;
  T* unused;
  std::int64_t matrix;
  bool in_batch;

  template <Space Where, Group G>
  COVEY_DEVICE void start(Subgroup<G> group) const {
    if (problem.weight == 0) {
      const int n = f.tails.columns;
      COVEY_UNROLL_BY(1)
      for (int k = group.thread_rank(); k < n * (n + 1) / 2; k += group.size()) f.triangle[k] = 0;
      return;
    }
    for_each_of_r(
        group, [&](const T& global, int i, int j) { fetch_entry<Where>(group, f(i, j), global); });
  }

  COVEY_DEVICE TriangularTop<T> top() const { return {problem.weight, problem.weight_error}; }

  template <Space Where, Group G>
  COVEY_DEVICE void finish(Subgroup<G> group, Magnitude largest) const {
    Evidence<R> evidence{.largest_input = largest};
    bool has_faded = false;
    for (int j = group.thread_rank(); j < f.tails.columns; j += group.size()) {
      has_faded |= is_subnormal(f.diagonal(j), j);
      Magnitude peak = magnitude(f.diagonal(j));
      COVEY_UNROLL_BY(4)
      for (int i = 0; i < j; ++i) peak = max(peak, magnitude(f(i, j)));
      evidence.largest_output =
          max(evidence.largest_output,
              magnitude(power_of_two<R>(exponent<R>(peak)) * f.scalings[j].inverse()));
    }
    const Status status = evidence.status(group, group.size());
    if (group.any_in_lockstep(has_faded) && problem.fades()) clear_faded_rows(group);
    if (!in_batch) return;
    if (group.thread_rank() == 0) problem.status(matrix) = status;
    if (status != Status::ok) return;
    for_each_of_r(group, [&](T& global, int i, int j) {
      global = (i == j ? T{f.diagonal(j)} : f(i, j)) *
               std::copysign(f.scalings[j].inverse(), f.diagonal(i));
    });
  }

  /// Whether an entry of column j is subnormal at the caller's scale.
  template <class Entry>
  COVEY_DEVICE bool is_subnormal(Entry entry, int j) const {
    return magnitude(entry * f.scalings[j].inverse()) < magnitude(Format<R>::least_normal);
  }

  /// See `QrUpdateProblem::fades`.
  template <Group G>
  COVEY_DEVICE void clear_faded_rows(Subgroup<G> group) const {
    group.sync();  // The columns have been measured before other threads clear entries of them.
    COVEY_UNROLL_BY(1)
    for (int i = group.thread_rank(); i < f.tails.columns; i += group.size()) {
      if (!is_subnormal(f.diagonal(i), i)) continue;
      f.reflectors[i].beta = std::copysign(R{0}, f.diagonal(i));
      COVEY_UNROLL_BY(1)
      for (int j = i + 1; j < f.tails.columns; ++j) {
        if (is_subnormal(f(i, j), j)) f(i, j) = 0;
      }
    }
    group.sync();  // The rows are cleared before other threads store them.
  }

  template <Group G, class Visit>
  COVEY_DEVICE void for_each_of_r(Subgroup<G> group, Visit visit) const {
    for_each_entry(group, problem.r.slice(matrix, 1), Tiles<T>{f.triangle, 0},
                   [&](T& global, T& /*local*/, int i, int j) {
                     if (i <= j) visit(global, i, j);
                   });
  }
};

}  // namespace covey::kernels
