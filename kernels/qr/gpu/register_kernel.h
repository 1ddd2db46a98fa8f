// QR in the register tier: a thread, part of a warp, or a block per matrix, as `Class` says.
#pragma once

#include "kernels/qr/gpu/driver.h"
#include "kernels/qr/gpu/register_driver.h"
#include "kernels/runtime/cuda/staging.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterQr {
  struct Scratch {
    ClassTile<T, Class> tile;
    T tau[Class::columns];
  };
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  detail::QrProblem<T> problem;

  bool fits() const {
    return problem.pivots.rows == 0 && problem.a.rows <= Class::rows &&
           max(problem.a.columns, problem.q.columns) <= Class::columns;
  }

  COVEY_HOST_DEVICE Steps own_steps() const {
    return Steps::of<Class>(problem.a, max(problem.a.columns, problem.q.columns));
  }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    const Steps steps = own_steps();
    const auto tiles = stage.tiles(steps.begin, steps.begin);
    T* const tau = stage.scratch().tau;

    Fragment<T, Class> a(group.thread_rank());
    stage.pad(group, problem.a);
    stage.load(group, problem.a, steps.begin);
    a.load(stage.tile());
    const Status status = householder_qr(group, a, steps, stage.tile(), tau);
    if (status != Status::ok) spoil_factors(a, tau);
    if (stage.in_batch() && group.thread_rank() % Class::lanes == 0)
      problem.status(stage.matrix()) = status;

    group.sync();  // The last pivot column has been read before the factors overwrite it.
    a.store(stage.tile());
    group.sync();  // The factors and tau are whole before other threads read them.
    store_r(group, tiles, stage.part_of(problem.r), problem);
    stage.template for_each_vector_entry<Class::columns>(
        group, problem.tau, tau + steps.begin, [](T& global, const T& local) { global = local; });
    if (problem.q.columns == 0) return;

    Fragment<T, Class> q(group.thread_rank());
    form_q(group, stage.tile(), tau, steps, problem.positive_diagonal, q);
    group.sync();  // R and the reflectors have been read before Q overwrites them.
    q.store(stage.tile());
    group.sync();  // Q is whole before other threads read it.
    store(group, tiles, stage.part_of(problem.q));
  }
};

}  // namespace covey::kernels
