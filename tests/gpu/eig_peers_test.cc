// eig and eigvals, against Eigen and cuSOLVER's Xgeev.
#include "covey/covey.h"
#include "fixtures/vendor_eig.h"
#include "tests/gpu/peers.h"
#include "tests/support/eig_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

template <class T>
Batch<ComplexOf<T>> cusolvers_values(Batch<T> a) {
  Batch<ComplexOf<T>> values(a.count(), a.rows(), 1);
  const auto call = [](View<T> matrices, View<ComplexOf<T>> found) {
    const auto run = vendor::geev_loop(matrices, found, /*with_vectors=*/false);
    run();
    vendor::check(cudaDeviceSynchronize());
  };
  with_views(target(), call, a, values);
  return values;
}

TEST_EVERY_SCALAR("peers: eig and eigvals agree with Eigen and Xgeev") {
  for_each_batch({{3, 3}, {8, 8}, {20, 20}, {70, 70}}, [](int count, Extents shape) {
    const auto a = noise<T>(count, shape.rows, shape.rows);
    const Eigensystem<T> found = eigensystem(target(), a);
    check_eigensystem(a, found);
    if (count == 0) return;
    const auto some = sample_of(count);
    const double bound = eig_limit * shape.rows;
    for (const auto& values : {found.values.select(some),
                               eigensystem(target(), a, Wanted::values).values.select(some)}) {
      CHECK(distance_as_sets(values, cusolvers_values(a.select(some))) < bound);
      CHECK(distance_as_sets(
                values, eigensystem(reference, a.select(some), Wanted::values).values) < bound);
    }
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
