// Power iteration as a function of a batch, and what its results must satisfy.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// The default tolerance is a ratio of 16. The rest is for the rounding in the kernels' own test.
inline constexpr double power_limit = 20;

template <class T>
struct Dominant {
  Batch<T> values;
  Batch<T> vectors;
  Batch<Status> status;
  Batch<std::int32_t> iterations;
  Batch<Real<T>> residual_norms;

  Dominant select(const std::vector<std::int64_t>& numbers) const {
    return {values.select(numbers), vectors.select(numbers), status.select(numbers),
            iterations.select(numbers), residual_norms.select(numbers)};
  }

  friend bool identical(const Dominant& a, const Dominant& b) {
    return identical(a.values, b.values) && identical(a.vectors, b.vectors) &&
           identical(a.status, b.status) && identical(a.iterations, b.iterations) &&
           identical(a.residual_norms, b.residual_norms);
  }
};

/// An empty `start` stands for none.
template <class T>
Dominant<T> dominant(const Target& on, const Batch<T>& a,
                     std::type_identity_t<PowerOptions<T>> options = {},
                     const std::type_identity_t<Batch<T>>& start = {0, 0, 0},
                     Layout layout = Layout::column_major) {
  const std::int64_t count = a.count();
  Dominant<T> out{{count, 1, 1, layout},
                  {count, a.rows(), 1, layout},
                  {count, 1, 1, layout},
                  {count, 1, 1, layout},
                  {count, 1, 1, layout}};
  const auto call = [&](auto given, auto first, auto iterations, auto residual_norms,
                        auto... outputs) {
    if (first.rows > 0) options.start = first;
    options.iterations = iterations;
    options.residual_norms = residual_norms;
    power_iteration(on, given, outputs..., options);
  };
  with_views(on, call, a, start, out.iterations, out.residual_norms, out.values, out.vectors,
             out.status);
  return out;
}

/// Each vector has unit length, and the standard phase.
template <class T>
bool in_standard_form(const Batch<T>& vectors) {
  const Batch<T> lengths2 = product(adjoint(vectors), vectors);
  return have_standard_phase(vectors) && difference(lengths2, identity<T>(vectors.count(), 1, 1)) <
                                             2 * (4 + std::sqrt(vectors.rows()));
}

template <class T>
void check_eigenpairs(const Batch<T>& a, const Dominant<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(in_standard_form(found.vectors));
  const Worst residual = eigenpair_residual(a.view(), found.values.view(), found.vectors.view());
  CHECK_MESSAGE(residual.ratio < power_limit, "matrix ", residual.matrix);
}

}  // namespace covey::testing
