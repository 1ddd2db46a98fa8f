// The eigensolver against Eigen and cuSOLVER.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>

#include "covey/covey.h"
#include "fixtures/vendor_eigh.h"
#include "tests/gpu/peers.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

/// The same eigenvalues, and the same last vector up to its phase.
template <class T>
void check_agreement(const Spectrum<T>& found, const Spectrum<T>& theirs) {
  const std::int64_t n = found.vectors.rows();
  const auto sizes = [&](const Batch<T>& v) {
    return Batch<Real<T>>(v.count(), n, 1).assign([&](auto b, auto i, auto) {
      return std::abs(v(b, i, n - 1));
    });
  };
  CHECK(difference(found.values, theirs.values) < eigh_limit * static_cast<double>(n));
  CHECK(difference(sizes(found.vectors), sizes(theirs.vectors)) <
        eigh_limit * static_cast<double>(n));
}

TEST_EVERY_SCALAR("peers: eigh agrees with Eigen, heevjBatched and XsyevBatched") {
  for_each_batch({{3, 3}, {5, 5}, {16, 16}, {33, 33}, {130, 130}}, [](int count, Extents shape) {
    const int n = shape.rows;
    const auto a = hermitian_part(with_clear_gap<T>(count, n));
    const Spectrum<T> found = spectrum(target(), a);
    check_spectrum(a, found);
    check_agreement(found, spectrum(reference, a));
    if (count == 0) return;

    const auto sample = sample_of(count);
    for (const auto prepare : {vendor::jacobi_solver<T>, vendor::tridiagonal_solver<T>}) {
      Spectrum<T> theirs{{std::ssize(sample), n, 1}, a.select(sample), {0, 1, 1}};
      const auto call = [&](View<T> v, View<Real<T>> w) {
        prepare({v.data, w.data, n, static_cast<int>(v.batch)})();
      };
      with_views(target(), call, theirs.vectors, theirs.values);
      check_agreement(found.select(sample), theirs);
    }
  });
}

TEST_EVERY_SCALAR("peers: the generalized problem agrees with Eigen and hegvd") {
  for_each_batch({{3, 3}, {16, 16}, {33, 33}, {130, 130}}, [](int count, Extents shape) {
    const int n = shape.rows;
    const auto a = hermitian_part(with_clear_gap<T>(count, n));
    const auto b = positive_definite<T>(count, n);
    const Spectrum<T> found = spectrum(target(), a, {.b = b});
    check_pencil(a, b, found);
    check_agreement(found, spectrum(reference, a, {.b = b}));

    const auto sample = sample_of(count);
    Spectrum<T> theirs{{std::ssize(sample), n, 1}, a.select(sample), {0, 1, 1}};
    auto factors = b.select(sample);
    const auto query = pick<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize,
                               cusolverDnChegvd_bufferSize, cusolverDnZhegvd_bufferSize);
    const auto routine =
        pick<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd);
    const auto each = [&](View<T> v, View<T> l, View<Real<T>> w) {
      for (int k = 0; k < v.batch; ++k) {
        solve<T>(query, routine, CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_MODE_VECTOR,
                 CUBLAS_FILL_MODE_LOWER, n, cast(&v(k)), n, cast(&l(k)), n, &w(k));
      }
    };
    with_views(target(), each, theirs.vectors, factors, theirs.values);
    check_agreement(found.select(sample), theirs);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
