// The functions of covey/svd.h, against Eigen and cuSOLVER's batched routines.
#include <algorithm>
#include <cstdint>

#include "covey/covey.h"
#include "fixtures/vendor_svd.h"
#include "tests/gpu/peers.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

/// By gesvdjBatched, or past its limit by gesvdaStridedBatched.
template <class T>
Batch<Real<T>> cusolvers_values(Batch<T> a) {
  Batch<Real<T>> values(a.count(), a.columns(), 1);
  Batch<T> u = a;
  Batch<T> v(a.count(), a.columns(), a.columns());
  const auto call = [](View<T> matrices, View<Real<T>> s, View<T> left, View<T> right) {
    const vendor::SvdBatch<T> batch{matrices.data, s.data, static_cast<int>(matrices.rows),
                                    static_cast<int>(matrices.columns),
                                    static_cast<int>(matrices.batch)};
    const auto run = batch.m <= 32 ? vendor::jacobi_svd(batch)
                                   : vendor::approximate_svd(batch, left.data, right.data);
    run();
    vendor::check(cudaDeviceSynchronize());
  };
  with_views(target(), call, a, values, u, v);
  return values;
}

TEST_EVERY_SCALAR("peers: the SVD agrees with Eigen, gesvdjBatched and gesvdaStridedBatched") {
  for_each_batch({{3, 3}, {16, 16}, {30, 7}, {64, 33}}, [](int count, Extents shape) {
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    const Decomposed<T> found = decomposed(target(), {}, a);
    check_svd(a, found);
    for (const ViaSvd function : {ViaSvd::svdvals, ViaSvd::pinv, ViaSvd::polar, ViaSvd::lstsq})
      check_decomposed(target(), {function}, a, noise<T>(count, shape.rows, 2));
    if (count > 0) CHECK(difference(found.real, cusolvers_values(a)) < svd_limit * shape.rows);
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
