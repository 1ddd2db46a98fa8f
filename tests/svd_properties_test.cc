// The functions of covey/svd.h, on random matrices from all over each type's range.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "covey/covey.h"
#include "tests/support/properties.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

/// The reference's, in complex128 and at a scale of 1, where nothing can overflow.
struct Normalised {
  Long norm;
  Batch<Wide> a;

  explicit Normalised(const Exact& given)
      : norm(std::max(given.norm(), std::numeric_limits<Long>::min())),
        a(1, given.rows(), given.cols()) {
    a.assign([&](auto, auto i, auto j) { return Wide(given(i, j) / norm); });
  }

  Sizes values() const {
    return exact(decomposed(reference, {ViaSvd::svdvals}, a).real, 0).real() * norm;
  }
  Exact inverse(double rcond) const {
    return exact(decomposed(reference, {.function = ViaSvd::pinv, .rcond = rcond}, a).left, 0) /
           norm;
  }
};

template <class T>
void check_factors(Trial<T>& trial) {
  const Batch<T> a = trial.matrices(trial.rows, trial.columns);
  SvdCall<T> asked{.function = static_cast<ViaSvd>(trial.dice.between(0, 2)),
                   .layout = trial.dice.layout()};
  if (asked.function != ViaSvd::full_svd && trial.dice.one_in(4))
    asked.largest = trial.dice.between(1, std::min(trial.rows, trial.columns));
  CAPTURE(asked);
  const Decomposed<T> found = decomposed(target(), asked, a);
  for (std::int64_t matrix = 0; matrix < trial.count(); ++matrix) {
    const SvdUnits<T> units{exact(a, matrix)};
    const auto ratio = [&] {
      const Sizes values = exact(found.real, matrix).real();
      // Triplets that are all there need no second opinion.
      const bool are_all = asked.function != ViaSvd::svdvals && !asked.largest;
      const Long gap =
          are_all ? 0 : (Normalised(units.a).values().head(values.size()) - values).norm();
      return worst_of(
          {gap / units.of_a, asked.function == ViaSvd::svdvals ? 0 : svd_ratio(a, found, matrix)});
    };
    trial.judge(matrix, found.status(matrix), units.a.allFinite(),
                found.select({matrix}).is_spoilt(), trial.overflow_at(units.a.norm()), ratio);
  }
}

template <class T>
void check_polar(Trial<T>& trial) {
  const int n = std::min(trial.rows, trial.columns);
  const Batch<T> a = trial.matrices(std::max(trial.rows, trial.columns), n);
  const bool rotates = !is_complex<T> && trial.rows == trial.columns && trial.dice.one_in(2);
  const Decomposed<T> found = decomposed(
      target(),
      {.function = rotates ? ViaSvd::rotation : ViaSvd::polar, .layout = trial.dice.layout()}, a);
  for (std::int64_t matrix = 0; matrix < trial.count(); ++matrix) {
    const SvdUnits<T> units{exact(a, matrix)};
    const auto ratio = [&] {
      // H's eigenvalues are the singular values, but for their signs. The trace tells those.
      const Sizes values = Normalised(units.a).values();
      const Long trace = exact(found.right, matrix).real().trace();
      const Long short_of_all = std::abs(values.sum() - trace);
      const Long gap = rotates ? std::min(short_of_all, std::abs(short_of_all - 2 * values(n - 1)))
                               : short_of_all;
      const bool is_mirrored = rotates && determinant_of(exact(found.left, matrix)).real() < 0;
      return is_mirrored ? INFINITY : worst_of({polar_ratio(a, found, matrix), gap / units.of_a});
    };
    trial.judge(matrix, found.status(matrix), units.a.allFinite(),
                found.select({matrix}).is_spoilt(), trial.overflow_at(units.a.norm()), ratio);
  }
}

/// A change of eps |A| changes the pseudo-inverse by that times its own norm, squared, so long as
/// no singular value lies near the cutoff.
template <class T>
void check_inverses(Trial<T>& trial) {
  constexpr double rcond = 1e-3;
  const bool solves = trial.dice.one_in(2);
  const Batch<T> a = trial.matrices(trial.rows, trial.columns);
  const Batch<T> b = trial.matrices(trial.rows, trial.dice.between(1, 6));
  const Decomposed<T> found = decomposed(target(),
                                         {.function = solves ? ViaSvd::lstsq : ViaSvd::pinv,
                                          .rcond = rcond,
                                          .layout = trial.dice.layout()},
                                         a, b);
  for (std::int64_t matrix = 0; matrix < trial.count(); ++matrix) {
    const SvdUnits<T> units{exact(a, matrix)};
    const Exact sides = solves ? exact(b, matrix) : Exact::Identity(trial.rows, trial.rows);
    const bool is_finite = units.a.allFinite() && sides.allFinite();
    const Normalised known(is_finite ? units.a : Exact::Ones(1, 1));
    const Sizes values = known.values();
    const Long cutoff = rcond * values(0);
    const auto rank = (values.array() > cutoff).count();
    if (rank != (values.array() > 2 * cutoff).count() ||
        rank != (values.array() > cutoff / 2).count())
      continue;
    const Long growth = rank == 0 ? 0 : 1 / values(rank - 1);
    const auto ratio = [&]() -> double {
      const Exact x = known.inverse(rcond).lazyProduct(sides);
      const Sizes sizes = sides.colwise().norm().transpose() * (1 + known.norm * growth);
      const double of_x = trial.ratio((exact(found.left, matrix) - x).colwise().norm(),
                                      (sizes * growth).array() + least<T>);
      if (!solves) return of_x;
      const Sizes norms = (units.a.lazyProduct(x) - sides).colwise().norm();
      const double of_norms = trial.ratio((exact(found.real, matrix).real() - norms).cwiseAbs(),
                                          sizes.array() + least<T>);
      return found.ranks(matrix) == rank ? worst_of({of_x, of_norms}) : INFINITY;
    };
    trial.judge(matrix, found.status(matrix), is_finite, found.select({matrix}).is_spoilt(),
                trial.overflow_at(sides.norm() * std::max<Long>(growth, solves ? 1 : 0)), ratio);
  }
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("properties: svd") {
  for_random_calls("svd", [](auto& trial) { check_factors(trial); });
}

TEST_CASE("properties: polar") {
  for_random_calls("polar", [](auto& trial) { check_polar(trial); });
}

TEST_CASE("properties: pinv, and lstsq at any rank") {
  for_random_calls("pinv", [](auto& trial) { check_inverses(trial); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
