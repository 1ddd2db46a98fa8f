// Right-hand sides in the register tier, a panel at a time. The lanes that held the matrix each
// take a few of a panel's columns.
#pragma once

#include "kernels/runtime/cuda/staging.h"
#include "kernels/solve/gpu/share.h"
#include "kernels/solve/gpu/triangular_solve_of_fragment.h"

namespace covey::kernels {

/// `PerRow` is what a kernel keeps for each row of the matrix, only where there are panels.
template <class T, class Class, class PerRow>
struct RegisterPanels {
  /// Two columns in each lane share the loads of the factors. More would take shared memory that
  /// other blocks need. A lone thread has few rows, and the largest tile leaves room for one only.
  static constexpr int slots = [] {
    if (Class::lanes == 1) return Class::columns <= 4 ? Class::columns : Class::columns / 2;
    return sizeof(T) * Class::rows * Class::columns > (128 << 10) ? 1 : 2;
  }();
  static constexpr int width = slots * Class::column_lanes;
  using PanelClass =
      SizeClass<Class::rows, width, Class::row_lanes, Class::column_lanes, Class::registers>;
  using Frag = Fragment<T, PanelClass>;

  struct Scratch {
    ClassTile<T, PanelClass> tile;
    PerRow rows[Class::rows];
  };
  using Stage = Staging<T, PanelClass, Scratch>;

  /// The launch of a kernel whose own memory is a `MatrixStage`.
  template <class MatrixStage>
  static Launch launch(const SharedOutProblem<T>& problem, bool has_panels) {
    Launch both = MatrixStage::launch(problem.a.batch);
    if (has_panels) both.shared_bytes += Stage::bytes;
    return both;
  }

  /// `solve(fragment)` overwrites scaled right-hand sides with their solutions.
  template <Group G, class Solve>
  COVEY_DEVICE static void solve_all(G block, const SharedOutProblem<T>& problem, int part,
                                     const Stage& stage, int first_row, const Units<T>& units,
                                     Findings& findings, Solve solve) {
    const Subgroup team(block.warp(), Class::row_lanes);
    const auto solve_panel = [&](std::int64_t first, int count) {
      Frag x(block.thread_rank());
      const auto entries_of = [&](int c) {
        return [&x, c, first_row, count](auto visit) {
          x.for_each_row(0, [&](int r) {
            if (x.row(r) >= first_row && x.column(c) < count) visit(x.row(r), x[c].row[r]);
          });
        };
      };
      RightHandSide<T> columns[slots];
      x.load(stage.tile());
      x.for_each_column(0, [&](int c) {
        const int unit = min(first_row + static_cast<int>(first) + x.column(c), Class::rows - 1);
        columns[c] = problem.inverts ? RightHandSide<T>::set_to_unit(unit, units, entries_of(c))
                                     : RightHandSide<T>::scale(team, units, entries_of(c));
      });
      solve(x);
      x.for_each_column(
          0, [&](int c) { columns[c].unscale(team, units, first_row, findings, entries_of(c)); });
      x.store(stage.tile());
    };
    for_each_panel<Space::shared>(block, problem, part, stage, stage.tiles(first_row), width,
                                  solve_panel);
  }
};

}  // namespace covey::kernels
