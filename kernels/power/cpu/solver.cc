// Power iteration. A lane that has converged keeps its vector while the others go on.
#include <cstddef>
#include <span>
#include <utility>

#include "kernels/power/stopping_rule.h"
#include "kernels/primitives/cpu/phase.h"
#include "kernels/runtime/cpu/matrix.h"
#include "kernels/runtime/cpu/solver.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/power.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class Solver<detail::PowerProblem<T>, S, Span> {
  using V = Real<S>;
  using Mask = typename V::Mask;
  using Vector = Column<S, Span>;
  using Counts = xsimd::batch<xsimd::as_integer_t<typename V::Entry>>;

 public:
  static PackingCosts costs(const detail::PowerProblem<T>& problem) {
    constexpr std::size_t most_rows = zen::power_max_chunks * V::size;
    return {.rows = problem.a.rows,
            .column_overhead = zen::power_column_overhead,
            .max_pack_bytes = sizeof(S) * most_rows * most_rows};
  }

  Solver(const detail::PowerProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.a.rows)),
        chunks_(Vector::chunks_for(n_)),
        a_{arena.template take<S>(std::ptrdiff_t{chunks_} * n_), n_, n_, chunks_},
        vectors_(arena.template matrix<S>(n_, 3)) {}

  void solve(Pack<V, Span> pack) const {
    load(pack);
    const V peak = a_.largest();
    const V shift = shift_for(peak, Format<V>::headroom);
    const S spectral_shift = scaled_shift(
        from_parts<S>(std::real(problem_.shift), std::imag(problem_.shift)), power_of_two(shift));
    StoppingRule<S> rule(problem_, scale_and_measure(power_of_two(shift)), spectral_shift);
    prepare_start(pack);
    Estimate estimate = stays_in_cache()
                            ? iterate<false>(pack, rule, spectral_shift, is_beyond_range(peak))
                            : iterate<true>(pack, rule, spectral_shift, is_beyond_range(peak));
    if (const Mask is_doubtful = is_far_below_entries(estimate.value, spectral_shift) && peak > 0;
        problem_.tolerance > 0 && simd::any(is_doubtful)) {
      estimate.done = estimate.done &&
                      !(is_doubtful && has_lost_entry(pack, power_of_two(shift), estimate.value));
    }
    const S value = estimate.value * power_of_two(-shift);
    fix_phase(x(), n_, problem_.phase_reference);

    Verdict<V> verdict;
    verdict.flag(is_beyond_range(peak), Status::non_finite);
    verdict.flag(is_beyond_range(magnitude_of(value)), Status::overflow);
    verdict.flag(!estimate.done && Mask(problem_.tolerance > 0), Status::not_converged);
    const Mask has_numbers = verdict.has_estimate();
    pack.store(vectors_, problem_.eigenvectors);
    pack.write(value, problem_.eigenvalues);
    pack.write(sqrt(estimate.residual2) * power_of_two(-shift), problem_.residual_norms);
    if (problem_.iterations.rows > 0)
      pack.write_whole(select_counts(has_numbers, estimate.iterations, 0), problem_.iterations);
    pack.report(verdict, problem_.status);
    if (xsimd::all(has_numbers)) return;
    pack.only(!has_numbers)
        .spoil(problem_.eigenvalues, problem_.eigenvectors, problem_.residual_norms);
  }

 private:
  struct Estimate {
    S value;
    V residual2;
    Counts iterations;
    Mask done;
  };

  /// What the stopping rule sees: the unit vector, which is `unit` times y, and its image.
  struct Vectors {
    Vector y;
    V unit;
    Vector image;
    int chunks;

    V largest(const auto& score) const {
      V most = 0;
      for (int c = 0; c < chunks; ++c) most = max(most, score(y[c] * unit, image[c]));
      return greatest<Span>(most);
    }
    static bool any_matrix(Mask holds) { return simd::any(holds); }
  };

  /// Eight sums at a time keep the multipliers busy.
  static constexpr int most_chunks = is_complex<S> ? 4 : 8;

  Vector x() const { return vectors_.column(0); }

  /// Packed along, a matrix is stored in bands: the rows that the product sums at a time. Each band
  /// is contiguous, which the second-level cache delivers much faster than parts of columns.
  int band_chunks() const { return Span == 1 ? chunks_ : most_chunks; }

  int bands() const { return Span == 1 ? 1 : ceil_div(chunks_, most_chunks); }

  Matrix<S, Span> band(int top) const {
    const int chunks = min(band_chunks(), chunks_ - top);
    return {a_.data + std::ptrdiff_t{top} * n_, min(chunks * Span, n_ - top * Span), n_, chunks};
  }

  void load(Pack<V, Span> pack) const {
    for (int top = 0; top < chunks_; top += band_chunks()) {
      const Matrix<S, Span> to = band(top);
      pack.load(columns_of(problem_.a.transposed(), top * Span, to.rows).transposed(), to);
    }
  }

  /// Returns the lanes with an entry that `is_lost`. It loads the matrix anew, unscaled.
  COVEY_ROUTINE Mask has_lost_entry(const Pack<V, Span>& pack, const V& factor,
                                    const S& value) const {
    load(pack);
    V found = 0;
    for (const S& entry : std::span(a_.data, std::size_t{1} * chunks_ * n_))
      found = select(is_lost(entry, factor, value), 1, found);
    return greatest<Span>(found) > 0;
  }

  static Counts select_counts(Mask holds, Counts counts, Counts otherwise) {
    return xsimd::select(xsimd::batch_bool_cast<typename Counts::value_type>(holds), counts,
                         otherwise);
  }

  bool stays_in_cache() const { return sizeof(S) * chunks_ * n_ <= zen::first_level_cache_bytes; }

  /// Returns the squared Frobenius norm of the scaled matrix. A sum per column's worth keeps the
  /// rounding error from growing with n squared.
  V scale_and_measure(V factor) const {
    const Matrix<S, Span> a = a_;
    V norm2 = 0;
    in_blocks<4>(0, a.columns, [&]<int Count>(int first) {
      V sums[Count]{};
      for (int c = 0; c < a.leading; ++c) {
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) {
          S& entry = a.column(first + j)[c];
          sums[j] += abs2(entry = entry * factor);
        }
      }
      COVEY_UNROLLED
      for (const V& sum : sums) norm2 += sum;
    });
    return total<Span>(norm2);
  }

  /// Makes x the given vector, at whatever scale, or else the default.
  void prepare_start(Pack<V, Span> pack) const {
    vectors_.columns_from(0, 1).clear();
    pack.load(problem_.start, vectors_);
    const V peak = x().largest(0, n_);
    x().scale(0, n_, power_of_two(shift_for(peak)));
    const Mask usable = !is_beyond_range(peak) && x().norm2(0, n_) > 0;
    x().update(0, n_, [&](S given, int c) {
      const auto entry = [&](int lane) { return detail::default_start(c * Span + lane % Span); };
      return select(usable, given, S{gather<V>(entry)});
    });
  }

  /// The iterate y is not normalised: `unit` times it is. The next product then need not wait for a
  /// norm. Leaves the unit vector in x.
  ///
  /// A matrix that `Alternates` is read backwards at every other step, to start with the entries
  /// that are still in the cache. For one that stays there whole, a direction that the compiler
  /// knows is up to a fifth faster: measured on a Zen 5.
  template <bool Alternates>
  Estimate iterate(Pack<V, Span> pack, StoppingRule<S>& rule, S shift, Mask is_bad) const {
    Vector y = x();
    Vector next = vectors_.column(1);
    const Vector image = vectors_.column(2);
    V length2 = y.norm2(0, n_);
    Estimate estimate{S{}, 0, 0, is_bad};
    Prefetch next_pack = pack.prefetch_next(problem_.a, 32 * bands());
    for (int step = 0;; ++step) {
      const bool last = step == problem_.max_iterations;
      const bool tests = last || (step > 0 && problem_.tolerance > 0);
      const V unit = root(length2).inverse;
      V next_length2 = 0;
      multiply(y, Alternates && step % 2 == 1, next_pack, [&](int c, S product) {
        if (tests) image[c] = product * unit;
        next_length2 += abs2(next[c] = add_product(product, -shift, y[c]) * unit);
      });
      next_length2 = total<Span>(next_length2);
      const Mask disturbs = tests ? test(y, unit, image, rule, step, estimate) : Mask(false);
      if (last || xsimd::all(estimate.done)) {
        next_pack.finish();  // Band by band, it would come slowly from memory.
        for (int c = 0; c < chunks_; ++c) x()[c] = y[c] * unit;
        return estimate;
      }
      // A lane also stays where it is if its next vector vanishes.
      hold_unless(!estimate.done && next_length2 >= Format<V>::least_square, y, length2, next,
                  next_length2);
      if (tests && simd::any(disturbs)) next_length2 = disturb(next, next_length2, disturbs, step);
      // Small matrices take too many steps a second to stop at each.
      if (Alternates || step % 1024 == 1023) detail::checkpoint();
      std::swap(y, next);
      length2 = next_length2;
    }
  }

  void hold_unless(Mask moves, Vector y, V length2, Vector next, V& next_length2) const {
    if (xsimd::all(moves)) return;
    for (int c = 0; c < chunks_; ++c) next[c] = select(moves, next[c], y[c]);
    next_length2 = select(moves, next_length2, length2);
  }

  /// Brings the estimate up to date in the lanes that are not done. Returns those to disturb.
  COVEY_ROUTINE Mask test(Vector y, V unit, Vector image, StoppingRule<S>& rule, int step,
                          Estimate& estimate) const {
    S value{};
    for (int c = 0; c < chunks_; ++c) value = value + conj(y[c] * unit) * image[c];
    value = total<Span>(value);
    V residual2 = 0;
    for (int c = 0; c < chunks_; ++c) residual2 += abs2(add_product(image[c], -value, y[c] * unit));
    residual2 = total<Span>(residual2);
    const auto decision = rule.judge(step, value, residual2, Vectors{y, unit, image, chunks_});
    estimate = {select(estimate.done, estimate.value, value),
                select(estimate.done, estimate.residual2, residual2),
                select_counts(estimate.done, estimate.iterations, step),
                estimate.done || decision.accepts};
    return decision.disturbs && !estimate.done;
  }

  /// Returns the new squared length of y.
  COVEY_ROUTINE V disturb(Vector y, V length2, Mask wanted, int step) const {
    const V length = sqrt(length2);
    y.update(0, n_, [&](S x, int c) {
      const auto entry = [&](int lane) { return disturbance(c * Span + lane % Span, step); };
      return select(wanted, x + S{gather<V>(entry) * length}, x);
    });
    return select(wanted, y.norm2(0, n_), length2);
  }

  /// Calls `use(c, chunk c of Ay)`.
  template <class Use>
  void multiply(Vector y, bool backwards, Prefetch& next_pack, const Use& use) const {
    for (int i = 0; i < bands(); ++i) {
      next_pack.take_turn();
      const int top = (backwards ? bands() - 1 - i : i) * most_chunks;
      multiply(band(top), y, backwards, [&](int c, S product) { use(top + c, product); });
    }
  }

  /// A band of few chunks splits its columns among several sums, to keep the multipliers busy.
  template <class Use>
  static void multiply(Matrix<S, Span> a, Vector y, bool backwards, const Use& use) {
    const int step = backwards ? -1 : 1;
    const int chunks = a.leading;
    in_blocks<most_chunks>(0, chunks, [&]<int Count>(int done) {
      constexpr int sets = Span == 1 ? 1 : most_chunks / Count;
      const int top = backwards ? chunks - done - Count : done;
      S sums[sets][Count]{};
      int j = backwards ? a.columns - 1 : 0;
      const auto add_column = [&](S(&set)[Count]) {
        const S weight = y.get(j);
        const S* const column = &a.column(j)[top];
        COVEY_UNROLLED
        for (int c = 0; c < Count; ++c) set[c] = add_product(set[c], column[c], weight);
        j += step;
      };
      int left = a.columns;
#pragma GCC unroll 2
      for (; left >= sets; left -= sets) {
        COVEY_UNROLLED
        for (auto& set : sums) add_column(set);
      }
      for (; left > 0; --left) add_column(sums[0]);
      COVEY_UNROLLED
      for (int c = 0; c < Count; ++c) {
        COVEY_UNROLLED
        for (int set = 1; set < sets; ++set) sums[0][c] = sums[0][c] + sums[set][c];
        use(top + c, sums[0][c]);
      }
    });
  }

  const detail::PowerProblem<T>& problem_;
  int n_;
  int chunks_;
  Matrix<S, Span> a_;  ///< Its bands one after another: its columns are not the matrix's.
  Matrix<S, Span> vectors_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(PowerProblem);
