// The Hermitian eigenproblem in the register tiers: part of a warp, or a block, per matrix.
#pragma once

#include "covey/detail/eigh_problem.h"
#include "kernels/eigh/hermitian.h"
#include "kernels/eigh/in_registers.h"
#include "kernels/eigh/solve.h"
#include "kernels/group/launch.h"
#include "kernels/group/staging.h"

namespace covey::kernels {

template <class T, class Shape>
struct RegisterEigh {
  static_assert(Shape::rows == Shape::columns && Shape::lanes >= Shape::rows &&
                Shape::rows % 4 == 0);
  using Part = Fragment<T, Shape>;
  using Stage =
      Staging<T, Shape, ceil_div(RegisterEighLayout<T, Shape>::size, Shape::rows) - Part::leading>;
  using StageOfB = Staging<T, Shape, ceil_div(pencil_spare_columns* Part::leading, Shape::rows)>;
  static constexpr int registers = Shape::registers;
  static constexpr bool one_warp = Shape::threads == warp_size;

  detail::EighProblem<T> problem;

  bool fits() const { return problem.a.rows <= Shape::rows; }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    if (problem.is_generalized()) launch.shared_bytes += StageOfB::bytes;
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const Place& place) const {
    const Crew<G> crew(group, Shape::lanes);
    const auto n = static_cast<int>(problem.a.rows);
    const Stage stage(group.rank(), place, problem.a.batch);
    const StageOfB stage_of_b(group.rank(),
                              {place.block, place.blocks, place.shared + Stage::bytes, nullptr},
                              problem.a.batch);
    RegisterReduction<G, T, Shape> reduction(crew, stage.tile(), n);

    const int skip = Shape::rows - n;
    fetch_lower_twice<Home::shared>(group, stage.part_of(problem.a), stage.tiles(skip, skip));
    if (problem.is_generalized())
      fetch_lower_twice<Home::shared>(group, stage.part_of(problem.b), stage_of_b.tiles());
    group.sync();  // Every thread's entries have arrived before others read them.
    const Tile<T> v = solve_hermitian(crew, reduction, {stage_of_b.tile(), n, n, Part::leading},
                                      problem, stage.matrix(), stage.in_batch());
    group.sync();  // The vectors are final before other threads read them.
    if (group.warp().all(v.columns > 0)) {
      store(group, stage.tiles(skip, 0), stage.part_of(problem.eigenvectors));
    } else if (stage.in_batch()) {
      store_by_rows(crew, v, problem.eigenvectors, stage.matrix());
    }
  }
};

}  // namespace covey::kernels
