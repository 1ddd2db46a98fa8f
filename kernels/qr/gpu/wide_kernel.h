// QR of a wide matrix in the register tier. The size class fixes only the rows. The first panel of
// columns makes the reflectors, and the others stream through the same fragments to meet them.
//
// The L2 cache fills 64 bytes at a time. Where two panels share such a piece of a row, they should
// move at the same time. Otherwise the cache drops the piece in between, and reads it again for
// each partial store. So the subgroups of a warp can take one matrix's panels abreast, in place of
// a matrix each.
#pragma once

#include <cstdint>

#include "kernels/qr/gpu/driver.h"
#include "kernels/qr/gpu/register_driver.h"
#include "kernels/runtime/cuda/staging.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/tuning/hopper/oblong_qr.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

/// Whether a matrix would leave too much of a square size class empty.
template <class T>
bool is_wide_for_square(const View<T>& a) {
  return 5 * a.columns >= 7 * a.rows;
}

template <class T, class Class>
struct WideQr {
  static_assert(Class::rows <= Class::columns && Class::lanes <= warp_size);
  using R = Real<T>;
  using Frag = Fragment<T, Class>;

  struct Scratch {
    ClassTile<T, Class> tile;
    T tau[Class::columns];
  };
  /// A later panel's room. The padding starts the next one in the next banks.
  static constexpr int panel_entries =
      Class::columns * Frag::leading + Class::column_lanes * Frag::leading % (128 / sizeof(T));
  using Stage = Staging<T, Class, Scratch>;
  static constexpr int registers = Class::registers;
  static constexpr bool one_warp = true;

  detail::QrProblem<T> problem;
  /// The matrix sits as far down the diagonal as it can, without costing another panel.
  int skip = static_cast<int>(
      min(Class::rows - problem.a.rows,
          round_up<std::int64_t>(problem.a.columns, Class::columns) - problem.a.columns));
  int head = Class::columns - skip;  ///< The columns in the first panel.
  int abreast = hopper::panels_abreast<T>(
      static_cast<int>(ceil_div<std::int64_t>(problem.a.columns - head, Class::columns)),
      Class::columns, splits_fills() ? Class::matrices : 1);

  bool splits_fills() const {
    constexpr std::int64_t fill = hopper::filled_bytes / sizeof(T);
    return runs_along_rows(problem.r) && (problem.r.row_stride % fill != 0 || head % fill != 0);
  }

  bool fits() const {
    const View<const T>& a = problem.a;
    return problem.pivots.rows == 0 && a.rows <= Class::rows && a.columns > Class::rows &&
           is_wide_for_square(a);
  }

  /// The panels' entries. Padding costs as much as the matrix does.
  int work() const {
    return Class::rows * round_up(static_cast<int>(problem.a.columns), Class::columns);
  }

  Launch launch() const {
    Launch launch = Stage::launch(problem.a.batch);
    launch.shared_bytes += sizeof(T) * panel_entries * Class::matrices;
    return launch;
  }

  template <Group G>
  COVEY_DEVICE void operator()(G group, const BlockContext& context) const {
    Arena shared(context.shared);
    const Stage stage(shared, group.thread_rank(), context, problem.a.batch);
    const Steps steps{skip, skip + static_cast<int>(problem.a.rows)};
    T* const tau = stage.scratch().tau;

    Frag a(group.thread_rank());
    stage.pad(group, columns_of(problem.a, 0, head));
    stage.load(group, columns_of(problem.a, 0, head), steps.begin);
    a.load(stage.tile());
    Verdict<> verdict;
    verdict.flag(true, householder_qr(group, a, steps, stage.tile(), tau));
    group.sync();  // The last pivot column has been read before the factors overwrite it.
    a.store(stage.tile());
    group.sync();  // The factors and tau are whole before other threads read them.
    stage.template for_each_vector_entry<Class::columns>(
        group, problem.tau, tau + steps.begin, [](T& global, const T& local) { global = local; });

    T* const panels = shared.take<T>(panel_entries * Class::matrices);
    COVEY_UNROLL_BY(1)
    for (int done = 0; done < stage.part_of(problem.a).batch; done += matrices_per_turn())
      verdict.flag(true, take_turn(group, stage, panels, done));

    if (problem.q.columns > 0) {
      form_q(group, stage.tile(), tau, steps, problem.positive_diagonal, a);
      group.sync();  // R and the reflectors have been read before Q overwrites them.
      a.store(stage.tile());
      group.sync();  // Q is whole before other threads read it.
      store(group, stage.tiles(skip, skip), stage.part_of(problem.q));
    }

    group.sync();  // The results are stored before NaN overwrites those of a flagged matrix.
    if (stage.in_batch())
      report(Subgroup<G>(group, Class::lanes), problem, stage.matrix(), verdict.status());
  }

 private:
  /// Where a turn may have one matrix or many, the copies choose their inner loop at run time.
  using TurnTiles = Tiles<T, (Class::matrices < 8 ? Class::matrices : any_number)>;

  COVEY_DEVICE int matrices_per_turn() const { return Class::matrices >> log2_of(abreast); }

  /// Stores all of R for a turn's matrices, which follow the block's first `done`. Returns what
  /// their later columns say of this thread's own matrix.
  template <Group G>
  COVEY_DEVICE Status take_turn(G group, const Stage& stage, T* panels, int done) const {
    const int count =
        min(matrices_per_turn(), static_cast<int>(stage.part_of(problem.a).batch) - done);
    const View<const T> a = stage.part_of(problem.a).slice(done, count);
    const View<T> r = stage.part_of(problem.r).slice(done, count);
    const int stride = stage.tiles().stride;
    const TurnTiles heads{stage.tiles(skip, skip).data + done * stride, Frag::leading, stride};
    const TurnTiles later{panels + skip, Frag::leading, abreast * panel_entries};
    const int subgroup = group.thread_rank() / Class::lanes;
    const int which = subgroup >> log2_of(abreast);
    const auto& factors =
        *reinterpret_cast<const Scratch*>(stage.tiles().data + (done + which) * stride);

    store_r(group, heads, columns_of(r, 0, head), problem);
    Evidence<R> evidence;
    COVEY_UNROLL_BY(1)
    for (int first = head; first < a.columns; first += abreast * Class::columns) {
      const View<const T> given = columns_of(a, first, abreast * Class::columns);
      group.sync();  // The last panels have been stored before these overwrite them.
      fetch<Space::shared>(group, given, later);
      group.sync();  // The panels have arrived before the fragments are read.
      reflect(group, factors, panels + which * later.stride,
              which < count ? static_cast<int>(given.columns) : 0, evidence);
      group.sync();  // The panels are final before other threads read them.
      store(group, later, columns_of(r, first, given.columns));
    }

    const int width = abreast * Class::lanes;
    const Status status = evidence.status(group, width);
    const int place = subgroup - done;
    const Status own = group.warp().broadcast(warp_size, status, (place * width) & (warp_size - 1));
    return 0 <= place && place < count ? own : Status::ok;
  }

  /// Takes the first `count` columns of a matrix's `panels` to those of R. They are dealt out
  /// cyclically to the teams of all the subgroups abreast.
  template <Group G>
  COVEY_DEVICE void reflect(G group, const Scratch& factors, T* panels, int count,
                            Evidence<R>& evidence) const {
    const Steps steps{skip, skip + static_cast<int>(problem.a.rows)};
    const int teams = abreast * Class::column_lanes;
    const int team = (group.thread_rank() / Class::row_lanes) & (teams - 1);
    Frag c(group.thread_rank());
    const auto column = [&](int slot) { return c.column_in(panels, slot * teams + team); };
    c.for_each_column(0, [&](int slot) { c[slot] = c.read(column(slot)); });
    if (problem.a.rows < Class::rows || count < abreast * Class::columns)
      c.update([&](T entry, int i, int j) {
        const bool is_given = j / Class::column_lanes * teams + team < count;
        return steps.begin <= i && i < steps.end && is_given ? entry : T{0};
      });

    Scaling<R> scalings[Frag::column_slots];
    evidence.largest_input = max(evidence.largest_input, scale_columns(group, c, scalings));
    const auto rest_of = [&](int k) { return HeadAndGain<T>{1, -conj(factors.tau[k])}; };
    apply_q_adjoint(group, factors.tile, rest_of, steps, c);
    if (problem.positive_diagonal)
      c.update(
          [&](T entry, int i, int) { return entry * sign_of(c.column_in(factors.tile, i)[i]); });
    evidence.largest_output = max(evidence.largest_output, unscale_columns(c, scalings));
    c.for_each_column(0, [&](int slot) { c.write(c[slot], column(slot)); });
  }
};

}  // namespace covey::kernels
