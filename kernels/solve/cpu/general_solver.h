// A general system, inverse or determinant: equilibrate, factor as Q R, judge the rank, and find
// x = R^-1 Q^H b.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>

#include "kernels/primitives/cpu/block_reflectors.h"
#include "kernels/primitives/cpu/condition.h"
#include "kernels/primitives/cpu/qr.h"
#include "kernels/solve/cpu/equilibration.h"
#include "kernels/solve/cpu/panels.h"
#include "kernels/solve/determinant.h"

namespace covey::kernels::cpu {

template <class T, class S, int Span>
class GeneralSolver {
  using V = Real<S>;
  using Mask = typename V::Mask;

 public:
  GeneralSolver(const detail::SolveProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.a.rows)),
        a_(arena.template matrix<S>(n_, n_)),
        tau_(arena.template matrix<S>(n_, 1).column(0)),
        // Packed along, R needs zeros where `a_` has the reflectors.
        r_{Span == 1 ? a_ : arena.template matrix<S>(n_, n_), arena.template take<V>(n_)},
        probe_{r_, arena.template take<V>(n_), arena.template matrix<S>(n_, 1)},
        scaling_(arena, n_),
        panels_(arena, problem) {
    if (Span > 1 && n_ >= zen::min_order_for_block_reflectors) blocks_.emplace(arena, n_);
  }

  void solve(Pack<V, Span> pack) const {
    const V loading = loading_of(pack, problem_.loading);
    Verdict<V> verdict = factor(pack, loading, Mask(false));
    if (problem_.form == detail::SolveForm::determinant) return store_determinant(pack, verdict);

    Mask is_deficient = judge_rank();
    // The other lanes are factored again, to the same bits.
    if (const Mask retries = is_deficient && verdict.is_ok(); simd::any(retries)) {
      verdict = factor(pack, loading, retries);
      is_deficient = judge_rank();
    }
    verdict.flag(is_deficient, Status::rank_deficient);
    const Units<V, Span> units{
        scaling_.rows(), scaling_.columns(), {column_exponent<V>, column_exponent<V>}};
    panels_.solve_all(pack, units, verdict, [&](Matrix<S, Span> b, int /*top*/) {
      apply_q_adjoint(b);
      r_.solve(b);
    });
    pack.report(verdict, problem_.status, problem_.x);
  }

 private:
  COVEY_ROUTINE Verdict<V> factor(const Pack<V, Span>& pack, const V& loading,
                                  const Mask& retries) const {
    pack.load(problem_.a, a_);
    const Verdict<V> verdict = scaling_.apply(a_, problem_.loading.is_given(), loading, retries);
    V* const shifts = r_.inverses;  // The inverses are not needed until R is known.
    scale_columns(a_, shifts);
    for (int j = 0; j < n_; ++j) scaling_.columns().set(j, scaling_.columns().get(j) + shifts[j]);
    if constexpr (Span > 1) {
      if (blocks_) blocks_->triangularise(a_, tau_);
    }
    if (!blocks_) triangularise(a_, tau_);
    return verdict;
  }

  void apply_q_adjoint(Matrix<S, Span> b) const {
    if constexpr (Span > 1) {
      if (blocks_ && b.columns >= zen::min_columns_for_block_reflectors)
        return blocks_->apply_adjoint(a_, tau_, b);
    }
    Reflectors<S, Span>{a_, tau_}.multiply(b, true);
  }

  COVEY_ROUTINE Mask judge_rank() const {
    for (int k = 0; k < n_; ++k) {
      if constexpr (Span > 1) r_.entries.column(k).assign(k, a_.column(k), k);
      probe_.note_diagonal(k, real(a_.get(k, k)));
    }
    return is_rank_deficient<S>(probe_);
  }

  /// The product is kept as a fraction near 1 and an exponent, which cannot overflow.
  void store_determinant(Pack<V, Span> pack, Verdict<V> of_matrix) const {
    S fraction{V{1}};
    V exponent = 0;
    for (int k = 0; k < n_; ++k) {
      fraction = fraction * (determinant_of_reflector(tau_.get(k)) * real(a_.get(k, k)));
      const V shift = shift_for(magnitude_of(fraction));
      fraction = fraction * power_of_two(shift);
      exponent = exponent - shift - scaling_.rows().get(k) - scaling_.columns().get(k);
    }
    const Mask has_zero_row = of_matrix.code == Verdict<V>::code_of(Status::rank_deficient);
    const Mask vanishes = has_zero_row || is_zero(fraction);
    Verdict<V> verdict{select(has_zero_row, V{0}, of_matrix.code)};

    S value = AnyPowerOfTwo(exponent).times(fraction);
    if (problem_.logarithms.rows > 0) {
      const V size = is_complex<S> ? sqrt(abs2(fraction)) : abs(real(fraction));
      const V logarithm =
          V{simd::log(size.all)} + exponent * std::numbers::ln2_v<typename V::Entry>;
      pack.write(select(vanishes, V{-Format<V>::infinity}, logarithm), problem_.logarithms);
      value = from_parts<S>(real(fraction) / size, imag(fraction) / size);
    }
    value = select(vanishes, S{}, value);
    verdict.flag(is_beyond_range(magnitude_of(value)), Status::overflow);
    pack.write(value, problem_.x);
    pack.report(verdict, problem_.status, problem_.x, problem_.logarithms);
  }

  const detail::SolveProblem<T>& problem_;
  int n_;
  Matrix<S, Span> a_;
  Column<S, Span> tau_;
  UpperTriangle<S, Span> r_;
  TriangleProbe<true, S, Span> probe_;
  Equilibration<S, Span> scaling_;
  Panels<T, S, Span> panels_;
  std::optional<BlockReflectors<S, Span>> blocks_;
};

}  // namespace covey::kernels::cpu
