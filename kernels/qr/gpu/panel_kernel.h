// QR in the register tier, a panel of columns at a time. This is the left-looking form of LAPACK's
// geqrf: a panel meets all the earlier reflectors, and then makes its own. It serves matrices that
// are too large for a block's registers. Smaller ones gain too, since more of them run at once, and
// most steps need no barrier.
//
// The reflectors are read back from an output, so there is no workspace.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/stored_reflectors.h"
#include "kernels/qr/gpu/driver.h"
#include "kernels/qr/gpu/register_driver.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/tuning/hopper/panel_qr.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

template <class T, class Class>
struct PanelQr {
  static_assert(Class::rows % Class::columns == 0);
  using R = Real<T>;
  using Frag = Fragment<T, Class>;

  struct Scratch {
    ClassTile<T, Class> tile;
    T tau[Class::rows];
    T signs[Class::rows];  ///< For the rows of R, and the columns of Q.
  };
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = Class::threads == warp_size;

  detail::QrProblem<T> problem;
  /// The output that holds the reflectors meanwhile.
  View<T> factors = problem.q.columns > 0 ? problem.q : problem.r;
  int skip = skip_for(static_cast<int>(problem.a.rows),
                      static_cast<int>(max(problem.a.columns, problem.q.columns)));
  int reflectors = static_cast<int>(min(problem.a.rows, problem.a.columns));

  /// The matrix sits as far down the diagonal as it can, or else so that its last panel is full.
  /// That panel meets the most reflectors, and padding costs as much as columns do.
  static int skip_for(int rows, int columns) {
    const int most = Class::rows - rows;
    const int flush = most - (most + columns) % Class::columns;
    const auto work = [&](int skipped) {
      return hopper::panel_work<T>(Class::rows, Class::columns, skipped, rows, columns);
    };
    return 0 <= flush && flush < most && work(flush) < work(most) ? flush : most;
  }

  /// R alone of a tall matrix is too short to hold the reflectors.
  bool fits() const {
    return problem.pivots.rows == 0 && problem.a.rows <= Class::rows &&
           factors.rows == problem.a.rows;
  }

  int work() const {
    return hopper::panel_work<T>(Class::rows, Class::columns, skip,
                                 static_cast<int>(problem.a.rows),
                                 static_cast<int>(problem.a.columns));
  }

  Launch launch() const { return Stage::launch(problem.a.batch); }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    if (skip + problem.a.rows < Class::rows) stage.pad(group, problem.a);
    Evidence<R> evidence;
    COVEY_UNROLL_BY(1)
    for (int left = panel_of(0); left < skip + problem.a.columns; left += Class::columns)
      factor_panel(group, stage, left, evidence);
    stage.template for_each_vector_entry<Class::rows>(
        group, problem.tau, stage.scratch().tau + skip,
        [](T& global, const T& local) { global = local; });
    if (!problem.keeps_reflectors) finish_r(group, stage);
    // Going backwards, a panel of Q overwrites only reflectors that the others do not need.
    COVEY_UNROLL_BY(1)
    for (int left = panel_of(static_cast<int>(problem.q.columns) - 1);
         problem.q.columns > 0 && left >= panel_of(0); left -= Class::columns)
      form_panel_of_q(group, stage, left);

    const Status status = evidence.status(group, Class::lanes);
    group.sync();  // The results are stored before NaN overwrites those of a flagged matrix.
    if (stage.in_batch()) report(Subgroup<G>(group, Class::lanes), problem, stage.matrix(), status);
  }

 private:
  /// A panel is named by its `left` column, as the size class numbers them.
  COVEY_DEVICE int panel_of(int column) const {
    return (skip + column) / Class::columns * Class::columns;
  }

  /// Only the first panel has padding on its left.
  COVEY_DEVICE int padding_of(int left) const { return max(skip - left, 0); }

  template <class U>
  COVEY_DEVICE View<U> panel_in(const Stage& stage, const View<U>& view, int left) const {
    return columns_of(stage.part_of(view), max(left - skip, 0), Class::columns - padding_of(left));
  }

  /// Applies the first `count` reflectors.
  template <bool Adjoint, Group G>
  COVEY_DEVICE void reflect(G group, const Stage& stage, int count, Frag& c) const {
    const StoredReflectors<T> stored{columns_of(stage.part_of(factors), 0, min(count, reflectors)),
                                     stage.scratch().tau + skip, skip};
    apply_stored_reflectors<Adjoint>(group, stored, stage.tiles(), stage.tile(), c);
    group.sync();  // The fragments and the reflectors have been read before the tile is written.
  }

  template <Group G>
  COVEY_DEVICE void factor_panel(G group, const Stage& stage, int left,
                                 Evidence<R>& evidence) const {
    const View<const T> given = panel_in(stage, problem.a, left);
    const int begin = padding_of(left);
    const int end = begin + static_cast<int>(given.columns);
    const auto tiles = stage.tiles(skip, begin);
    Frag c(group.thread_rank());
    fetch<Space::shared>(group, given, tiles);
    group.sync();  // The panel has arrived before the fragments are read.
    c.load(stage.tile());
    // Padding above the matrix or beside it may hold earlier reflectors, or nothing.
    if (skip > 0 || end < Class::columns)
      c.update(
          [&](T entry, int i, int j) { return i >= skip && begin <= j && j < end ? entry : T{0}; });

    Scaling<R> scalings[Frag::column_slots];
    evidence.largest_input = max(evidence.largest_input, scale_columns(group, c, scalings));
    reflect</*Adjoint=*/true>(group, stage, left - skip, c);
    const Steps steps{begin, min(end, skip + reflectors - left)};
    evidence.largest_output =
        max(evidence.largest_output, finish_panel(group, stage, left, steps, scalings, c));

    group.sync();  // The last pivot column has been read before the factors overwrite it.
    c.store(stage.tile());
    group.sync();  // The panel is final before other threads read it.
    store(group, tiles, panel_in(stage, problem.r, left));
    if (problem.q.columns > 0 && steps.begin < steps.end)
      store(group, tiles, panel_in(stage, problem.q, left));
    group.sync();  // The panel is stored before its tile is reused, or its reflectors read back.
  }

  /// Makes the panel's own reflectors, if it meets the diagonal, and scales R back. Returns the
  /// magnitude of this thread's largest entry of R.
  template <Group G>
  COVEY_DEVICE Magnitude finish_panel(G group, const Stage& stage, int left, Steps steps,
                                      const Scaling<R>* scalings, Frag& c) const {
    Magnitude largest = 0;
    unrolled<Class::rows / Class::columns>(0, [&](int panel) {
      const int above = panel * Class::columns;
      if (left != above) return;
      largest = triangularise(group, c, steps, stage.tile(), stage.scratch().tau + above, scalings,
                              /*r_alone=*/false, above);
    });
    return left < Class::rows ? largest : unscale_columns(c, scalings);
  }

  /// Puts zeros in place of the reflectors, and gives the rows their signs.
  template <Group G>
  COVEY_DEVICE void finish_r(G group, const Stage& stage) const {
    for (int k = group.thread_rank() % Class::lanes; k < problem.a.rows; k += Class::lanes) {
      const bool may_turn = problem.positive_diagonal && k < reflectors && stage.in_batch();
      stage.scratch().signs[k] = may_turn ? sign_of(problem.r(stage.matrix(), k, k)) : 1;
    }
    group.sync();  // The signs are whole, and the diagonal read, before R is overwritten.
    auto signs = stage.tiles();
    signs.data += stage.scratch().signs - stage.tile();
    signs.leading = 0;
    for_each_entry(group, stage.part_of(problem.r), signs,
                   [&](T& entry, const T& sign, int i, int j) {
                     if (i > j) {
                       entry = 0;
                     } else if (real(sign) < 0) {
                       entry = -entry;
                     }
                   });
  }

  template <Group G>
  COVEY_DEVICE void form_panel_of_q(G group, const Stage& stage, int left) const {
    Frag q(group.thread_rank());
    q.assign([&](int i, int j) {
      const int k = left + j - skip;
      return i == left + j && 0 <= k && k < problem.a.rows ? stage.scratch().signs[k] : T{0};
    });
    // Later reflectors would meet only zeros in these columns.
    reflect</*Adjoint=*/false>(group, stage, left + Class::columns - skip, q);
    q.store(stage.tile());
    group.sync();  // The panel is final before other threads read it.
    store(group, stage.tiles(skip, padding_of(left)), panel_in(stage, problem.q, left));
  }
};

}  // namespace covey::kernels
