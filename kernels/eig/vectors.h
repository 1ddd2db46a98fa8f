// Eigenvectors by back substitution, as in LAPACK's trevc: (H - lambda) x = 0, and v = Z x.
//
// H is upper triangular, with its diagonal in `values`. But a real H keeps a 2 x 2 block for each
// conjugate pair, whose second value is the one below the real axis.
#pragma once

#include "kernels/eig/two_by_two.h"
#include "kernels/math/phase.h"

namespace covey::kernels {

template <class Worker>
class BackSubstitution {
  using T = typename Worker::Scalar;
  using R = Real<T>;
  using C = Complex<R>;
  using Index = typename Worker::Index;
  using Mask = typename Worker::Mask;

  /// A larger entry of x scales the whole vector down, so that the next quotient cannot overflow.
  static constexpr int largest_entry = 1024;

 public:
  /// For the eigenvalue in row j.
  COVEY_DEVICE BackSubstitution(Worker& worker, int j)
      : w_(worker),
        j_(j),
        lambda_(worker.values.get(j)),
        least_pivot_(max(abs1(lambda_) * Format<R>::epsilon, R(negligible<R>))) {}

  /// Writes the vector, or NaN. A pair's second value also writes the conjugate, for the first.
  COVEY_DEVICE void run(Mask is_ok) {
    const Mask is_due = is_complex<T> ? Mask(true) : lambda_.im <= 0;
    if (!w_.any_in_lockstep(is_due)) return;
    w_.for_rows(0, w_.n(), [&](auto row) {
      w_.right_side.set(row, C{});
      w_.eigenvector.set(row, C{});
    });
    w_.in_reverse(0, j_ + 1, [&](int i) { solve_row(i); });
    normalise();
    const auto entry = [&](auto row, R sign) {
      const C v = w_.eigenvector.get(row);
      return select(is_ok, unsigned_zeros(C{v.re, v.im * sign}), not_a_number<C>());
    };
    const Index place = w_.places.get(j_);
    w_.put_vector(place, is_due, [&](auto row) { return entry(row, 1); });
    if (!is_complex<T> && w_.any(ends_pair(j_)))
      w_.put_vector(place - 1, ends_pair(j_), [&](auto row) { return entry(row, -1); });
  }

 private:
  /// pivot x_i = right.
  struct Equation {
    C pivot;
    C right;

    COVEY_DEVICE void take_if(Mask takes, const Equation& other) {
      *this = {select(takes, other.pivot, pivot), select(takes, other.right, right)};
    }
  };

  COVEY_DEVICE Mask ends_pair(int i) const {
    return is_complex<T> ? Mask(false) : w_.values.get(i).im < 0;
  }

  /// Finds x_i, and adds its terms to the right side and to v.
  COVEY_DEVICE void solve_row(int i) {
    Equation own{C{1}, C{1}};
    if (i < j_) own = {w_.values.get(i) - lambda_, w_.right_side.get(i)};
    const Equation left_over = first_of_pair_;
    C coupling{};
    if (!is_complex<T> && i > 0 && w_.any(ends_pair(i))) coupling = eliminate_in_pair(i, own);
    // At a repeated eigenvalue this changes H by no more than its rounding errors.
    if (i < j_) own.pivot = select(abs1(own.pivot) < least_pivot_, C(least_pivot_), own.pivot);
    if (!is_complex<T> && i < j_) own.take_if(ends_pair(i + 1), left_over);
    C x = own.right * reciprocal(own.pivot);
    if (!is_complex<T> && i < j_)
      w_.sync();  // A pair's right side has been read before it changes.

    if (const Mask is_large = abs1(x) > largest_entry; w_.any(is_large)) {
      const R factor = select(is_large, unit_factor(x), R{1});
      x = x * factor;
      first_of_pair_.right = first_of_pair_.right * factor;
      w_.for_rows(0, i, [&](auto row) { w_.right_side.set(row, w_.right_side.get(row) * factor); });
      w_.for_rows(0, w_.n(),
                  [&](auto row) { w_.eigenvector.set(row, w_.eigenvector.get(row) * factor); });
    }
    first_of_pair_.right = add_product(first_of_pair_.right, coupling, -x);
    w_.for_rows(0, i, [&](auto row) {
      w_.right_side.set(row, add_multiple(w_.right_side.get(row), w_.h.get(row, i), -x));
    });
    w_.for_rows(0, w_.n(), [&](auto row) {
      w_.eigenvector.set(row, add_multiple(w_.eigenvector.get(row), w_.z.get(row, i), x));
    });
    w_.sync();  // The right side is whole before other threads read its next row.
  }

  /// Gaussian elimination with pivoting in the block that ends in row i. It sets `own`, for x_i,
  /// and `first_of_pair_`, and returns the coefficient of x_i in that second equation.
  COVEY_DEVICE C eliminate_in_pair(int i, Equation& own) {
    const auto block = TwoByTwo<T>::of(w_.h, i - 1);
    // Where there is no pair, any pivot that is not zero will do.
    const C c = select(ends_pair(i), C(block.c), C{1});
    const C d = C(block.d) - lambda_;
    if (i == j_) {
      first_of_pair_ = {c, C{}};
      return d;
    }
    const Equation upper{C(block.a) - lambda_, w_.right_side.get(i - 1)};
    const Equation lower{c, own.right};
    const Mask swaps = abs1(upper.pivot) < abs1(c);
    Equation other = lower;
    other.take_if(swaps, upper);
    first_of_pair_ = upper;
    first_of_pair_.take_if(swaps, lower);
    const C coupling = select(swaps, d, C(block.b));
    const C multiplier = -other.pivot * reciprocal(first_of_pair_.pivot);
    own.take_if(ends_pair(i), {add_product(select(swaps, C(block.b), d), multiplier, coupling),
                               add_product(other.right, multiplier, first_of_pair_.right)});
    return coupling;
  }

  /// Gives v a norm of 1, and the phase of `kernels/math/phase.h`.
  COVEY_DEVICE void normalise() {
    const int n = w_.n();
    R peak = 0;
    w_.for_rows(0, n, [&](auto row) { peak = max(peak, magnitude_of(w_.eigenvector.get(row))); });
    const R unit = unit_factor(w_.max_of_rows(peak));
    const auto scaled = [&](auto row) { return w_.eigenvector.get(row) * unit; };
    R norm2 = 0;
    R largest2 = 0;
    w_.for_rows(0, n, [&](auto row) {
      norm2 = add_abs2(norm2, scaled(row));
      largest2 = max(largest2, abs2(scaled(row)));
    });
    largest2 = w_.max_of_rows(largest2);
    Index from_end = 0;
    w_.for_rows(0, n, [&](auto row) {
      from_end =
          max(from_end, select(is_strong(scaled(row), largest2), n - w_.number_of(row), Index(0)));
    });
    const Index anchor_row = n - w_.max_of_rows(from_end);
    C anchor{};
    w_.for_rows(0, n, [&](auto row) {
      anchor = select(w_.number_of(row) == anchor_row, scaled(row), anchor);
    });
    anchor = {w_.sum_of_rows(anchor.re), w_.sum_of_rows(anchor.im)};
    const C turn = turn_for(anchor) * root(w_.sum_of_rows(norm2)).inverse;
    w_.for_rows(0, n, [&](auto row) {
      w_.eigenvector.set(row, turned(scaled(row), turn, w_.number_of(row) == anchor_row));
    });
  }

  Worker& w_;
  int j_;
  C lambda_;
  R least_pivot_;
  /// For the row above, if this one ends a pair. Its pivot is never small, and is not perturbed.
  Equation first_of_pair_{C{1}, C{}};
};

}  // namespace covey::kernels
