// QR and power iteration against Eigen and cuSOLVER.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "fixtures/vendor.h"
#include "tests/gpu/peers.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

template <class T>
Packed<T> geqrf(const Batch<T>& a) {
  const auto m = static_cast<int>(a.rows());
  const auto n = static_cast<int>(a.columns());
  Packed<T> out{a, {a.count(), std::min(m, n), 1}, {0, 1, 1}};
  const auto query = [](auto handle, int rows, int columns, auto* data, int leading, auto* /*tau*/,
                        int* size) {
    return pick<T>(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize,
                   cusolverDnCgeqrf_bufferSize,
                   cusolverDnZgeqrf_bufferSize)(handle, rows, columns, data, leading, size);
  };
  const auto routine =
      pick<T>(cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf);
  const auto each = [&](View<T> packed, View<T> tau) {
    for (int b = 0; b < a.count(); ++b)
      solve<T>(query, routine, m, n, cast(&packed(b)), m, cast(&tau(b)));
  };
  with_views(target(), each, out.a, out.tau);
  return out;
}

template <class T>
Batch<T> ungqr(const Batch<T>& packed, Batch<T> tau) {
  const auto m = static_cast<int>(packed.rows());
  const auto k = static_cast<int>(tau.rows());
  auto q = Batch<T>(packed.count(), m, k).assign(packed);
  const auto query = pick<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                             cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
  const auto routine =
      pick<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
  const auto each = [&](View<T> vectors, View<T> taus) {
    for (int b = 0; b < q.count(); ++b)
      solve<T>(query, routine, m, k, k, cast(&vectors(b)), m, cast(&taus(b)));
  };
  with_views(target(), each, q, tau);
  return q;
}

/// Overwrites Hermitian matrices with their eigenvectors, and returns the ascending eigenvalues.
template <class T>
Batch<Real<T>> heevd(Batch<T>& a) {
  const auto n = static_cast<int>(a.rows());
  Batch<Real<T>> values(a.count(), n, 1);
  const auto query = pick<T>(cusolverDnSsyevd_bufferSize, cusolverDnDsyevd_bufferSize,
                             cusolverDnCheevd_bufferSize, cusolverDnZheevd_bufferSize);
  const auto routine =
      pick<T>(cusolverDnSsyevd, cusolverDnDsyevd, cusolverDnCheevd, cusolverDnZheevd);
  const auto each = [&](View<T> v, View<Real<T>> w) {
    for (int b = 0; b < a.count(); ++b) {
      solve<T>(query, routine, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, cast(&v(b)), n,
               &w(b));
    }
  };
  with_views(target(), each, a, values);
  return values;
}

TEST_EVERY_SCALAR("peers: qr agrees with Eigen and geqrf, and ungqr accepts its reflectors") {
  for_each_batch(
      {{3, 3}, {6, 4}, {16, 16}, {9, 20}, {33, 33}, {100, 70}}, [](int count, Extents shape) {
        const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
        const Packed<T> found = factor_in_place(target(), a);
        const Packed<T> eigen = factor_in_place(reference, a);
        CHECK(found.status.all_are(Status::ok));
        CHECK(difference(found.a, eigen.a) < qr_limit);
        CHECK(difference(found.tau, eigen.tau) < qr_limit);

        const auto sample = sample_of(count);
        const auto packed = found.a.select(sample);
        const auto tau = found.tau.select(sample);
        const Packed<T> theirs = geqrf(a.select(sample));
        CHECK(difference(packed, theirs.a) < qr_limit);
        CHECK(difference(tau, theirs.tau) < qr_limit);
        check_factors(a.select(sample),
                      {ungqr(packed, tau), upper_triangle(packed, tau.rows()), found.status});
      });
}

TEST_EVERY_SCALAR("peers: power iteration agrees with Eigen, and with heevd's last pair") {
  for_each_batch({{3, 3}, {5, 5}, {16, 16}, {33, 33}, {130, 130}}, [](int count, Extents shape) {
    const int n = shape.rows;
    const auto a = hermitian_part(with_clear_gap<T>(count, n));
    const Dominant<T> found = dominant(target(), a);
    const double limit = 2 * power_limit * std::sqrt(n);
    check_eigenpairs(a, found);
    CHECK(difference(found.values, dominant(reference, a).values) < limit);

    const Dominant<T> sample = found.select(sample_of(count));
    auto vectors = a.select(sample_of(count));
    const auto values = heevd(vectors);
    for (int b = 0; b < vectors.count(); ++b) {
      Wide cosine = 0;
      for (int i = 0; i < n; ++i)
        cosine += std::conj(Wide(vectors(b, i, n - 1))) * Wide(sample.vectors(b, i));
      CHECK(std::abs(Wide(sample.values(b)) - Wide(values(b, n - 1))) < limit * eps<T>);
      CHECK(std::abs(std::abs(cosine) - 1) < limit * eps<T>);
    }
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
