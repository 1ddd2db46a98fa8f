// The stacked QR, with a panel of dense rows in its tile, at any size. Teams take a column each.
// Row i of a column, in the panel and in the top, stays with one lane.
#pragma once

#include "covey/detail/call.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/primitives/gpu/stacked_factors.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// It has the interface of `RegisterFolder`.
template <Group G, class T>
class MemoryFolder {
  using R = Real<T>;

 public:
  static constexpr int most_columns = detail::max_columns;

  COVEY_DEVICE MemoryFolder(Subgroup<G> group, const StackedFactors<T>& f, int width)
      : group_(group), f_(f), width_(width) {}

  /// This tier takes no riders, and never runs ahead.
  template <class OnceLoaded>
  COVEY_DEVICE void fold(int rows, int /*riders*/, TopState state, OnceLoaded /*unused*/) const {
    fold(rows, state);
  }

  COVEY_DEVICE void fold(int rows, TopState state) const {
    for_each_team(group_, width_, f_.n, [&](int j, Team team) { scale(team, rows, j, state); });
    for (int k = 0; k < f_.n; ++k) {
      // As in QR, the first warp makes the next reflector while the others finish the update.
      if (group_.thread_rank() < warp_size) {
        group_.warp().sync();  // One team has updated column k before the whole warp reads it.
        const R tail2 = norm2({group_.thread_rank(), warp_size, true}, rows, k);
        if (group_.thread_rank() == 0) make_reflector(k, tail2);
      }
      group_.sync();  // The reflector is kept, and the last one applied, before this one is.
      for_each_team(group_, width_, f_.n - k - 1,
                    [&](int after, Team team) { reflect<true>(team, rows, k, k + 1 + after); });
    }
  }

  COVEY_DEVICE void fold_right_hand_sides(int rows, int count, TopState state) const {
    for_each_team(group_, width_for_all(group_, count), count, [&](int number, Team team) {
      const int j = f_.n + number;
      scale(team, rows, j, state);
      for (int k = 0; k < f_.n; ++k) reflect<true>(team, rows, k, j);
      const R rest2 = norm2(team, rows, j);
      if (team.owns(f_.n)) f_.add_residual(j, rest2);
    });
  }

  COVEY_DEVICE void unfold_right_hand_sides(int count) const {
    for_each_team(group_, width_for_all(group_, count), count, [&](int number, Team team) {
      const int j = f_.n + number;
      team.for_each_own(0, f_.dense.rows, [&](int i) { f_.dense(i, j) = 0; });
      for (int k = f_.n - 1; k >= 0; --k) reflect<false>(team, f_.dense.rows, k, j);
    });
  }

 private:
  COVEY_DEVICE void scale(Team team, int rows, int j, TopState state) const {
    const Magnitude old_peak =
        group_.warp().broadcast(team.width, team.owns(0) ? f_.peaks[j] : 0, 0);
    f_.rescale(team, j, old_peak,
               scale_column(group_, team.range(rows), f_.dense.column(j), old_peak), state);
  }

  COVEY_DEVICE R norm2(Team team, int rows, int j) const {
    R sum = 0;
    team.for_each_own(0, rows, [&](int i) { sum = add_abs2(sum, f_.dense(i, j)); });
    return team_sum(group_, team.width, sum);
  }

  COVEY_DEVICE void make_reflector(int k, R tail2) const {
    const T alpha = f_(k, k);
    f_.set_diagonal(k, alpha, f_.reflectors[k] = StackedReflector<T>::of(alpha, tail2));
  }

  /// Applies reflector k, or its adjoint, to column j.
  template <bool Adjoint>
  COVEY_DEVICE void reflect(Team team, int rows, int k, int j) const {
    const StackedReflector<T> h = f_.reflectors[k];
    const T* const tail = f_.dense.column(k);
    T* const x = f_.dense.column(j);
    T& entry = f_.column(j)[k];
    const T dot =
        dot_product<2>(group_, team.range(rows), 0, [&](int i) { return conj(tail[i]); }, x);
    const T above =
        group_.warp().broadcast(team.width, team.owns(k) ? entry : T{0}, k & (team.width - 1));
    const T weight = h.weight(above, dot, Adjoint);
    team.for_each_own(0, rows, [&](int i) { x[i] = add_product(x[i], tail[i], weight); });
    if (team.owns(k)) f_.template reflect_top<Adjoint>(entry, h, above, dot);
  }

  Subgroup<G> group_;
  const StackedFactors<T>& f_;
  int width_;
};

}  // namespace covey::kernels
