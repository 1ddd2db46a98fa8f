// The samples in the docs that no example holds. tests/product/test_docs.py checks that they match.
#include <complex>
#include <cstddef>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using Sample = std::complex<float>;

TEST_SUITE_BEGIN("gpu");

TEST_CASE("docs: the README's call runs") {
  const DeviceBuffer<Sample> samples(std::vector<Sample>(std::size_t{257} * 64 * 4, 1));
  const DeviceBuffer<Sample> tau(std::size_t{257} * 4);
  const DeviceBuffer<Status> status(257);
  CUstream_st* const stream = nullptr;

  const covey::Cuda gpu{.stream = stream};  // Or covey::Cpu{}, with host memory.
  covey::qr_in_place(gpu, covey::row_major(samples, 257, 64, 4),  // batch, rows, columns
                     covey::vectors(tau, 257, 4), covey::scalars(status, 257));

  CHECK(std::abs(samples.download()[0]) == doctest::Approx(8));
}

TEST_CASE("docs: a workspace is sized and used") {
  // R alone of a tall matrix has no output that could hold the reflectors.
  constexpr std::size_t m = 1024;
  constexpr std::size_t n = 256;
  const DeviceBuffer<Sample> ones(std::vector<Sample>(m * n, 1));
  const DeviceBuffer<Sample> triangle(n * n);
  const DeviceBuffer<Status> statuses(1);
  const auto a = row_major(ones, 1, m, n);
  const auto r = row_major(triangle, 1, n, n);
  const auto status = scalars(statuses, 1);
  CUstream_st* const stream = nullptr;

  const auto frame = [&](const auto& on) { covey::qr_r(on, a, r, status); };
  const covey::DeviceBuffer<std::byte> scratch(covey::workspace_bytes(covey::Cuda{}, frame));
  frame(covey::Cuda{.stream = stream, .workspace = scratch});

  CHECK(scratch.size() > 0);
  CHECK(std::abs(triangle.download()[0]) == doctest::Approx(32));
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("interface");

TEST_CASE("docs: a regression test is three lines") {
  const auto batch = noise<Sample>(100, 6, 6);
  const auto a = batch.view();
  const Cpu executor;

  const covey::Comparison found = covey::compare_eigh(executor, a);
  CHECK_MESSAGE(found.residual.ratio < 30, "matrix ", found.residual.matrix);
  CHECK_MESSAGE(found.disagreement.ratio < 30, "matrix ", found.disagreement.matrix);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
