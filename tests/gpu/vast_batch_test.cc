#include <cuda_runtime_api.h>

#include <complex>
#include <cstddef>
#include <cstdint>

#include "covey/covey.h"
#include "fixtures/vendor.h"
#include "tests/support/eig_calls.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/power_calls.h"
#include "tests/support/qr_calls.h"
#include "tests/support/solver_calls.h"
#include "tests/support/square_calls.h"
#include "tests/support/svd_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

// This needs 10 GB. Only the last matrix is not zero. It starts past element 2^31, and in a block
// past 65,535.
TEST_CASE("a batch may have more than 2^31 elements") {
  constexpr int n = 32;
  constexpr std::int64_t count = (std::int64_t{1} << 31) / (n * n) + 2;
  const auto host = hermitian_part(with_clear_gap<float>(1, n));
  const DeviceBuffer<float> matrices(count * n * n);
  const DeviceBuffer<float> columns(count * (2 * n + 1));
  const DeviceBuffer<Status> statuses(count);
  const auto a = column_major(matrices.data(), count, n, n);
  const auto column = vectors(columns.data(), count, n);
  const auto other = vectors(columns.data() + count * n, count, n);
  const auto number = scalars(columns.data() + 2 * count * n, count);
  const auto status = scalars(statuses.data(), count);
  const auto refill = [&] {
    vendor::check(cudaMemset(a.data, 0, matrices.size() * sizeof(float)));
    for (float* const to : {&a(0), &a(count - 1)})
      vendor::check(cudaMemcpy(to, &host.view()(0), sizeof(float) * n * n, cudaMemcpyDefault));
  };
  const auto last_of = [](View<float> view) {
    Batch<float> last(1, view.rows, view.columns);
    vendor::check(cudaMemcpy(&last(0), &view(view.batch - 1),
                             sizeof(float) * view.rows * view.columns, cudaMemcpyDefault));
    return last;
  };

  refill();
  power_iteration(target(), a, number, column, status);
  const Batch<float> v = dominant(target(), host).vectors;
  CHECK(identical(last_of(column), v));
  lstsq(target(), a, column, other, number, status);
  CHECK(identical(last_of(other), solved(target(), host, v).x));
  gram_solve(target(), a, column, other, status);
  // A smaller batch would get more lanes for each matrix, and so other rounding errors.
  CHECK((identical(last_of(other), last_of(other.slice(0, 1))) && !all_nan(last_of(other))));
  solve(target(), a, column, other, status);
  CHECK(identical(last_of(other), answer(target(), {Square::solve}, host, v).x));
  solve_triangular(target(), a, column, other, status);
  CHECK(identical(last_of(other),
                  answer(target(), {Square::solve_triangular, false, Triangle::upper}, host, v).x));
  svdvals(target(), a, other, status);
  CHECK(identical(last_of(other), decomposed(target(), {ViaSvd::svdvals}, host).real));
  qr_update(target(), column.transposed(), a, status);
  CHECK(identical(last_of(a), updated(target(), host, adjoint(v)).x));

  refill();
  qr_in_place(target(), a, other, status);
  const Packed<float> packed = factor_in_place(target(), host);
  CHECK(identical(last_of(a), packed.a));
  apply_q(target(), a, other, column, column, status);
  CHECK(identical(last_of(column), times_q(target(), packed, v, false).x));
  form_q(target(), a, other, column, status);
  CHECK(identical(last_of(column), formed_q(target(), packed, 1).x));

  refill();
  eigvals(target(), a, vectors(reinterpret_cast<std::complex<float>*>(columns.data()), count, n),
          status);
  const auto values = eigensystem(target(), host, Wanted::values).values;
  CHECK(last_of(vectors(columns.data(), count, 2 * n))(0) == values(0).real());
  eigh(target(), a, column, a, status);
  CHECK(identical(last_of(a), spectrum(target(), host).vectors));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
