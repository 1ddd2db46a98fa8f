// Power iteration in the register tiers. The matrix is read once, and a step costs one barrier.
#pragma once

#include "covey/detail/power_problem.h"
#include "kernels/group/fragment.h"
#include "kernels/group/launch.h"
#include "kernels/group/staging.h"
#include "kernels/power/iteration.h"

namespace covey::kernels {

/// The fragments hold A's transpose, so that the lanes which sum one entry of z share a warp.
/// Each such team keeps a whole copy of x and z, and folds over them with no barrier.
template <Group G, class T, class Shape>
class RegisterSystem {
  using Part = Fragment<T, Shape>;

 public:
  /// `vectors` is shared memory for two, which take turns to carry z.
  COVEY_DEVICE RegisterSystem(G group, const Part& transpose, T* vectors)
      : group_(group), vectors_(vectors), a_(transpose) {}

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold_matrix(Step step, Combine combine) const {
    V so_far{};
    a_.for_each_column(
        0, [&](int c) { a_.for_each_row(0, [&](int r) { so_far = step(so_far, a_[c].row[r]); }); });
    return reduce(group_, Shape::lanes, so_far, combine);
  }

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold(Step step, Combine combine) const {
    V so_far{};
    a_.for_each_row(0, [&](int r) { so_far = step(so_far, a_.row(r), x_.row[r], z_.row[r]); });
    return group_.warp().reduce(Shape::row_lanes, so_far, combine);
  }

  COVEY_DEVICE void scale_matrix(Real<T> factor) {
    a_.update([&](T entry, int, int) { return entry * factor; });
  }

  template <class Value>
  COVEY_DEVICE void update(Value value) {
    a_.for_each_row(0, [&](int r) { x_.row[r] = value(a_.row(r), x_.row[r], z_.row[r]); });
  }

  COVEY_DEVICE void multiply() {
    // A slow thread may still be reading the last z, but none the one before.
    turn_ ^= 1;
    T* const z = vectors_ + turn_ * Shape::rows;
    T dots[Part::column_slots];
    a_.for_each_column(0, [&](int c) {
      T dot = 0;
      a_.for_each_row(0, [&](int r) { dot = add_product(dot, a_[c].row[r], x_.row[r]); });
      dots[c] = team_sum(group_, Shape::row_lanes, dot);
    });
    if (a_.row_lane() == 0) a_.for_each_column(0, [&](int c) { z[a_.column(c)] = dots[c]; });
    group_.sync();  // Every entry of z is published before the teams read their copies.
    z_ = a_.read(z);
  }

  template <class Visit>
  COVEY_DEVICE void visit_once(Visit visit) const {
    if (a_.column_lane() == 0) a_.for_each_row(0, [&](int r) { visit(a_.row(r), x_.row[r]); });
  }

 private:
  G group_;
  T* vectors_;
  Part a_;
  typename Part::Column x_{};
  typename Part::Column z_{};
  int turn_ = 0;
};

template <class T, class Shape, Stop When>
struct RegisterIteration {
  static_assert(Shape::rows == Shape::columns);
  using Stage = Staging<T, Shape, 2>;
  /// The tables are for a fixed count. The smallest classes have no room for the stopping rule.
  static constexpr int registers =
      max(Shape::registers, When == Stop::when_sure ? min(Shape::registers + 32, 128) : 0);
  static constexpr bool one_warp = Shape::threads == warp_size;
  /// A matrix that all but fills a multiprocessor's 256 KiB of registers goes straight to them.
  /// What they cannot hold then spills to an L1 cache of which no tile has taken a share.
  static constexpr bool is_staged = Stage::bytes < std::size_t{192} * 1024;

  detail::PowerProblem<T> problem;

  bool fits() const { return problem.a.rows <= Shape::rows; }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    if (!is_staged) launch.shared_bytes = 2 * Shape::rows * sizeof(T);
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Stage stage(group.rank(), place, problem.a.batch);
    Fragment<T, Shape> transpose(group.rank());
    if constexpr (is_staged) {
      stage.pad(group, problem.a);
      stage.load(group, problem.a.transposed());
      transpose.load(stage.tile());
    } else {
      const auto n = static_cast<int>(problem.a.rows);
      transpose.assign(
          [&](int j, int i) { return max(i, j) < n ? problem.a(stage.matrix(), i, j) : T{0}; });
    }
    RegisterSystem system(group, transpose, is_staged ? stage.vector(0) : stage.tile());
    power_iteration<When>(group, system, problem, stage.matrix(), stage.in_batch());
  }
};

template <class T, class Shape>
using RegisterPower = RegisterIteration<T, Shape, Stop::at_count>;
template <class T, class Shape>
using RegisterPowerUntilSure = RegisterIteration<T, Shape, Stop::when_sure>;

}  // namespace covey::kernels
