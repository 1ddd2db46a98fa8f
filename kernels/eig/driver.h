// The eigenproblem of any square matrix, as in LAPACK's geev: balancing, Hessenberg form, the QR
// iteration, and back substitution. `worker.h` says what the back ends supply.
#pragma once

#include "kernels/eig/balance.h"
#include "kernels/eig/francis.h"
#include "kernels/eig/hessenberg.h"
#include "kernels/eig/vectors.h"
#include "kernels/math/status.h"

namespace covey::kernels {

/// Each thread visits the same entries at every call.
template <class Worker, class Visit>
COVEY_DEVICE void for_each_entry_of(Worker& w, Visit visit) {
  w.in_order(0, w.n(), [&](int j) { w.for_rows(0, w.n(), [&](auto row) { visit(row, j); }); });
}

/// The exponent of H's largest entry. With Inf or NaN it is above the format's bias.
template <class Worker>
COVEY_DEVICE typename Worker::Index greatest_exponent_in(Worker& w) {
  Real<typename Worker::Scalar> peak = 0;
  for_each_entry_of(w, [&](auto row, int j) { peak = max(peak, magnitude_of(w.h.get(row, j))); });
  return exponent_of(w.max_of_rows(peak));
}

/// Writes the `values` times 2^-shift in order of falling modulus, or NaN. Ties go by position,
/// which keeps a conjugate pair together. The caller has a barrier before.
template <class Worker, class Index>
COVEY_DEVICE void put_values(Worker& w, Index shift, Verdict<Index>& verdict) {
  using R = Real<typename Worker::Scalar>;
  const AnyPowerOfTwo<R> unscale(-shift);
  R peak = 0;
  w.for_columns(0, w.n(), [&](int j) {
    w.sizes.set(j, modulus(w.values.get(j)));
    peak = max(peak, magnitude_of(w.values.get(j)));
  });
  verdict.flag(unscale.times(w.max_of_columns(peak)) > Format<R>::greatest, Status::overflow);
  w.sync();  // The moduli are written before other threads compare them.
  w.for_columns(0, w.n(), [&](int j) {
    const R own = w.sizes.get(j);
    Index place = 0;
    w.in_order(0, w.n(), [&](int k) {
      const R other = w.sizes.get(k);
      place = select(k < j ? other >= own : other > own, place + 1, place);
    });
    if (w.has_vectors()) w.places.set(j, place);
    w.put_value(place, select(verdict.is_ok(), unsigned_zeros(unscale.times(w.values.get(j))),
                              not_a_number<Complex<R>>()));
  });
}

/// Solves the matrix in `h`, and writes its results but for the status. The caller has a barrier
/// before. A barrier follows the last use of `h`, so the next matrix may be loaded at once.
template <class Worker, class Index = typename Worker::Index>
COVEY_DEVICE Verdict<Index> solve_eig(Worker& w, int most_sweeps) {
  using T = typename Worker::Scalar;
  using R = Real<T>;
  Verdict<Index> verdict;
  const Index given_exponent = greatest_exponent_in(w);
  verdict.flag(given_exponent > Format<R>::bias, Status::non_finite);
  const Index first_shift = balancing_exponent<R> - given_exponent;
  const AnyPowerOfTwo<R> scale(first_shift);
  for_each_entry_of(w, [&](auto row, int j) {
    w.h.set(row, j, select(verdict.is_ok(), scale.times(w.h.get(row, j)), T{}));
    if (w.has_vectors()) w.z.set(row, j, select(w.number_of(row) == j, T{1}, T{}));
  });
  w.sync();  // The matrix is scaled before other threads read it.
  Balancer<Worker>(w).run();

  const auto second_shift = clamp_exponent<R>(Format<R>::headroom - greatest_exponent_in(w));
  const R factor = power_of_two<R>(second_shift);
  for_each_entry_of(w, [&](auto row, int j) { w.h.set(row, j, w.h.get(row, j) * factor); });
  w.sync();  // The matrix is scaled again before other threads read it.
  reduce_to_hessenberg(w);

  const auto has_converged = FrancisIteration<Worker>(w).run(most_sweeps);
  verdict.flag(!has_converged, Status::not_converged);
  solve_blocks(w, has_converged);
  w.sync();  // The values are final before other threads read them.
  put_values(w, first_shift + second_shift, verdict);
  if (!w.has_vectors()) return verdict;
  // A vector's place is read only after the barriers of its back substitution.
  w.in_order(0, w.n(), [&](int j) { BackSubstitution<Worker>(w, j).run(verdict.is_ok()); });
  return verdict;
}

}  // namespace covey::kernels
