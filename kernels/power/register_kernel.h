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
template <Group G, class T, class Shape, class Stage>
class RegisterSystem {
  using Part = Fragment<T, Shape>;

 public:
  COVEY_DEVICE RegisterSystem(G group, const Stage& stage, const View<const T>& a)
      : group_(group), stage_(stage), a_(group.rank()) {
    stage.pad(group, a);
    stage.load(group, a.transposed());
    a_.load(stage.tile());
  }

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
    T* const z = stage_.vector(turn_);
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
  Stage stage_;
  Part a_;
  typename Part::Column x_{};
  typename Part::Column z_{};
  int turn_ = 0;
};

template <class T, class Shape>
struct RegisterPower {
  static_assert(Shape::rows == Shape::columns);
  using Stage = Staging<T, Shape, 2>;  // Its two vectors take turns to carry z.
  static constexpr int registers = Shape::registers;
  static constexpr bool one_warp = Shape::threads == warp_size;

  detail::PowerProblem<T> problem;

  bool fits() const { return problem.a.rows <= Shape::rows; }
  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Stage stage(group.rank(), place, problem.a.batch);
    RegisterSystem<G, T, Shape, Stage> system(group, stage, problem.a);
    power_iteration(group, system, problem, stage.matrix(), stage.in_batch());
  }
};

}  // namespace covey::kernels
