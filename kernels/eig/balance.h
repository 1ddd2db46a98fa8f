// Balancing, as in LAPACK's gebal: H becomes D^-1 P^T H P D, and Z becomes P D.
//
// The permutation P moves aside the eigenvalues that can be read off, so a triangular matrix needs
// no iteration. The powers of two in D even out each row of the rest with its column, so that the
// units of the unknowns do not matter.
//
// Unlike gebal, P also moves the large rows before the small ones. The QR iteration keeps the small
// eigenvalues of a graded matrix, and the small entries of its vectors, only in that order.
#pragma once

#include "kernels/eig/arithmetic.h"
#include "kernels/eig/worker.h"

namespace covey::kernels {

/// Balancing starts with the largest entry near 2^this. That leaves room for sums above, and most
/// of the range for small entries below.
template <class R>
inline constexpr int balancing_exponent = Format<R>::bias - 20;

template <class Worker>
class Balancer {
  using T = typename Worker::Scalar;
  using R = Real<T>;
  using Index = typename Worker::Index;
  using Mask = typename Worker::Mask;

  /// Within this, D times a vector of the back substitution is normal in all its digits.
  static constexpr int most_units = Format<R>::bias - Format<R>::digits - 3;

 public:
  COVEY_DEVICE explicit Balancer(Worker& worker)
      : w_(worker), n_(worker.n()), coupled_{0, n_ - 1} {}

  /// The caller has a barrier before, and needs none after.
  COVEY_DEVICE void run() {
    w_.for_columns(0, n_, [&](int k) { w_.units.set(k, 0); });
    while (isolate_one()) continue;
    w_.sync();  // The units are cleared before other threads read them.
    // Stopping early does no harm but to accuracy, and only long chains come near the limit.
    for (int pass = 0; pass < 4 * n_ + 32; ++pass) {
      bool has_changed = false;
      w_.in_order(0, n_, [&](int k) { has_changed = even_out(k) || has_changed; });
      if (!has_changed) break;
    }
    w_.sync();  // The sizes are written before other threads compare them.
    put_large_rows_first();
  }

 private:
  /// Looks for a row or a column that has only its diagonal entry in the coupled part, and moves
  /// it out. Returns whether any matrix had one.
  COVEY_DEVICE bool isolate_one() {
    const int begin = w_.least(coupled_.first);
    const int end = w_.greatest(coupled_.last) + 1;
    Index row = -1;
    Index column = -1;
    w_.for_columns(begin, end, [&](int k) {
      Mask row_is_bare = coupled_.holds(k) && coupled_.first < coupled_.last;
      Mask column_is_bare = row_is_bare;
      w_.in_order(begin, end, [&](int j) {
        if (j == k) return;
        row_is_bare = row_is_bare && (!coupled_.holds(j) || is_zero(w_.h.get(k, j)));
        column_is_bare = column_is_bare && (!coupled_.holds(j) || is_zero(w_.h.get(j, k)));
      });
      row = select(row_is_bare, Index(k), row);
      column = select(column_is_bare, Index(k), column);
    });
    row = w_.max_of_columns(row);
    column = w_.max_of_columns(column);
    const Mask has_row = row >= 0;
    const Mask has_column = !has_row && column >= 0;
    if (!w_.any_in_lockstep(has_row || has_column)) return false;
    // A row goes to the bottom, and a column to the left.
    permute(select(has_row, row, coupled_.first), select(has_row, coupled_.last, column));
    coupled_.last = select(has_row, coupled_.last - 1, coupled_.last);
    coupled_.first = select(has_column, coupled_.first + 1, coupled_.first);
    return true;
  }

  /// Exchanges two rows and the same two columns, if `low` is less than `high`.
  COVEY_DEVICE void permute(Index low, Index high) {
    const auto for_each_pair = [&](auto visit) {
      w_.at(low, 0, n_, [&](int i, Mask is_low) {
        w_.at(high, i + 1, n_, [&](int j, Mask is_high) {
          if (w_.any(is_low && is_high)) visit(i, j, is_low && is_high);
        });
      });
    };
    w_.sync();  // The search has read the entries before they move.
    for_each_pair([&](int i, int j, Mask moves) {
      w_.for_columns(0, n_, [&](int k) { exchange_entries(moves, w_.h, i, k, j, k); });
    });
    w_.sync();  // The rows have moved before the columns do.
    for_each_pair([&](int i, int j, Mask moves) {
      w_.for_rows(0, n_, [&](auto row) {
        exchange_entries(moves, w_.h, row, i, row, j);
        if (w_.has_vectors()) exchange_entries(moves, w_.z, row, i, row, j);
      });
    });
    w_.sync();  // The columns have moved before the next search.
  }

  template <class Matrix, class Row>
  COVEY_DEVICE static void exchange_entries(Mask moves, Matrix& a, Row i, int j, Row k, int l) {
    const T one = a.get(i, j);
    const T other = a.get(k, l);
    a.set(i, j, select(moves, other, one));
    a.set(k, l, select(moves, one, other));
  }

  struct Norms {
    R column = 0;
    R row = 0;
  };

  /// The 1-norms of column k and of row k, over the places j where `counts(j)`.
  template <class Counts>
  COVEY_DEVICE Norms norms_of(int k, Counts counts) const {
    Norms own;
    w_.for_columns(0, n_, [&](int j) {
      own.column += select(counts(j), abs1(w_.h.get(j, k)), R{0});
      own.row += select(counts(j), abs1(w_.h.get(k, j)), R{0});
    });
    return {w_.sum_of_columns(own.column), w_.sum_of_columns(own.row)};
  }

  /// Scales column k up and row k down, or the reverse, where that makes them smaller by 5%.
  /// Returns whether any matrix has changed.
  COVEY_DEVICE bool even_out(int k) {
    // The norms include the diagonal, as LAPACK's have since version 3.5. Without it, a nearly
    // triangular matrix would be scaled so far that its eigenvectors lose their accuracy.
    const Norms inner = norms_of(k, [&](int j) { return coupled_.holds(j); });
    w_.once([&] { w_.sizes.set(k, inner.column + inner.row); });
    const R lesser = min(inner.column, inner.row);
    Mask pays = coupled_.holds(k) && lesser >= Format<R>::least_normal &&
                max(inner.column, inner.row) > lesser * 2;
    if (!w_.any_in_lockstep(pays)) return false;

    const R ideal = root_or_zero(inner.row * 2).value * root_or_zero(inner.column).inverse;
    const Index before = w_.units.get(k);
    const Index after =
        clamp(before + exponent_of(magnitude_of(ideal)), Index(-most_units), Index(+most_units));
    const auto shift = clamp_exponent<R>(after - before);
    const R up = power_of_two<R>(shift);
    const R down = power_of_two<R>(-shift);
    // The entries outside the coupled part are scaled too, and must not overflow.
    const Norms whole = norms_of(k, [](int) { return Mask(true); });
    pays = pays && inner.column * up + inner.row * down < (inner.column + inner.row) * R(0.95) &&
           max(whole.column * up, whole.row * down) < Format<R>::greatest / 1024;
    if (!w_.any_in_lockstep(pays)) return false;

    w_.sync();  // Every thread has read the unit before it changes.
    w_.once([&] { w_.units.set(k, select(pays, before + shift, before)); });
    scale(k, select(pays, up, R{1}), select(pays, down, R{1}));
    w_.sync();  // The row and the column are scaled before other threads read them.
    return true;
  }

  COVEY_DEVICE void scale(int k, R of_column, R of_row) {
    w_.for_columns(0, n_, [&](int j) {
      if (w_.has_vectors()) w_.z.set(j, k, w_.z.get(j, k) * of_column);
      if (j == k) return;
      w_.h.set(j, k, w_.h.get(j, k) * of_column);
      w_.h.set(k, j, w_.h.get(k, j) * of_row);
    });
  }

  /// A selection sort by the `sizes`, which leaves rows within a factor of 4 as they are.
  COVEY_DEVICE void put_large_rows_first() {
    w_.in_order(0, n_ - 1, [&](int k) {
      const R own = w_.sizes.get(k);
      const auto size_of = [&](int j) { return select(coupled_.holds(j), w_.sizes.get(j), R{0}); };
      // A row stays with one thread, which can then change its size with no barrier.
      const auto for_later = [&](auto visit) {
        w_.for_columns(0, n_, [&](int j) {
          if (j > k) visit(j);
        });
      };
      R largest = 0;
      for_later([&](int j) { largest = max(largest, size_of(j)); });
      largest = w_.max_of_columns(largest);
      const Mask moves = coupled_.holds(k) && largest > own * 4;
      if (!w_.any_in_lockstep(moves)) return;
      Index from = 0;
      for_later([&](int j) { from = select(moves && size_of(j) == largest, Index(j), from); });
      from = w_.max_of_columns(from);
      for_later([&](int j) { w_.sizes.set(j, select(from == j, own, w_.sizes.get(j))); });
      permute(k, from);
    });
  }

  Worker& w_;
  int n_;
  Window<Index> coupled_;  ///< Outside it, H is upper triangular.
};

}  // namespace covey::kernels
