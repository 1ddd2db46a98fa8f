// QR in the register tiers: a thread, part of a warp, or a block per matrix, as `Shape` says.
#pragma once

#include "covey/detail/qr_problem.h"
#include "kernels/group/fragment.h"
#include "kernels/group/launch.h"
#include "kernels/group/staging.h"
#include "kernels/qr/in_registers.h"
#include "kernels/qr/outcome.h"

namespace covey::kernels {

template <class T, class Shape>
struct RegisterQr {
  using Stage = Staging<T, Shape, 1>;  // Its one vector is tau.
  static constexpr int registers = Shape::registers;
  static constexpr bool one_warp = Shape::threads == warp_size;

  detail::QrProblem<T> problem;

  bool fits() const {
    return problem.pivots.rows == 0 && problem.a.rows <= Shape::rows &&
           max(problem.a.columns, problem.q.columns) <= Shape::columns;
  }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Stage stage(group.rank(), place, problem.a.batch);
    const auto steps = Steps::of<Shape>(problem.a, max(problem.a.columns, problem.q.columns));
    const auto tiles = stage.tiles(steps.begin, steps.begin);
    T* const tau = stage.vector(0);

    Fragment<T, Shape> a(group.rank());
    stage.pad(group, problem.a);
    stage.load(group, problem.a, steps.begin);
    a.load(stage.tile());
    const Status status = householder_qr(group, a, steps, stage.tile(), tau);
    if (stage.in_batch() && group.rank() % Shape::lanes == 0)
      problem.status(stage.matrix()) = status;

    group.sync();  // The last pivot column has been read before the factors overwrite it.
    a.store(stage.tile());
    group.sync();  // The factors and tau are whole before other threads read them.
    store_r(group, tiles, stage.part_of(problem.r), problem);
    stage.template for_each_vector_entry<Shape::columns>(
        group, problem.tau, static_cast<int>(tau - stage.tile()) + steps.begin,
        [](T& global, const T& local) { global = local; });
    if (problem.q.columns == 0) return;

    Fragment<T, Shape> q(group.rank());
    form_q(group, stage.tile(), tau, steps, problem.positive_diagonal, q);
    group.sync();  // R and the reflectors have been read before Q overwrites them.
    q.store(stage.tile());
    group.sync();  // Q is whole before other threads read it.
    store(group, tiles, stage.part_of(problem.q));
  }
};

}  // namespace covey::kernels
