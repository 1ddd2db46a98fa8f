// Matrices as the vector units work on them: columns of "chunks", each one vector, or two for the
// real and the imaginary parts. The algorithms are written once for both ways to fill a chunk:
//
//   Span == 1        across the batch: a chunk is one entry of as many matrices as there are lanes
//   Span == lanes    along a column: a chunk is that many rows of one matrix, padded with zeros
//
// A number that belongs to a matrix, such as a norm, is a vector either way. When packed along, all
// its lanes are equal.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/runtime/arena.h"
#include "kernels/runtime/cpu/lanes.h"
#include "kernels/runtime/cpu/scaling.h"
#include "kernels/tuning/zen.h"

namespace covey::kernels::cpu {

/// Covers the indices from `begin` to `end` in unrolled pieces of `Most`, and then of ever fewer,
/// by calls of `visit.operator()<count>(first)`.
template <int Most, class Visit>
void in_blocks(int begin, int end, const Visit& visit) {
  for (; begin + Most <= end; begin += Most) visit.template operator()<Most>(begin);
  if constexpr (Most > 1) in_blocks<Most / 2>(begin, end, visit);
}

/// Splits a long sum into runs, which keeps its rounding error from growing with its length.
/// `add(first, last, partial sums)` adds one run to the partial sums, which are then added to
/// `sums`. What that rounds off starts the next run, as in Kahan's summation, so an infinity may
/// end as NaN.
template <int Length = 32, int Count, class S, class Add>
void sum_in_runs(int begin, int end, S (&sums)[Count], const Add& add) {
  S run[Count]{};
  for (; begin < end; begin += Length) {
    add(begin, min(begin + Length, end), run);
    COVEY_UNROLLED
    for (int j = 0; j < Count; ++j) {
      const S sum = sums[j] + run[j];
      run[j] = run[j] - (sum - sums[j]);
      sums[j] = sum;
    }
  }
}

template <unsigned Distance>
struct Exchange {
  static constexpr unsigned get(unsigned lane, unsigned /*size*/) { return lane ^ Distance; }
};

/// Combines a chunk's rows, and leaves the same bits in every lane if the operation commutes.
template <int Span, class V, class Combine>
V over_rows(V chunk, Combine combine) {
  if constexpr (Span == 1) {
    return chunk;
  } else {
    using Arch = typename decltype(V::all)::arch_type;
    constexpr auto partners =
        xsimd::make_batch_constant<typename Bits<V>::Integer, Exchange<Span / 2>, Arch>();
    return over_rows<Span / 2>(combine(chunk, V(xsimd::swizzle(chunk.all, partners))), combine);
  }
}

template <int Span, class S>
S total(S chunk) {
  if constexpr (is_complex<S>) {
    return {total<Span>(chunk.re), total<Span>(chunk.im)};
  } else {
    return over_rows<Span>(chunk, [](S a, S b) { return a + b; });
  }
}

template <int Span, class V>
V greatest(V chunk) {
  return over_rows<Span>(chunk, [](V a, V b) { return max(a, b); });
}

/// One of a chunk's lanes, in all of them.
template <class S>
S lane_of(S chunk, int lane) {
  if constexpr (is_complex<S>) {
    return {lane_of(chunk.re, lane), lane_of(chunk.im, lane)};
  } else {
    return xsimd::swizzle(chunk.all, decltype(Bits<S>::of(chunk.all))(lane));
  }
}

/// Exchanges the lanes of a square of chunks with their places.
template <class S, int Span>
void transpose(S (&square)[Span]) {
  const auto transpose_part = [&](const auto& part_of) {
    decltype(Real<S>::all) rows[Span];
    for (int i = 0; i < Span; ++i) rows[i] = part_of(square[i]).all;
    xsimd::transpose(rows, rows + Span);
    for (int i = 0; i < Span; ++i) part_of(square[i]) = rows[i];
  };
  if constexpr (is_complex<S>) {
    transpose_part([](S& x) -> auto& { return x.re; });
    transpose_part([](S& x) -> auto& { return x.im; });
  } else {
    transpose_part([](S& x) -> auto& { return x; });
  }
}

template <class S, int Span>
struct Column {
  using V = Real<S>;
  using Entry = typename V::Entry;

  /// The chunk that holds row i, and the number of chunks that hold so many rows.
  static int chunk_of(int i) { return static_cast<int>(static_cast<unsigned>(i) / Span); }
  static int chunks_for(int rows) { return chunk_of(rows + Span - 1); }

  /// The number of each row in chunk c.
  static V rows_of(int c) {
    if constexpr (Span == 1) {
      return c;
    } else {
      static constexpr Entry numbers[]{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      return V(decltype(V::all)::load_unaligned(numbers)) + c * Span;
    }
  }

  S& operator[](int c) const { return chunks[c]; }

  S get(int i) const {
    if constexpr (Span == 1) {
      return chunks[i];
    } else if constexpr (is_complex<S>) {
      return {entry(i)[0], entry(i)[Span]};
    } else {
      return entry(i)[0];
    }
  }

  void set(int i, S x) const {
    if constexpr (Span == 1) {
      chunks[i] = x;
    } else {
      // A whole chunk, since a load waits long for a narrower store.
      chunks[chunk_of(i)] = select(rows_of(chunk_of(i)) == i, x, chunks[chunk_of(i)]);
    }
  }

  /// Chunk c, with 1 in place of row k and zeros above.
  S headed(int k, int c) const {
    if constexpr (Span == 1) {
      return c > k ? chunks[c] : S{V{c == k ? 1 : 0}};
    } else {
      return select(rows_of(c) > k, chunks[c], S{select(rows_of(c) == k, V{1}, V{0})});
    }
  }

  /// Calls `visit(chunk)` for the rows from `begin` to `end`, with zeros in place of any others.
  template <class Visit>
  void for_each(int begin, int end, Visit visit) const {
    for (int c = chunk_of(begin); c < chunks_for(end); ++c)
      visit(within(begin, end, c, chunks[c], S{}));
  }

  /// Replaces those rows with `value(chunk, number of the chunk)`.
  template <class Value>
  void update(int begin, int end, Value value) const {
    for (int c = chunk_of(begin); c < chunks_for(end); ++c)
      chunks[c] = within(begin, end, c, value(chunks[c], c), chunks[c]);
  }

  /// Sets the chunks of so many `rows` to the first `count` rows of `from`, and zeros.
  void assign(int rows, Column from, int count) const {
    for (int c = 0; c < chunks_for(rows); ++c)
      chunks[c] = c < chunks_for(count) ? within(0, count, c, from[c], S{}) : S{};
  }

  template <class Factor>
  void scale(int begin, int end, Factor factor) const {
    update(begin, end, [&](S x, int) { return x * factor; });
  }

  V norm2(int begin, int end) const {
    V sum[1]{};
    sum_in_runs<32 * Span>(begin, end, sum, [&](int first, int last, auto& run) {
      for_each(first, last, [&](S x) { run[0] += abs2(x); });
    });
    return total<Span>(sum[0]);
  }

  V largest(int begin, int end) const {
    V most = 0;
    for_each(begin, end, [&](S x) { most = max(most, magnitude_of(x)); });
    return greatest<Span>(most);
  }

  S* chunks;

 private:
  const Entry* entry(int i) const {
    return reinterpret_cast<const Entry*>(chunks) + i + (is_complex<S> ? i & -Span : 0);
  }

  static S within(int begin, int end, int c, S inside, S outside) {
    if (Span == 1 || (begin <= c * Span && (c + 1) * Span <= end)) return inside;
    return select(rows_of(c) >= begin && rows_of(c) < end, inside, outside);
  }
};

/// Of a column's entries, each times 2^`shifts(chunk)`. The padding must be zero.
template <class S, int Span, class Shifts>
Real<S> greatest_exponent(Column<S, Span> x, int rows, const Shifts& shifts) {
  Real<S> most = -4 * Format<Real<S>>::bias;
  for (int c = 0; c < x.chunks_for(rows); ++c)
    most = select(is_zero(x[c]), most, max(most, exponent_of(magnitude_of(x[c])) + shifts(c)));
  return greatest<Span>(most);
}

template <class S, int Span>
struct Matrix {
  using Column = cpu::Column<S, Span>;

  S* data;
  int rows;
  int columns;
  int leading;  ///< In chunks.

  int chunks() const { return Column::chunks_for(rows); }
  Column column(int j) const { return {data + std::ptrdiff_t{j} * leading}; }
  S get(int i, int j) const { return column(j).get(i); }
  void set(int i, int j, S x) const { column(j).set(i, x); }

  /// Up to `count` columns, from `first` on.
  Matrix columns_from(int first, int count) const {
    return {column(first).chunks, rows, min(count, columns - first), leading};
  }
  Matrix columns_from(int first) const { return columns_from(first, columns); }

  Matrix first_rows(int count) const { return {data, count, columns, leading}; }
  /// `first` starts a chunk.
  Matrix rows_from(int first) const {
    return {data + Column::chunk_of(first), rows - first, columns, leading};
  }

  /// The largest magnitude in all its chunks, so the padding must be zero.
  Real<S> largest() const {
    Real<S> most[4]{};
    in_blocks<4>(0, columns, [&]<int Count>(int first) {
      for (int c = 0; c < chunks(); ++c) {
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) most[j] = max(most[j], magnitude_of(column(first + j)[c]));
      }
    });
    return greatest<Span>(max(max(most[0], most[1]), max(most[2], most[3])));
  }

  void clear() const { std::fill_n(data, std::ptrdiff_t{leading} * columns, S{}); }

  /// How many columns stay in the first-level cache while others stream past them. Where hardly any
  /// would, eight are kept in the second level.
  int panel_width() const {
    const int fit = zen::panel_bytes / (max(leading, 1) * static_cast<int>(sizeof(S)));
    return fit < 2 ? 8 : max(fit / 4 * 4, 4);
  }
};

/// For a matrix whose rows are streamed. A triangle takes at most a quarter of such a panel.
template <class S>
int streamed_panel_rows(int columns) {
  constexpr int entry_bytes = sizeof(S) / Real<S>::size;
  const int cached = min(zen::streamed_panel_bytes / (max(columns, 1) * entry_bytes), 2048);
  return round_up(max(cached, 4 * (columns + Real<S>::size)), 64);
}

/// A thread's arena, which also hands out matrices of chunks.
template <int Span>
class ChunkArena : public Arena {
 public:
  using Arena::Arena;

  /// Long columns are an odd number of chunks apart, which spreads them over the cache's sets.
  template <class S, int Own = Span>
  Matrix<S, Own> matrix(std::int64_t rows, std::int64_t columns) {
    const int chunks = Column<S, Own>::chunks_for(static_cast<int>(rows));
    const int leading = chunks < 16 ? chunks : chunks | 1;
    return {take<S>(leading * columns), static_cast<int>(rows), static_cast<int>(columns), leading};
  }

  /// A matrix of `columns`, or of fewer if that is more than a panel.
  template <class S>
  Matrix<S, Span> panel(std::int64_t rows, std::int64_t columns) {
    return matrix<S>(rows, min<std::int64_t>(columns, max(matrix<S>(rows, 0).panel_width(), 8)));
  }
};

}  // namespace covey::kernels::cpu
