// Least squares, updates and products with Q, against Eigen and NVIDIA's routines.
#include <algorithm>
#include <cstdint>

#include "covey/covey.h"
#include "tests/gpu/peers.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

template <class T>
Batch<T> gels(Batch<T> a, Batch<T> b) {
  const auto call = [](View<T> matrices, View<T> sides) {
    const DeviceBuffer<int> infos(matrices.batch);
    vendor::gels_batched<T>(matrices, vendor::pointers(matrices), sides, vendor::pointers(sides),
                            infos);
    vendor::check(cudaDeviceSynchronize());
  };
  with_views(target(), call, a, b);
  return Batch<T>(a.count(), a.columns(), b.columns()).assign(b);
}

template <class T>
Batch<T> unmqr(Packed<T> packed, Batch<T> c, bool adjoint) {
  const auto each = [&](View<T> vectors, View<T> tau, View<T> product) {
    vendor::unmqr_loop(vectors, tau, product, adjoint ? vendor::adjoint<T> : CUBLAS_OP_N)();
    vendor::check(cudaDeviceSynchronize());
  };
  with_views(target(), each, packed.a, packed.tau, c);
  return c;
}

TEST_EVERY_SCALAR("peers: lstsq agrees with Eigen and gelsBatched, and its kin with Eigen") {
  for_each_batch({{3, 2}, {16, 16}, {40, 9}, {100, 70}}, [](int count, Extents shape) {
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    for (const auto& b : {noise<T>(count, shape.rows, 1), noise<T>(count, shape.rows, 2)}) {
      check_against_reference(a, b);
      if (count > 0) CHECK(difference(solved(target(), a, b).x, gels(a, b)) < qr_limit);
    }
    check_against_reference(a, noise<T>(count, shape.columns, 1), {.gram = true});
    const auto r = noise<T>(count, shape.columns, shape.columns);
    CHECK(difference(updated(target(), r, a).x, updated(reference, r, a).x) < qr_limit);
  });
}

TEST_EVERY_SCALAR("peers: products with Q agree with Eigen and unmqr") {
  for_each_batch({{3, 2}, {16, 16}, {9, 20}, {100, 70}}, [](int count, Extents shape) {
    const Packed<T> packed = factor_in_place(target(), noise<T>(count, shape.rows, shape.columns));
    const auto c = noise<T>(count, shape.rows, 3);
    const auto sample = sample_of(count);
    for (const bool adjoint : {false, true}) {
      const Batch<T> found = times_q(target(), packed, c, adjoint).x;
      CHECK(difference(found, times_q(reference, packed, c, adjoint).x) < qr_limit);
      CHECK(difference(found.select(sample),
                       unmqr<T>({packed.a.select(sample), packed.tau.select(sample), packed.status},
                                c.select(sample), adjoint)) < qr_limit);
    }
  });
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
