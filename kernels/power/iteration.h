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

#include "covey/detail/power_problem.h"
#include "covey/status.h"
#include "kernels/group/group.h"
#include "kernels/math/dominance.h"
#include "kernels/math/phase.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// The eigenvalue that goes with a system's x.
template <class T>
struct Estimate {
  T value;
  Real<T> residual;
  int iterations;
  Status status;

  COVEY_DEVICE bool has_numbers() const {
    return status == Status::ok || status == Status::not_converged;
  }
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
  const auto size = system.template fold<Magnitude>(
      [](Magnitude most, int, T x, T) { return max(most, magnitude(x)); }, Max{});
  const R factor = Scaling<R>(size).factor();
  const auto given2 = system.template fold<R>(
      [&](R sum, int, T x, T) { return add_abs2(sum, x * factor); }, Plus{});
  const bool usable = is_finite<R>(size) && given2 > 0;
  system.update(
      [&](int i, T x, T) { return usable ? x * factor : T(i < n ? detail::default_start(i) : 0); });
  normalise<T>(system, true);
}

/// x = (z - shift x) / |z - shift x|, unless x is `frozen` or that vector vanishes.
template <class T, class System>
COVEY_DEVICE void advance(System& system, T shift, bool frozen) {
  using R = Real<T>;
  const auto next = [&](T x, T z) { return add_product(z, -shift, x); };
  const auto length2 = system.template fold<R>(
      [&](R sum, int, T x, T z) { return add_abs2(sum, next(x, z)); }, Plus{});
  const bool moves = !frozen && length2 >= Format<R>::least_square;
  const R inverse_length = root(length2).inverse;
  system.update([&](int, T x, T z) { return moves ? next(x, z) * inverse_length : x; });
}

template <class T>
COVEY_DEVICE T scaled_shift(T shift, Real<T> factor) {
  const auto most = power_of_two<Real<T>>(most_shift_exponent<Real<T>>);
  return from_parts<T>(clamp(real(shift) * factor, -most, most),
                       clamp(imag(shift) * factor, -most, most));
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

/// Iterates from the system's x, and leaves the eigenvector there. The estimate is at the scale of
/// the system's matrix. One that is `done` from the start only goes through the motions.
template <Group G, class T, class System>
COVEY_DEVICE Estimate<T> iterate(G group, System& system, const detail::PowerProblem<T>& problem,
                                 T shift, bool done) {
  using R = Real<T>;
  const auto n = static_cast<int>(problem.a.rows);
  const bool tests = problem.tolerance > 0;
  // A fixed count has a loop of its own, which the stopping rule takes no registers from.
  int step = 0;
  COVEY_UNROLL_BY(1)
  for (; step < (tests ? 1 : problem.max_iterations); ++step) {
    system.multiply();
    advance(system, shift, done);
  }

  StoppingRule<T> rule(
      system.template fold_matrix<R>([](R sum, T a) { return add_abs2(sum, a); }, Plus{}), n,
      problem.tolerance, shift, problem.max_iterations);
  int iterations = 0;
  // A matrix that is done goes through the motions until the rest of its warp is, with x frozen.
  COVEY_UNROLL_BY(1)
  for (;; ++step) {
    system.multiply();
    const T value = system.template fold<T>(
        [](T sum, int, T x, T z) { return add_product(sum, conj(x), z); }, Plus{});
    const R residual2 = system.template fold<R>(
        [&](R sum, int, T x, T z) { return add_abs2(sum, add_product(z, -value, x)); }, Plus{});
    const auto verdict =
        rule.judge(step, value, residual2, SystemVectors<G, R, System>{group, system});
    if (!done) iterations = step;
    done = done || verdict.accepts || !tests;
    if (step == problem.max_iterations || group.warp().all(done))
      return {value, std::sqrt(residual2), iterations, done ? Status::ok : Status::not_converged};

    advance(system, shift, done);
    if (const bool disturbs = verdict.disturbs && !done; !group.warp().all(!disturbs)) {
      system.update(
          [&](int i, T x, T) { return disturbs && i < n ? x + T(disturbance(i, n, step)) : x; });
      normalise<T>(system, disturbs);
    }
  }
}

/// Whether the caller's matrix has an entry that is not zero, but too small to count beside its
/// largest. An eigenvalue of zero may then be an underflow.
template <class T, class System>
COVEY_DEVICE bool has_lost_entry(const System& system, View<const T> a, Real<T> factor) {
  const auto add_row = [&](int found, int i, T, T) {
    COVEY_UNROLL_BY(1)
    for (int j = 0; i < a.rows && j < a.columns; ++j) {
      if (!is_zero(a(0, i, j)) && !is_measurable(abs2(a(0, i, j) * factor))) found = 1;
    }
    return found;
  };
  return system.template fold<int>(add_row, Max{}) != 0;
}

/// `a` is the caller's matrix, which the system holds, or empty if that is past the batch's end.
template <Group G, class T, class System>
COVEY_DEVICE Estimate<T> find_pair(G group, System& system, const detail::PowerProblem<T>& problem,
                                   View<const T> a) {
  using R = Real<T>;
  const auto size = system.template fold_matrix<Magnitude>(
      [](Magnitude most, T entry) { return max(most, magnitude(entry)); }, Max{});
  const Scaling<R> scaling(size, Format<R>::headroom);
  system.scale_matrix(scaling.factor());
  prepare_start<T>(system, static_cast<int>(problem.a.rows));
  Estimate<T> found = iterate(group, system, problem, scaled_shift(problem.shift, scaling.factor()),
                              !is_finite<R>(size));

  const bool is_doubtful = problem.tolerance > 0 && is_zero(found.value) && size != 0;
  if (!group.warp().all(!is_doubtful) && has_lost_entry(system, a, scaling.factor()) && is_doubtful)
    found.status = Status::not_converged;
  found.value = found.value * scaling.inverse();
  found.residual *= scaling.inverse();
  if (is_finite<R>(size) && is_finite<R>(magnitude(found.value))) return found;
  return {not_a_number<T>(), not_a_number<R>(), 0,
          is_finite<R>(size) ? Status::overflow : Status::non_finite};
}

/// An entry of x as a candidate for the anchor.
template <class T>
struct AnchorClaim {
  /// The reference entry's. A strong entry in row i has i + 1 less, and any other has none.
  static constexpr int greatest = detail::max_rows + 1;

  int strength;
  T entry;

  /// Member by member. A choice between whole claims would take x out of the registers.
  COVEY_DEVICE static AnchorClaim stronger(AnchorClaim a, AnchorClaim b) {
    return {max(a.strength, b.strength), select(a.strength < b.strength, b.entry, a.entry)};
  }
};

/// Of the system's x.
template <class T, class System>
COVEY_DEVICE Anchor<T> find_anchor(const System& system, int reference) {
  using R = Real<T>;
  using Claim = AnchorClaim<T>;
  const R largest2 =
      system.template fold<R>([](R most, int, T x, T) { return max(most, abs2(x)); }, Max{});
  const auto add_entry = [&](Claim best, int i, T x, T) {
    const int by_size = is_strong(x, largest2) ? Claim::greatest - 1 - i : 0;
    return Claim::stronger(best, {i == reference && !is_zero(x) ? Claim::greatest : by_size, x});
  };
  const auto best = system.template fold<Claim>(
      add_entry, [](Claim a, Claim b) { return Claim::stronger(a, b); });
  return {best.strength == Claim::greatest ? reference : Claim::greatest - 1 - best.strength,
          best.entry};
}

/// Solves one matrix and, if it is `in_batch`, writes its results.
template <Group G, class T, class System>
COVEY_DEVICE void power_iteration(G group, System& system, const detail::PowerProblem<T>& problem,
                                  std::int64_t matrix, bool in_batch) {
  const auto n = static_cast<int>(problem.a.rows);
  const bool has_start = in_batch && problem.start.rows > 0;
  system.update([&](int i, T, T) { return has_start && i < n ? problem.start(matrix, i) : T{0}; });
  const Estimate<T> estimate =
      find_pair(group, system, problem, in_batch ? problem.a.slice(matrix, 1) : View<const T>{});

  const Anchor<T> anchor = find_anchor<T>(system, problem.phase_reference);
  const T turn = anchor.turn();
  if (!in_batch) return;
  system.visit_once([&](int i, T x) {
    if (i < n)
      problem.eigenvectors(matrix, i) =
          estimate.has_numbers() ? anchor.turned(i, x, turn) : not_a_number<T>();
    if (i > 0) return;
    problem.eigenvalues(matrix) = estimate.value;
    problem.status(matrix) = estimate.status;
    if (problem.iterations.rows > 0) problem.iterations(matrix) = estimate.iterations;
    if (problem.residual_norms.rows > 0) problem.residual_norms(matrix) = estimate.residual;
  });
}

}  // namespace covey::kernels
