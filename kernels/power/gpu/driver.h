// Power iteration, written once over a "system": a matrix A, a vector x and its image z = Ax,
// wherever a tier keeps them. Every thread of the group makes each of these calls:
//
//   fold_matrix(step, combine)   folds `step(so_far, a_ij)` over A, from zero
//   fold(step, combine)          folds `step(so_far, i, x_i, z_i)` over the vectors, from zero
//   scale_matrix(factor)         A *= factor
//   update(value)                x_i = value(i, x_i, z_i)
//   multiply()                   z = Ax
//   visit_once(visit)            one thread calls `visit(i, x_i)` for each i
//
// All the threads of a matrix get the same bits from a fold, so they agree on when to stop.
// A tier may pad the system with zeros, which stay zeros.
#pragma once

#include <cmath>
#include <cstdint>

#include "covey/status.h"
#include "kernels/math/phase.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"
#include "kernels/math/status.h"
#include "kernels/power/stopping_rule.h"
#include "kernels/runtime/cuda/group.h"
#include "lib/operations/power.h"

namespace covey::kernels {

/// A fixed count of steps has kernels of its own, which spend no registers on the stopping rule.
enum class Stop : std::uint8_t { at_count, when_sure };

/// The eigenvalue that goes with a system's x.
template <class T>
struct Estimate {
  T value;
  Real<T> residual;
  int iterations;
  Verdict<> verdict{};
};

template <class T, class System>
COVEY_DEVICE void normalise(System& system, bool wanted) {
  using R = Real<T>;
  const auto length2 =
      system.template fold<R>([](R sum, int, T x, T) { return add_abs2(sum, x); }, Plus{});
  const R factor = wanted ? root(length2).inverse : 1;
  system.update([&](int, T x, T) { return x * factor; });
}

/// Makes x a unit vector: the given one, at whatever scale, or else the default.
template <class T, class System>
COVEY_DEVICE void prepare_start(System& system, int n) {
  using R = Real<T>;
  const auto peak = system.template fold<Magnitude>(
      [](Magnitude most, int, T x, T) { return max(most, magnitude(x)); }, Max{});
  const R factor = Scaling<R>(peak).factor();
  const auto given2 = system.template fold<R>(
      [&](R sum, int, T x, T) { return add_abs2(sum, x * factor); }, Plus{});
  const bool usable = is_finite<R>(peak) && given2 > 0;
  system.update(
      [&](int i, T x, T) { return usable ? x * factor : T(i < n ? detail::default_start(i) : 0); });
  normalise<T>(system, true);
}

/// x = (z - shift x) / |z - shift x|, unless x is `frozen` or that vector vanishes.
template <bool HasShift = true, class T, class System>
COVEY_DEVICE void advance(System& system, T shift, bool frozen) {
  using R = Real<T>;
  const auto next = [&](T x, T z) { return HasShift ? add_product(z, -shift, x) : z; };
  const auto length2 = system.template fold<R>(
      [&](R sum, int, T x, T z) { return add_abs2(sum, next(x, z)); }, Plus{});
  const bool moves = !frozen && length2 >= Format<R>::least_square;
  const R inverse_length = root(length2).inverse;
  system.update([&](int, T x, T z) { return moves ? next(x, z) * inverse_length : x; });
}

/// What the stopping rule sees of a system.
template <Group G, class R, class System>
struct SystemVectors {
  G group;
  const System& system;

  template <class Score>
  COVEY_DEVICE R largest(Score score) const {
    const auto add_entry = [&](R most, int, auto x, auto z) { return max(most, score(x, z)); };
    return system.template fold<R>(add_entry, Max{});
  }
  COVEY_DEVICE bool any_matrix(bool holds) const { return !group.warp().all(!holds); }
};

/// The Rayleigh quotient of a unit vector x whose image is z, and its squared residual.
template <class T, class System>
COVEY_DEVICE T rayleigh_quotient(const System& system, Real<T>& residual2) {
  using R = Real<T>;
  const T value = system.template fold<T>(
      [](T sum, int, T x, T z) { return add_product(sum, conj(x), z); }, Plus{});
  residual2 = system.template fold<R>(
      [&](R sum, int, T x, T z) { return add_abs2(sum, add_product(z, -value, x)); }, Plus{});
  return value;
}

// `iterate_for` and `iterate_until_sure` iterate from the system's x, and leave the eigenvector
// there. Their estimates are at the scale of the system's matrix. A matrix that is `done` keeps in
// lockstep with its warp, with x frozen.

template <bool HasShift, class T, class System>
COVEY_DEVICE void take_steps(System& system, int steps, T shift, bool done) {
  COVEY_UNROLL_BY(1)
  for (int step = 0; step < steps; ++step) {
    advance<HasShift>(system, shift, done);
    system.multiply();
  }
}

template <class T, class System>
COVEY_DEVICE Estimate<T> iterate_for(System& system, const detail::PowerProblem<T>& problem,
                                     T shift, bool done) {
  const int steps = problem.max_iterations;
  system.multiply();
  // Applying a shift is a sixth of a step at n = 4, and most calls have none.
  is_zero(problem.shift) ? take_steps<false>(system, steps, shift, done)
                         : take_steps<true>(system, steps, shift, done);
  Real<T> residual2 = 0;
  const T value = rayleigh_quotient<T>(system, residual2);
  return {value, std::sqrt(residual2), steps};
}

template <Group G, class T, class System>
COVEY_DEVICE Estimate<T> iterate_until_sure(G group, System& system,
                                            const detail::PowerProblem<T>& problem, T shift,
                                            bool done) {
  using R = Real<T>;
  const auto n = static_cast<int>(problem.a.rows);
  StoppingRule<T> rule(
      problem, system.template fold_matrix<R>([](R sum, T a) { return add_abs2(sum, a); }, Plus{}),
      shift);
  int iterations = 0;
  COVEY_UNROLL_BY(1)
  for (int step = 0;; ++step) {
    system.multiply();
    bool disturbs = false;
    if (step > 0) {
      R residual2 = 0;
      const T value = rayleigh_quotient<T>(system, residual2);
      const auto decision =
          rule.judge(step, value, residual2, SystemVectors<G, R, System>{group, system});
      if (!done) iterations = step;
      done = done || decision.accepts;
      if (step == problem.max_iterations || group.warp().all(done)) {
        Estimate<T> found{value, std::sqrt(residual2), iterations};
        found.verdict.flag(!done, Status::not_converged);
        return found;
      }
      disturbs = decision.disturbs && !done;
    }
    advance(system, shift, done);
    if (group.warp().all(!disturbs)) continue;
    system.update(
        [&](int i, T x, T) { return disturbs && i < n ? x + T(disturbance(i, step)) : x; });
    normalise<T>(system, disturbs);
  }
}

/// Whether any entry `is_lost`. It reads the caller's matrix `a`, since the scaled one has lost
/// them.
template <class T, class System>
COVEY_DEVICE bool has_lost_entry(const System& system, View<const T> a, Real<T> factor, T value) {
  const auto add_row = [&](int found, int i, T, T) {
    COVEY_UNROLL_BY(1)
    for (int j = 0; i < a.rows && j < a.columns; ++j) {
      if (is_lost(a(0, i, j), factor, value)) found = 1;
    }
    return found;
  };
  return system.template fold<int>(add_row, Max{}) != 0;
}

/// `a` is the caller's matrix, which the system holds, or empty if that is past the batch's end.
template <Stop When, Group G, class T, class System>
COVEY_DEVICE Estimate<T> find_pair(G group, System& system, const detail::PowerProblem<T>& problem,
                                   View<const T> a) {
  using R = Real<T>;
  const auto peak = system.template fold_matrix<Magnitude>(
      [](Magnitude most, T entry) { return max(most, magnitude(entry)); }, Max{});
  const Scaling<R> scaling(peak, Format<R>::headroom);
  system.scale_matrix(scaling.factor());
  const T shift = scaled_shift(problem.shift, scaling.factor());
  prepare_start<T>(system, static_cast<int>(problem.a.rows));

  Estimate<T> found{};
  if constexpr (When == Stop::at_count) {
    found = iterate_for(system, problem, shift, !is_finite<R>(peak));
  } else {
    found = iterate_until_sure(group, system, problem, shift, !is_finite<R>(peak));
    const bool is_doubtful = is_far_below_entries(found.value, shift) && peak != 0;
    if (!group.warp().all(!is_doubtful))
      found.verdict.flag(has_lost_entry(system, a, scaling.factor(), found.value) && is_doubtful,
                         Status::not_converged);
  }
  found.value = found.value * scaling.inverse();
  found.residual *= scaling.inverse();
  found.verdict.flag(!is_finite<R>(magnitude(found.value)), Status::overflow);
  found.verdict.flag(!is_finite<R>(peak), Status::non_finite);
  if (found.verdict.has_estimate()) return found;
  return {not_a_number<T>(), not_a_number<R>(), 0, found.verdict};
}

/// An entry of x as a candidate for the anchor.
template <class T>
struct AnchorCandidate {
  /// The strength of the reference entry. A strong entry in row i has i + 1 less, and any other 0.
  static constexpr int greatest = detail::max_rows + 1;

  int strength;
  T entry;

  /// Member by member. A choice between whole candidates would take x out of the registers.
  COVEY_DEVICE static AnchorCandidate stronger(AnchorCandidate a, AnchorCandidate b) {
    return {max(a.strength, b.strength), select(a.strength < b.strength, b.entry, a.entry)};
  }
};

template <class T>
struct Anchor {
  int row;
  T entry;
};

/// Applies the rule of `kernels/math/phase.h` to the system's x.
template <class T, class System>
COVEY_DEVICE Anchor<T> find_anchor(const System& system, int reference) {
  using R = Real<T>;
  using Candidate = AnchorCandidate<T>;
  const R largest2 =
      system.template fold<R>([](R most, int, T x, T) { return max(most, abs2(x)); }, Max{});
  const auto add_entry = [&](Candidate best, int i, T x, T) {
    const int by_size = is_strong(x, largest2) ? Candidate::greatest - 1 - i : 0;
    return Candidate::stronger(best,
                               {i == reference && !is_zero(x) ? Candidate::greatest : by_size, x});
  };
  const auto best = system.template fold<Candidate>(
      add_entry, [](Candidate a, Candidate b) { return Candidate::stronger(a, b); });
  return {
      best.strength == Candidate::greatest ? reference : Candidate::greatest - 1 - best.strength,
      best.entry};
}

/// Solves one matrix and, if it is `in_batch`, writes its results.
template <Stop When, Group G, class T, class System>
COVEY_DEVICE void power_iteration(G group, System& system, const detail::PowerProblem<T>& problem,
                                  std::int64_t matrix, bool in_batch) {
  const auto n = static_cast<int>(problem.a.rows);
  const bool has_start = in_batch && problem.start.rows > 0;
  system.update([&](int i, T, T) { return has_start && i < n ? problem.start(matrix, i) : T{0}; });
  const Estimate<T> estimate = find_pair<When>(
      group, system, problem, in_batch ? problem.a.slice(matrix, 1) : View<const T>{});

  const Anchor<T> anchor = find_anchor<T>(system, problem.phase_reference);
  const T turn = turn_for(anchor.entry);
  if (!in_batch) return;
  system.visit_once([&](int i, T x) {
    if (i < n)
      problem.eigenvectors(matrix, i) =
          estimate.verdict.has_estimate() ? turned(x, turn, i == anchor.row) : not_a_number<T>();
    if (i > 0) return;
    problem.eigenvalues(matrix) = estimate.value;
    problem.status(matrix) = estimate.verdict.status();
    if (problem.iterations.rows > 0) problem.iterations(matrix) = estimate.iterations;
    if (problem.residual_norms.rows > 0) problem.residual_norms(matrix) = estimate.residual;
  });
}

}  // namespace covey::kernels
