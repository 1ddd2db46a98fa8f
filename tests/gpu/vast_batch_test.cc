#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"
#include "tests/support/vendor.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

// This needs 9 GB. Only the last matrix is not zero. It starts past element 2^31, and in a block
// past 65,535.
TEST_CASE("a batch may have more than 2^31 elements") {
  constexpr int n = 32;
  constexpr std::int64_t count = (std::int64_t{1} << 31) / (n * n) + 2;
  const auto host = hermitian_part(with_clear_gap<float>(1, n));
  const DeviceBuffer<float> matrices(count * n * n);
  const DeviceBuffer<float> columns(count * (n + 1));
  const DeviceBuffer<Status> statuses(count);
  const auto a = column_major(matrices.data(), count, n, n);
  const auto column = vectors(columns.data(), count, n);
  const auto status = scalars(statuses.data(), count);
  const auto refill = [&] {
    vendor::check(cudaMemset(a.data, 0, matrices.size() * sizeof(float)));
    vendor::check(
        cudaMemcpy(&a(count - 1), &host.view()(0), sizeof(float) * n * n, cudaMemcpyDefault));
  };
  const auto last_of = [](View<float> view) {
    Batch<float> last(1, view.rows, view.columns);
    vendor::check(cudaMemcpy(&last(0), &view(count - 1), sizeof(float) * view.rows * view.columns,
                             cudaMemcpyDefault));
    return last;
  };

  refill();
  power_iteration(target(), a, scalars(columns.data() + count * n, count), column, status);
  CHECK(identical(last_of(column), dominant(target(), host).vectors));
  qr_in_place(target(), a, column, status);
  CHECK(identical(last_of(a), factor_in_place(target(), host).a));
  refill();
  eigh(target(), a, column, a, status);
  CHECK(identical(last_of(a), spectrum(target(), host).vectors));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
