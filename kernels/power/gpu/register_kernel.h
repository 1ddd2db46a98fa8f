// Power iteration in the register tier. The matrix is read once, and a step costs one barrier.
#pragma once

#include "kernels/power/gpu/driver.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/staging.h"
#include "lib/operations/power.h"

namespace covey::kernels {

/// The fragments hold A's transpose, so that the lanes which sum one entry of z share a warp.
/// Each such team keeps a whole copy of x and z, and folds over them with no barrier.
template <Group G, class T, class Class>
class RegisterSystem {
  using Frag = Fragment<T, Class>;

 public:
  /// `vectors` is shared memory for two vectors, which take turns to carry z.
  COVEY_DEVICE RegisterSystem(G group, const Frag& transpose, T* vectors)
      : group_(group), vectors_(vectors), a_(transpose) {}

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold_matrix(Step step, Combine combine) const {
    V so_far{};
    a_.for_each_column(
        0, [&](int c) { a_.for_each_row(0, [&](int r) { so_far = step(so_far, a_[c].row[r]); }); });
    return reduce(group_, Class::lanes, so_far, combine);
  }

  template <class V, class Step, class Combine>
  COVEY_DEVICE V fold(Step step, Combine combine) const {
    V so_far{};
    a_.for_each_row(0, [&](int r) { so_far = step(so_far, a_.row(r), x_.row[r], z_.row[r]); });
    return group_.warp().reduce(Class::row_lanes, so_far, combine);
  }

  COVEY_DEVICE void scale_matrix(Real<T> factor) {
    a_.update([&](T entry, int, int) { return entry * factor; });
  }

  template <class Value>
  COVEY_DEVICE void update(Value value) {
    a_.for_each_row(0, [&](int r) { x_.row[r] = value(a_.row(r), x_.row[r], z_.row[r]); });
  }

  COVEY_DEVICE void multiply() {
    T dots[Frag::column_slots];
    a_.for_each_column(0, [&](int c) {
      dots[c] = team_sum(group_, Class::row_lanes, partial_dot<Frag, false>(a_[c], x_));
    });
    if constexpr (Class::lanes == 1)
      return a_.for_each_column(0, [&](int c) { z_.row[c] = dots[c]; });
    // A slow thread may still be reading the last z, but no thread the z before it.
    turn_ ^= 1;
    T* const z = vectors_ + turn_ * Class::rows;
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
  Frag a_;
  typename Frag::Column x_{};
  typename Frag::Column z_{};
  int turn_ = 0;
};

template <class T, class Class, Stop When>
struct RegisterIteration {
  static_assert(Class::rows == Class::columns);
  struct Scratch {
    ClassTile<T, Class> tile;
    T vectors[2 * Class::rows];
  };
  using Stage = Staging<T, Class, Scratch>;
  /// The tables are for a fixed count. The smallest classes have no room for the stopping rule.
  static constexpr int registers =
      max(Class::registers, When == Stop::when_sure ? min(Class::registers + 32, 128) : 0);
  static constexpr bool one_warp = Class::threads == warp_size;
  /// A matrix that nearly fills a multiprocessor's 256 KiB of registers is loaded with no tile.
  /// That leaves the L1 cache, which shares its memory with tiles, to the registers that spill.
  static constexpr bool is_staged = Stage::bytes < std::size_t{192} * 1024;

  detail::PowerProblem<T> problem;

  bool fits() const { return problem.a.rows <= Class::rows; }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    if (!is_staged) launch.shared_bytes = sizeof(Scratch::vectors);
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    Fragment<T, Class> transpose(group.thread_rank());
    if constexpr (is_staged) {
      stage.pad(group, problem.a);
      stage.load(group, problem.a.transposed());
      transpose.load(stage.tile());
    } else {
      const auto n = static_cast<int>(problem.a.rows);
      transpose.assign(
          [&](int j, int i) { return max(i, j) < n ? problem.a(stage.matrix(), i, j) : T{0}; });
    }
    RegisterSystem system(group, transpose, is_staged ? stage.scratch().vectors : stage.tile());
    power_iteration<When>(group, system, problem, stage.matrix(), stage.in_batch());
  }
};

template <class T, class Class>
using RegisterPower = RegisterIteration<T, Class, Stop::at_count>;
template <class T, class Class>
using RegisterPowerUntilSure = RegisterIteration<T, Class, Stop::when_sure>;

}  // namespace covey::kernels
