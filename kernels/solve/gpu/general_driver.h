// A general system, inverse or determinant, in either tier: equilibrate, factor as Q R, judge the
// rank, and find x = R^-1 Q^H b. A tier's `work` has these members:
//
//   group, stage                    the matrix's threads, and which matrix it is
//   a, first, shifts                as for `Equilibration`
//   load()                          fetches A, and ends on a barrier
//   factor(units)                    scales the columns further, and leaves the QR in `a`
//   column_shift(k), diagonal(k)    that scaling, and R's diagonal
//   tau(k)                          a real multiple of reflector k's
//   is_rank_deficient()             true in at least one thread, if so
//   solve(units, findings)           stores x
#pragma once

#include <cmath>
#include <concepts>
#include <cstdlib>
#include <numbers>

#include "kernels/solve/determinant.h"
#include "kernels/solve/gpu/equilibration.h"
#include "kernels/solve/gpu/share.h"

namespace covey::kernels {

/// A product as a fraction near 1 and an exponent, which cannot overflow.
template <class T>
struct LongProduct {
  COVEY_DEVICE friend LongProduct operator*(LongProduct a, LongProduct b) {
    const T product = a.fraction * b.fraction;
    const Scaling<Real<T>> scaling(magnitude(product));
    return {product * scaling.factor(), a.exponent + b.exponent - scaling.shift()};
  }

  /// Over a whole subgroup. Between warps the two parts go apart, since a mailbox for both would
  /// pass the static shared memory that is set aside. So few fractions cannot overflow.
  template <Group G>
  COVEY_DEVICE LongProduct over(Subgroup<G> group) const {
    const LongProduct own = group.warp().reduce(min(group.size(), warp_size), *this, Times{});
    const int warps = group.size() / warp_size;
    if (std::same_as<G, decltype(group.warp())> || warps <= 1) return own;
    const T all = reduce_over_warps(group, 0, warps, own.fraction, Times{});
    return {all, reduce_over_warps(group, 0, warps, own.exponent, Plus{})};
  }

  T fraction;
  int exponent;
};

/// `verdict` is what the equilibration has found.
template <class T, class Work>
COVEY_DEVICE void store_determinant(const SharedOutProblem<T>& problem, const Work& work,
                                    Verdict<> verdict) {
  using R = Real<T>;
  LongProduct<T> own{1, 0};
  for_own_rows(work.group, work.first, work.a.rows, [&](int k) {
    const Shifts shifts = work.shifts[k];
    own = own * LongProduct<T>{determinant_of_reflector(work.tau(k)) * work.diagonal(k),
                               -shifts.row - shifts.column};
  });
  const auto [fraction, exponent] = own.over(work.group);
  work.group.sync();  // R has been read before a block's next matrix overwrites it.
  if (work.group.thread_rank() > 0 || !work.stage.in_batch()) return;

  const bool vanishes = verdict.status() == Status::rank_deficient || is_zero(fraction);
  if (verdict.status() == Status::rank_deficient) verdict = {};
  T value = times_power_of_two(fraction, exponent);
  if (problem.logarithms.rows > 0) {
    const R size = is_complex<T> ? std::sqrt(abs2(fraction)) : abs(real(fraction));
    const R logarithm = vanishes
                            ? -Format<R>::infinity
                            : std::log(size) + static_cast<R>(exponent) * std::numbers::ln2_v<R>;
    problem.logarithms(work.stage.matrix()) = verdict.is_ok() ? logarithm : not_a_number<R>();
    value = from_parts<T>(real(fraction) / size, imag(fraction) / size);
  }
  if (vanishes) value = 0;
  verdict.flag(!is_finite<R>(magnitude(value)), Status::overflow);
  problem.x(work.stage.matrix()) = verdict.is_ok() ? value : not_a_number<T>();
  problem.status(work.stage.matrix()) = verdict.status();
}

template <class Work>
COVEY_DEVICE int reach_of(const Work& work) {
  int own = 0;
  for_own_rows(work.group, work.first, work.a.rows, [&](int k) {
    const Shifts shifts = work.shifts[k];
    own = max(own, max(std::abs(shifts.row), std::abs(shifts.column)));
  });
  return work.group.reduce(own, Max{});
}

template <class T, class Work>
COVEY_DEVICE void solve_general(const SharedOutProblem<T>& problem, Work& work) {
  const auto group = work.group;
  const bool in_batch = work.stage.in_batch();
  const Real<T> loading = in_batch ? loading_of(problem.loading, work.stage.matrix()) : 0;
  Units<T> units{work.shifts, {column_exponent<Real<T>>, column_exponent<Real<T>>}};
  Verdict<> verdict;
  bool retries = false;
  // A matrix that shares its warp with one that retries is factored again, to the same bits.
  COVEY_UNROLL_BY(1)
  for (bool is_last = false;; is_last = true) {
    work.load();
    verdict = Equilibration(group, work.a, work.first, work.shifts)
                  .apply(problem.loading.is_given(), loading, retries);
    work.factor(units);
    for_own_rows(group, work.first, work.a.rows,
                 [&](int k) { work.shifts[k].column += work.column_shift(k); });
    if (problem.form == detail::SolveForm::determinant)
      return store_determinant(problem, work, verdict);

    const bool is_deficient = group.any(work.is_rank_deficient());
    retries = is_deficient && verdict.is_ok() && in_batch;
    verdict.flag(is_deficient, Status::rank_deficient);
    group.sync();  // The shifts are final, and R has been read before a retry overwrites it.
    if (is_last || group.warp().all(!retries)) break;
  }
  if (problem.has_panels()) units.reach = reach_of(work);
  Findings findings{verdict, problem.is_shared_out()};
  work.solve(units, findings);
  report(group, problem, work.stage, findings);
}

}  // namespace covey::kernels
