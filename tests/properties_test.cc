// What must hold of any call: the right answer or a status, and never `ok` with a large residual.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/power_calls.h"
#include "tests/support/properties.h"
#include "tests/support/solver_calls.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

double worse(Worst a, Worst b) {
  return std::isnan(a.ratio) ? a.ratio : std::max(b.ratio, a.ratio);
}

Sizes column_norms(const Exact& a) { return a.colwise().norm().transpose(); }

template <class T>
Exact hermitian_from(Triangle triangle, const Batch<T>& a, std::int64_t b) {
  const Exact lower = triangle == Triangle::lower ? exact(a, b) : Exact(exact(a, b).adjoint());
  Exact whole = lower.triangularView<Eigen::StrictlyLower>();
  whole += whole.adjoint().eval();
  whole.diagonal() = lower.diagonal().real();
  return whole;
}

Selection some_of(Dice& dice, int n) {
  const int k = dice.between(1, dice.one_in(2) ? std::min(n, 4) : n);
  if (dice.one_in(2)) return {};
  return dice.one_in(2) ? largest(k) : smallest(k);
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("properties: qr") {
  for_random_calls("qr", []<class T>(Trial<T>& trial) {
    Dice& dice = trial.dice;
    const Batch<T> a = trial.matrices(trial.rows, trial.columns);
    const bool in_place = dice.one_in(3);
    const Variety variety{dice.one_in(3), !in_place && dice.one_in(4)};
    const Form form = dice.one_in(4) ? Form::complete : Form::reduced;
    const Packed<T> packed = factor_in_place(target(), in_place ? a : a.select({}), dice.layout());
    const Factors<T> found =
        in_place ? packed.unpacked() : factor(target(), a, form, dice.layout(), variety);
    for (std::int64_t b = 0; b < a.count(); ++b) {
      const auto ratio = [&] {
        const auto given = a.select({b}).assign([&](auto, auto i, auto j) {
          return a(b, i, variety.pivoting ? found.pivots(b, j) : j);
        });
        const auto q = found.q.view().slice(b, 1);
        return worse(qr_residual(given.view(), q, found.r.view().slice(b, 1)),
                     orthogonality_loss(q));
      };
      const bool is_spoilt =
          all_nan((in_place ? packed.a : found.r).select({b})) && all_nan(found.q.select({b}));
      trial.judge(b, found.status(b), exact(a, b).allFinite(), is_spoilt,
                  trial.overflow_at(column_norms(exact(a, b)).maxCoeff()), ratio);
    }
  });
}

TEST_CASE("properties: apply_q and form_q") {
  for_random_calls("apply_q, form_q", []<class T>(Trial<T>& trial) {
    const int m = trial.rows;
    const Packed<T> packed =
        factor_in_place(reference, noise<T>(trial.count(), m, trial.columns), trial.dice.layout());
    const bool forms = trial.dice.one_in(3);
    const bool adjoint = !forms && trial.dice.one_in(2);
    const int k = forms ? trial.dice.between(1, m) : trial.dice.order();
    const Batch<T> c = forms ? identity<T>(trial.count(), m, k) : trial.matrices(m, k);
    const Solved<T> found =
        forms ? formed_q(target(), packed, k) : times_q(target(), packed, c, adjoint);
    for (std::int64_t b = 0; b < trial.count(); ++b) {
      const Sizes norms = column_norms(exact(c, b));
      const auto ratio = [&] {
        Exact vectors = exact(packed.a, b).template triangularView<Eigen::UnitLower>();
        Exact product = exact(c, b);
        for (std::int64_t step = 0, last = packed.tau.rows() - 1; step <= last; ++step) {
          const std::int64_t j = adjoint ? step : last - step;
          const std::complex<Long> tau = exact(packed.tau, b)(j);
          product -=
              (adjoint ? conj(tau) : tau) * vectors.col(j) * (vectors.col(j).adjoint() * product);
        }
        return trial.ratio(column_norms(exact(found.x, b) - product), norms.array() + least<T>);
      };
      trial.judge(b, found.status(b), norms.allFinite(), all_nan(found.x.select({b})),
                  trial.overflow_at(norms.maxCoeff()), ratio);
    }
  });
}

/// The normal equations' error, with each column at its own size; or the residual itself, row by
/// row, where that should be zero.
template <class T>
double solver_ratio(const Trial<T>& trial, const Posed<T>& posed, const Exact& a, const Exact& b,
                    const Exact& x, const Exact& reported) {
  const Long root = static_cast<Real<T>>(std::sqrt(posed.ridge));
  const Long ridge = root * root;
  const bool wide = !posed.gram && a.rows() < a.cols();
  Sizes sizes = (column_norms(a).array().square() + ridge).sqrt();
  if (wide) sizes.setConstant(sizes.norm());
  double worst = 0;
  for (Eigen::Index j = 0; j < b.cols(); ++j) {
    const Sizes of_x = x.col(j).cwiseAbs().array() + least<T>;
    const Exact image = a * x.col(j);
    const Exact r = posed.gram ? Exact(-image) : Exact(b.col(j) - image);
    Exact normal = a.adjoint() * r - ridge * x.col(j);
    if (posed.gram) normal += b.col(j);
    const Long of_b =
        posed.gram ? b.col(j).cwiseAbs().cwiseQuotient(sizes).norm() : b.col(j).norm();
    // A wide problem is [A root I] [x; r / root] = b, and its errors go with all of that solution.
    const Long of_r = wide && root > 0 ? (std::abs(reported(j)) + least<T>) / root : 0;
    const Long size = sizes.dot(of_x) + sizes(0) * of_r + of_b;
    const auto note = [&](const Sizes& errors, const Sizes& bounds) {
      worst = worse({worst}, {trial.ratio(errors, bounds)});
    };
    note(normal.cwiseAbs(), sizes * size);
    if (wide && ridge == 0) note(r.cwiseAbs(), a.rowwise().norm() * of_x.norm());
    if (!posed.gram) note(Sizes{{std::abs(reported(j) - r.norm())}}, Sizes{{size + least<T>}});
  }
  return worst;
}

/// Whether the problem has earned this flag. A wide matrix is judged by its rows.
template <class T>
bool deserves(Status status, const Posed<T>& posed, const Exact& a, const Exact& b) {
  const bool wide = !posed.gram && a.rows() < a.cols();
  const Eigen::Index n = wide ? a.rows() : a.cols();
  Exact stack(a.rows() + a.cols(), n);
  stack << (wide ? Exact(a.adjoint()) : a),
      Exact::Identity(n, n) * Long{static_cast<Real<T>>(std::sqrt(posed.ridge))};
  const Long condition = least_condition(stack);
  if (status == Status::rank_deficient) return condition >= 0.002 / eps<T>;

  // The most that x, or the residual, can be.
  const Sizes inverses = column_norms(stack).cwiseInverse();
  const Long of_b = wide || posed.gram ? (inverses.asDiagonal() * b).norm() : b.norm();
  const Long of_x =
      condition * of_b * (posed.gram ? condition : 1) * (wide ? 1 : inverses.maxCoeff());
  return Trial<T>::overflow_at(std::max(of_x, posed.gram ? 0 : b.norm()))(status);
}

void check_solver(const char* operation, bool gram) {
  for_random_calls(operation, [&]<class T>(Trial<T>& trial) {
    Dice& dice = trial.dice;
    const bool needs_ridge = gram && trial.rows < trial.columns;
    const int e = needs_ridge ? 60 : std::clamp(2 * dice.exponent<T>(), -1000, 1000);
    const Posed<T> posed{.gram = gram,
                         .ridge = needs_ridge || dice.one_in(2) ? std::ldexp(0.5, e) : 0,
                         .layout = dice.layout()};
    const Batch<T> a = trial.matrices(trial.rows, trial.columns);
    const Batch<T> b =
        trial.matrices(gram ? trial.columns : trial.rows, dice.one_in(2) ? 1 : dice.between(1, 11));
    const Solved<T> found = solved(target(), a, b, posed);
    for (std::int64_t k = 0; k < a.count(); ++k) {
      trial.judge(
          k, found.status(k), exact(a, k).allFinite() && exact(b, k).allFinite(),
          all_nan(found.x.select({k})) && all_nan(found.residual_norms.select({k})),
          [&](Status status) { return deserves(status, posed, exact(a, k), exact(b, k)); },
          [&] {
            return solver_ratio(trial, posed, exact(a, k), exact(b, k), exact(found.x, k),
                                exact(found.residual_norms, k));
          });
    }
  });
}

TEST_CASE("properties: lstsq") { check_solver("lstsq", false); }

TEST_CASE("properties: gram_solve") { check_solver("gram_solve", true); }

TEST_CASE("properties: qr_update") {
  for_random_calls("qr_update", []<class T>(Trial<T>& trial) {
    const int n = trial.columns;
    const double forget = std::array{1.0, 0.9, 1e-9, 0.0}.at(trial.dice.between(0, 3));
    const Batch<T> r = trial.matrices(n, n);
    const Batch<T> rows = trial.matrices(trial.rows, n);
    const Solved<T> found = updated(target(), r, rows, forget);
    for (std::int64_t b = 0; b < r.count(); ++b) {
      Exact stack(n + trial.rows, n);
      stack << Exact(exact(r, b).template triangularView<Eigen::Upper>()) * std::sqrt(Long{forget}),
          exact(rows, b);
      if (forget == 0) stack.topRows(n).setZero();
      const Exact next = exact(found.x, b).template triangularView<Eigen::Upper>();
      // A row that has faded has lost its subnormal entries.
      const bool has_faded =
          0 < forget && forget < 1 && (next.diagonal().real().array() == 0).any();
      const Sizes sizes = column_norms(stack).array() + least<T> / (has_faded ? eps<T> : 1);
      const auto ratio = [&] {
        const Exact error =
            (next.adjoint() * next - stack.adjoint() * stack) * sizes.cwiseInverse().asDiagonal();
        return trial.ratio(error.cwiseAbs().rowwise().maxCoeff(), sizes);
      };
      trial.judge(b, found.status(b), stack.allFinite(),
                  identical(found.x.select({b}), r.select({b})),
                  trial.overflow_at(sizes.maxCoeff()), ratio);
    }
  });
}

TEST_CASE("properties: power iteration") {
  for_random_calls("power_iteration", []<class T>(Trial<T>& trial) {
    const int n = trial.rows;
    const Batch<T> a = trial.matrices(n, n);
    const Batch<T> start = trial.matrices(trial.dice.one_in(2) ? n : 1, 1);
    const Dominant<T> found =
        dominant(target(), a, {.max_iterations = 100},
                 start.rows() == n ? start : Batch<T>(0, 0, 0), trial.dice.layout());
    for (std::int64_t b = 0; b < a.count(); ++b) {
      const Status status = found.status(b);
      const auto vector = found.vectors.view().slice(b, 1);
      const auto excuses = [&](Status) {
        const Exact given = exact(a, b);
        if (status != Status::not_converged) return trial.overflow_at(given.norm())(status);
        // Otherwise one eigenvalue is more than twice any other, and the steps are enough.
        return given.lazyProduct(given).norm() < 0.95L * given.squaredNorm();
      };
      const bool is_spoilt = status == Status::not_converged
                                 ? orthogonality_loss(vector).ratio < limit
                                 : all_nan(found.vectors.select({b}));
      trial.judge(b, status, exact(a, b).allFinite(), is_spoilt, excuses, [&] {
        if (n <= 9) {
          const Long radius = spectral_radius(exact(a, b));
          INFO("the eigenvalue is ", found.values(b), ", and the radius ", radius);
          CHECK(std::abs(abs(exact(found.values, b)(0)) - radius) <= radius / 100 + least<T>);
        }
        return worse(
            eigenpair_residual(a.view().slice(b, 1), found.values.view().slice(b, 1), vector),
            orthogonality_loss(vector));
      });
    }
  });
}

TEST_CASE("properties: eigh") {
  for_random_calls("eigh", []<class T>(Trial<T>& trial) {
    const int n = trial.rows;
    const Triangle triangle = trial.dice.one_in(2) ? Triangle::lower : Triangle::upper;
    const Batch<T> a = only(triangle, trial.matrices(n, n));
    const Spectrum<T> found =
        spectrum(target(), a,
                 {.options = {triangle, some_of(trial.dice, n)}, .layout = trial.dice.layout()});
    for (std::int64_t b = 0; b < a.count(); ++b) {
      const Exact whole = hermitian_from(triangle, a, b);
      const auto vectors = found.vectors.view().slice(b, 1);
      trial.judge(b, found.status(b), whole.allFinite(),
                  all_nan(found.values.select({b})) && all_nan(found.vectors.select({b})),
                  trial.overflow_at(whole.norm()), [&] {
                    CHECK(ascend(found.values.select({b})));
                    return worse(eigh_residual(a.view().slice(b, 1),
                                               found.values.view().slice(b, 1), vectors, triangle),
                                 orthogonality_loss(vectors));
                  });
    }
  });
}

TEST_CASE("properties: generalized eigh") {
  for_random_calls("eigh with b", []<class T>(Trial<T>& trial) {
    const int n = trial.rows;
    const Batch<T> a = trial.matrices(n, n);
    // Each sensor has a gain, whose square is normal.
    const auto gains = Batch<Real<T>>(a.count(), n, 1).assign([&](auto k, auto, auto) {
      const int e = trial.tame[k] ? 3 : trial.dice.template exponent<T>() / 2;
      return std::ldexp(
          1.0, std::clamp(e, Limits<T>::min_exponent / 2 + 1, Limits<T>::max_exponent / 2 - 1));
    });
    Batch<T> b = positive_definite<T>(a.count(), n);
    b.assign([&](auto k, auto i, auto j) { return b(k, i, j) * gains(k, i) * gains(k, j); });
    const Spectrum<T> found = spectrum(target(), a, {{.select = some_of(trial.dice, n)}, b});
    for (std::int64_t k = 0; k < a.count(); ++k) {
      const Sizes gain = exact(gains, k).real();
      const auto evened = [&](const Batch<T>& x) -> Exact {
        return hermitian_from(Triangle::lower, x, k).cwiseQuotient(gain * gain.transpose());
      };
      const auto ratio = [&] {
        const Exact v = gain.asDiagonal() * exact(found.vectors, k);
        const Exact bv = evened(b) * v;
        const Exact loss = v.adjoint() * bv - Exact::Identity(v.cols(), v.cols());
        const Exact error = evened(a) * v - bv * exact(found.values, k).col(0).asDiagonal();
        return trial.ratio(column_norms(loss) + column_norms(error) / (evened(a).norm() + least<T>),
                           Sizes::Ones(v.cols()));
      };
      trial.judge(k, found.status(k), evened(a).allFinite(), all_nan(found.vectors.select({k})),
                  trial.overflow_at(2 * evened(a).norm()), ratio);
    }
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
