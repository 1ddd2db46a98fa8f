// eig and eigvals, on random matrices from all over each type's range.
#include <algorithm>
#include <cmath>
#include <cstdint>

#include "covey/covey.h"
#include "tests/support/eig_calls.h"
#include "tests/support/properties.h"

namespace covey::testing {
namespace {

/// Whether the entries that are not zero are of about one size. Otherwise the rounding errors are
/// small beside the balanced matrix, as in LAPACK, and a vector's residual in the caller's units
/// has no bound.
bool has_even_entries(const Exact& a) {
  const auto sizes = a.cwiseAbs().array();
  return (sizes == 0 || sizes * 0x1p20L >= sizes.maxCoeff()).all();
}

template <class T>
void check_eigensystems(Trial<T>& trial, Wanted wanted) {
  const Batch<T> a = trial.matrices(trial.rows, trial.rows);
  const Eigensystem<T> found = eigensystem(target(), a, wanted, trial.dice.layout());
  for (std::int64_t matrix = 0; matrix < trial.count(); ++matrix) {
    const Exact given = exact(a, matrix);
    Eigensystem<T> own = found.select({matrix});
    const auto ratio = [&] {
      CHECK(have_falling_moduli(own.values));
      CHECK(have_standard_phase(own.vectors));
      // A pair whose imaginary parts underflow still has complex vectors.
      if (!is_complex<T> && trial.tame[matrix]) CHECK(are_real_or_paired(own));
      const Exact values = exact(own.values, 0);
      const Long size = given.norm() + least<T>;
      // The traces of A and of its square tell whether a value is wrong, or is missing.
      const Long of_square =
          std::abs(given.cwiseProduct(given.transpose()).sum() - values.array().square().sum());
      CHECK(of_square / (size * size * trial.rows * eps<T>) < limit);
      if (!has_even_entries(given)) own.vectors = {1, trial.rows, 0};
      return eig_residual(a.select({matrix}), own);
    };
    trial.judge(matrix, own.status(0), given.allFinite(),
                all_nan(own.values) && all_nan(own.vectors), trial.overflow_at(given.norm()),
                ratio);
  }
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("properties: eig") {
  for_random_calls("eig", [](auto& trial) { check_eigensystems(trial, Wanted::vectors); });
}

TEST_CASE("properties: eigvals") {
  for_random_calls("eigvals", [](auto& trial) { check_eigensystems(trial, Wanted::values); });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
