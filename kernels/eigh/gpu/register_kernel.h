// The Hermitian eigenproblem in the register tier: part of a warp, or a block, per matrix.
#pragma once

#include "kernels/eigh/gpu/driver.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/eigh/gpu/reduction_in_registers.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/runtime/cuda/staging.h"
#include "lib/operations/eigh.h"

namespace covey::kernels {

template <class T, class Class>
struct RegisterEigh {
  static_assert(Class::rows == Class::columns && Class::lanes >= Class::rows &&
                Class::rows % 4 == 0);
  using Frag = Fragment<T, Class>;
  struct ScratchOfB {
    ClassTile<T, Class> tile;
    Real<T> inverse_diagonal[Class::rows];
    PencilRow rows[Class::rows];
  };
  using Stage = Staging<T, Class, RegisterEighScratch<T, Class>>;
  using StageOfB = Staging<T, Class, ScratchOfB>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  detail::EighProblem<T> problem;

  bool fits() const { return problem.a.rows <= Class::rows; }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    if (problem.is_generalized()) launch.shared_bytes += StageOfB::bytes;
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    const Subgroup<G> subgroup(group, Class::lanes);
    const auto n = static_cast<int>(problem.a.rows);
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    const StageOfB stage_of_b(shared, group.thread_rank(), context, problem.a.batch);
    ScratchOfB& of_b = stage_of_b.scratch();
    RegisterReduction<G, T, Class> reduction(subgroup, stage.scratch(), n);

    const int skip = Class::rows - n;
    fetch_lower_twice(group, stage.part_of(problem.a), stage.tiles(skip, skip));
    if (problem.is_generalized())
      fetch_lower_twice(group, stage.part_of(problem.b), stage_of_b.tiles());
    group.sync();  // Every thread's entries have arrived before others read them.
    const Tile<T> v = solve_hermitian(
        subgroup, reduction,
        PencilScratch<T>{{of_b.tile, n, n, Frag::leading}, of_b.inverse_diagonal, of_b.rows},
        problem, stage.matrix(), stage.in_batch());
    group.sync();  // The vectors are final before other threads read them.
    if (group.warp().all(v.columns > 0)) {
      store(group, stage.tiles(skip, 0), stage.part_of(problem.eigenvectors));
    } else if (stage.in_batch()) {
      store_by_rows(subgroup, v, problem.eigenvectors, stage.matrix());
    }
  }
};

}  // namespace covey::kernels
