// Householder QR with its reflectors or Q, for a matrix too tall to hold. This is LAPACK's geqr2,
// geqp3 and ung2r, worked in the output itself, so no memory grows with the rows.
//
// Each step is one *sweep* down the rows, a panel at a time. It applies one reflector, and sums the
// products that the next will need. A block sweeps one *slab* of the rows, which may be all.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/primitives/gpu/column_scaling.h"
#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/qr/gpu/pivoting.h"
#include "kernels/runtime/cuda/transfer.h"
#include "lib/operations/qr.h"

namespace covey::kernels {

struct SweepShape {
  int columns;
  int panel_rows;  ///< A power of two, up to the block's threads.
  int leading;
  int slab_rows;
  int slabs;
};

/// What lasts from one sweep of a matrix to the next.
template <class T>
struct SweepRecord {
  struct Column {
    T tau;
    Real<T> sign;  ///< For `positive_diagonal`.
    Magnitude peak;
    Magnitude peak_of_r;
    std::int32_t source;
  };

  COVEY_HOST_DEVICE SweepRecord(Arena& arena, const SweepShape& shape)
      : sums(arena.take<T>(2 * shape.columns * shape.slabs)),
        heads(arena.take<T>(2 * shape.columns)),
        columns(arena.take<Column>(shape.columns * shape.slabs)),
        peaks(arena.take<Magnitude>(shape.columns * shape.slabs)) {}

  // A sweep reads one half of these two, and writes the other.
  T* sums;   ///< For each column and slab.
  T* heads;  ///< The row of the next reflector's head.
  /// Every slab works these out for itself, and has its own copy.
  Column* columns;
  Magnitude* peaks;  ///< For each column and slab.
};

template <class T>
struct SweepScratch {
  COVEY_HOST_DEVICE SweepScratch(Arena& arena, const SweepShape& shape)
      : panel(take_tile<T>(arena, shape.panel_rows, shape.columns, shape.leading)),
        totals(arena.take<T>(shape.columns)),
        weights(arena.take<T>(shape.columns)),
        sums(arena.take<T>(shape.columns)),
        errors(arena.take<T>(shape.columns)),
        peaks(arena.take<Magnitude>(shape.columns)),
        record(arena.take<std::byte>(shape.slabs == 1 ? bytes_for<SweepRecord<T>>(shape) : 0,
                                     alignof(T))) {}

  Tile<T> panel;
  T* totals;  ///< The last sweep's sums, over all slabs.
  T* weights;
  // This sweep's so far. They are copied to the record, which may be slow to read.
  T* sums;
  T* errors;  ///< As in Kahan's summation.
  Magnitude* peaks;
  std::byte* record;
};

/// One block's work on one sweep. Thread j looks after column j between sweeps.
template <Group G, class T>
class Sweep {
  using R = Real<T>;

 public:
  COVEY_DEVICE Sweep(G group, const detail::QrProblem<T>& problem, const SweepShape& shape,
                     const SweepScratch<T>& scratch, const SweepRecord<T>& record,
                     const BlockContext& context, int number)
      : group_(group),
        problem_(problem),
        shape_(shape),
        scratch_(scratch),
        record_(record),
        matrix_(context.block),
        slab_(context.part),
        half_(number & 1),
        n_(shape.columns),
        j_(group.thread_rank()),
        columns_(record.columns + slab_ * n_),
        work_((problem.keeps_reflectors ? problem.r : problem.q).slice(matrix_, 1)) {}

  COVEY_DEVICE void measure() const {
    if (j_ < n_) scratch_.peaks[j_] = 0;
    for_each_panel(problem_.a.slice(matrix_, 1), 0, 0, [&](Tile<T> x, int /*top*/) {
      for_each_column(group_, width(), x.rows, n_, [&](int j, RowRange range) {
        Magnitude peak = 0;
        range.for_each_row(0, [&](int i) { peak = max(peak, magnitude(x(i, j))); });
        peak = group_.warp().reduce(range.width, peak, Max{});
        if (range.leads())
          of_slab(record_.peaks, j) = scratch_.peaks[j] = max(scratch_.peaks[j], peak);
      });
    });
  }

  COVEY_DEVICE void scale() const {
    over_slabs(record_.peaks, 0, Max{}, [&](int j, Magnitude peak) {
      columns_[j] = {.tau = T{0}, .sign = 1, .peak = peak, .peak_of_r = 0, .source = j};
    });
    start_sums(T{0});
    sweep(problem_.a.slice(matrix_, 1), 0, 0, 0, 0, next_sums(0),
          [&](T x, int j, T, T) { return x * scaling(j).factor(); });
  }

  /// The last sweep has summed the columns' norms from row k down.
  COVEY_DEVICE void bring_pivot(int k) const {
    using Candidate = PivotCandidate<R>;
    total_sums(k);
    const Candidate own = k <= j_ && j_ < n_
                              ? Candidate::of(j_, real(scratch_.totals[j_]), scaling(j_))
                              : Candidate::zero(k);
    const Candidate best = reduce(group_, group_.size(), own, Max{});
    const int chosen = best.column;
    if (j_ == k) exchange(columns_[k], columns_[chosen]);
    if (j_ < k && slab_ == 0) exchange(problem_.r(matrix_, j_, k), problem_.r(matrix_, j_, chosen));
    start_sums(T{0});
    sweep(work_, k, k, k, chosen, {k, k}, [&](T x, int j, T of_k, T of_chosen) {
      if (j == k) return best.fraction == 0 ? T{0} : of_chosen;
      return j == chosen ? of_k : x;
    });
  }

  /// Makes reflector k and row k of R, and applies the reflector to the later rows.
  COVEY_DEVICE void reflect(int k) const {
    total_sums(k);
    const T* const heads = record_.heads + (1 - half_) * n_;
    const Reflector<T> h = reflector_for(heads[k], real(scratch_.totals[k]));
    const R sign = problem_.positive_diagonal ? sign_of(h.beta) : 1;
    if (k <= j_ && j_ < n_) {
      const T weight = h.sigma * add_product(scratch_.totals[j_], conj(h.head), heads[j_]);
      const T entry =
          (j_ == k ? T{h.beta} : add_product(heads[j_], h.head, weight)) * scaling(j_).inverse();
      scratch_.weights[j_] = weight;
      columns_[j_].peak_of_r = max(columns_[j_].peak_of_r, magnitude(entry));
      if (slab_ == 0) problem_.r(matrix_, k, j_) = entry * sign;
    }
    if (j_ < k && slab_ == 0 && !problem_.keeps_reflectors) problem_.r(matrix_, k, j_) = 0;
    if (j_ == k) {
      columns_[k].tau = h.tau;
      columns_[k].sign = sign;
    }
    start_sums(T{0});
    sweep(work_, k + 1, k, k, k, next_sums(k + 1), [&](T x, int j, T tail, T) {
      return j == k ? tail * h.tail_scale : add_product(x, tail, scratch_.weights[j]);
    });
  }

  /// Going backwards, applies reflector k to Q's later columns, and turns it into column k.
  COVEY_DEVICE void form_column(int k) const {
    total_sums(k + 1);
    const T tau = columns_[k].tau;
    const R sign = columns_[k].sign;
    T first_term = 0;
    if (k <= j_ && j_ < n_) {
      scratch_.weights[j_] = j_ == k ? -tau * sign : -tau * scratch_.totals[j_];
      if (slab_ == 0) {
        work_(0, k, j_) = scratch_.weights[j_] + T{j_ == k ? sign : 0};
        if (k > 0) first_term = conj(work_(0, k, k - 1)) * work_(0, k, j_);
      }
    }
    start_sums(first_term);
    sweep(work_, k + 1, max(k - 1, 0), k, k, {k > 0 ? k - 1 : n_, no_row},
          [&](T x, int j, T tail, T) {
            return j < k ? x : add_product(j == k ? T{0} : x, tail, scratch_.weights[j]);
          });
  }

  /// Follows the last sweep.
  COVEY_DEVICE void finish() const {
    const auto& own = columns_[min(j_, n_ - 1)];
    const Status status = Evidence<R>{own.peak, own.peak_of_r}.status(group_, group_.size());
    const bool is_ok = status == Status::ok;
    if (!is_ok)
      fill(group_, rows_of(work_, slab_ * shape_.slab_rows, shape_.slab_rows), not_a_number<T>());
    if (slab_ > 0) return;
    if (!is_ok && !problem_.keeps_reflectors)
      fill(group_, problem_.r.slice(matrix_, 1), not_a_number<T>());
    if (j_ < problem_.tau.rows) problem_.tau(matrix_, j_) = is_ok ? own.tau : not_a_number<T>();
    if (j_ < problem_.pivots.rows) problem_.pivots(matrix_, j_) = is_ok ? own.source : j_;
    if (j_ == 0) problem_.status(matrix_) = status;
  }

 private:
  static constexpr int no_row = -1;

  /// For each j from `column` on, a sweep sums conj(x(i, column)) x(i, j) over its rows i, or else
  /// |x(i, j)|^2. It leaves `head_row` out, and copies that to the record's `heads`.
  struct Sums {
    int column;
    int head_row;
    bool are_norms = false;
  };

  COVEY_DEVICE Sums next_sums(int k) const {
    return problem_.pivots.rows > 0 ? Sums{k, no_row, true} : Sums{k, k};
  }

  COVEY_DEVICE int width() const { return width_for_all(group_, n_); }
  COVEY_DEVICE Scaling<R> scaling(int j) const { return column_scaling<R>(columns_[j].peak); }
  COVEY_DEVICE T* sums(int half) const { return record_.sums + half * n_ * shape_.slabs; }

  template <class V>
  COVEY_DEVICE V& of_slab(V* values, int j) const {
    return values[j * shape_.slabs + slab_];
  }

  /// Calls `use(j, the slabs' values combined)` in one thread, for each column from `first` on.
  template <class V, class Combine, class Use>
  COVEY_DEVICE void over_slabs(const V* values, int first, Combine combine, Use use) const {
    for_each_column(group_, shape_.slabs > 1 ? warp_size : 1, shape_.slabs, n_ - first,
                    [&](int after, RowRange range) {
                      V own{};
                      range.for_each_row(0, [&](int slab) {
                        own = combine(own, values[(first + after) * shape_.slabs + slab]);
                      });
                      own = group_.warp().reduce(range.width, own, combine);
                      if (range.leads()) use(first + after, own);
                    });
  }

  COVEY_DEVICE void total_sums(int first) const {
    over_slabs(sums(1 - half_), first, Plus{}, [&](int j, T total) { scratch_.totals[j] = total; });
    group_.sync();  // The totals are written before other threads read them.
  }

  COVEY_DEVICE void start_sums(T first_term) const {
    if (j_ >= n_) return;
    scratch_.sums[j_] = first_term;
    scratch_.errors[j_] = 0;
  }

  /// Calls `visit(panel, its first row)` down the slab, from row `top` and column `first` on.
  template <class Visit>
  COVEY_DEVICE void for_each_panel(View<const T> from, int top, int first, Visit visit) const {
    const int end = min((slab_ + 1) * shape_.slab_rows, static_cast<int>(from.rows));
    Tile<T> x = scratch_.panel;
    COVEY_UNROLL_BY(1)
    for (top = max(top, slab_ * shape_.slab_rows); top < end; top += shape_.panel_rows) {
      x.rows = min(shape_.panel_rows, end - top);
      fetch<Space::shared>(group_, columns_of(rows_of(from, top, x.rows), first, n_),
                           tiles_of(x.corner(0, first)));
      group_.sync();  // The panel has arrived, and the weights are written, before they are read.
      visit(x, top);
      group_.sync();  // The panel has been read before the next overwrites it.
    }
  }

  /// Sets each entry to `value(entry, column, the row's entry in column p, that in column q)`.
  template <class Value>
  COVEY_DEVICE void sweep(View<const T> from, int top, int first, int p, int q, Sums wanted,
                          Value value) const {
    const int shift = log2_of(shape_.panel_rows);
    for_each_panel(from, top, first, [&](Tile<T> x, int row) {
      const int i = group_.thread_rank() & (shape_.panel_rows - 1);
      const T of_p = x(min(i, x.rows - 1), p);
      const T of_q = x(min(i, x.rows - 1), q);
      group_.sync();  // Columns p and q have been read before other threads change them.
      for (int j = first + (group_.thread_rank() >> shift); j < n_ && i < x.rows;
           j += group_.size() >> shift)
        x(i, j) = value(x(i, j), j, of_p, of_q);
      group_.sync();  // The panel is final before other threads sum and store it.
      store(group_, tiles_of(x.corner(0, first)),
            columns_of(rows_of(work_, row, x.rows), first, n_));
      add_to_sums(x, wanted, row == wanted.head_row);
    });
  }

  COVEY_DEVICE void add_to_sums(Tile<T> x, Sums wanted, bool has_head) const {
    for_each_column(group_, width(), x.rows, n_ - wanted.column, [&](int after, RowRange range) {
      const int j = wanted.column + after;
      const T* const other = x.column(wanted.are_norms ? j : wanted.column);
      const T dot = dot_product(
          group_, range, has_head ? 1 : 0, [&](int i) { return conj(other[i]); }, x.column(j));
      if (!range.leads()) return;
      if (has_head) record_.heads[half_ * n_ + j] = x(0, j);
      T& sum = scratch_.sums[j];
      const T old = sum;
      const T small = dot + scratch_.errors[j];
      of_slab(sums(half_), j) = sum = old + small;
      scratch_.errors[j] = small - (sum - old);
    });
  }

  G group_;
  const detail::QrProblem<T>& problem_;
  const SweepShape& shape_;
  const SweepScratch<T>& scratch_;
  const SweepRecord<T>& record_;
  std::int64_t matrix_;
  int slab_;
  int half_;
  int n_;
  int j_;
  typename SweepRecord<T>::Column* columns_;
  View<T> work_;
};

}  // namespace covey::kernels
