#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using doctest::Contains;

TEST_SUITE_BEGIN("interface");

/// Sound arguments for two 4 x 4 matrices. No test here may get as far as writing to them.
struct Refused {
  Refused() = default;
  Refused(const Refused&) = delete;
  Refused& operator=(const Refused&) = delete;
  ~Refused() { CHECK((matrices.untouched() && columns.untouched() && statuses.untouched())); }

  void power(const PowerOptions<float>& options) const {
    power_iteration(Reference{}, a, scalars(r.data, 2), tau, status, options);
  }

  Batch<float> matrices{6, 4, 4};
  Batch<float> columns{2, 4, 1};
  Batch<Status> statuses{2, 1, 1};
  View<float> a = matrices.view().slice(0, 2);
  View<float> q = matrices.view().slice(2, 2);
  View<float> r = matrices.view().slice(4, 2);
  View<float> tau = columns.view();
  View<Status> status = statuses.view();
};

#define CHECK_REFUSED(call, text) CHECK_THROWS_WITH_AS(call, Contains(text), Error)

TEST_CASE_FIXTURE(Refused, "a wrong shape is refused with what it was and what would do") {
  CHECK_THROWS_WITH_AS(qr_in_place(Reference{}, a, vectors(tau.data, 2, 3), status),
                       "covey::qr_in_place: tau is 3 x 1, but must be 4 x 1 when a is 4 x 4",
                       Error);
  CHECK_REFUSED(qr(Reference{}, a, q.slice(0, 1), r, status),
                "q is for a batch of 1, but a has a batch of 2");
  CHECK_REFUSED(qr_r(Reference{}, a, row_major(r.data, 2, 3, 4), status), "r is 3 x 4");
  CHECK_REFUSED(qr_r(Reference{}, a, r, status.slice(0, 1)), "status is for a batch of 1");
  CHECK_REFUSED(qr_r(Reference{}, row_major(a.data, -2, 4, 4), r, status), "negative");
  CHECK_REFUSED(power({.start = vectors(q.data, 2, 3)}), "start is 3 x 1");
  a.columns = 3;
  CHECK_REFUSED(power({}), "must be square");
}

TEST_CASE_FIXTURE(Refused, "a size past the limits is refused") {
  CHECK_REFUSED(qr_r(Reference{}, row_major(a.data, 2, 1'048'577, 4), r, status),
                "limits are 1048576 rows and 256 columns");
  CHECK_REFUSED(
      qr(Reference{}, row_major(a.data, 2, 4097, 4), row_major(q.data, 2, 4097, 4097), r, status),
      "a complete Q may have at most 4096");
  CHECK_REFUSED(qr_r(Reference{}, row_major(a.data, 2, 4, 257), r, status), "257 columns");
  a.rows = a.columns = 4097;
  CHECK_REFUSED(power({}), "limits are 4096 rows and 4096 columns");
}

TEST_CASE_FIXTURE(Refused, "an output that overlaps itself or another argument is refused") {
  CHECK_REFUSED(qr_r(Reference{}, a, a, status), "r overlaps a");
  CHECK_REFUSED(qr(Reference{}, a, q, row_major(q.data + 31, 2, 4, 4), status), "r overlaps q");
  CHECK_REFUSED(qr_in_place(Reference{}, a, vectors(a.data + 5, 2, 4), status), "tau overlaps a");
  for (const auto [batch, row, column] :
       {std::array{0, 1, 4}, {16, 1, 3}, {15, 4, 1}, {16, 2, 2}}) {
    CHECK_REFUSED(qr_r(Reference{}, a, strided(r.data, 2, 4, 4, batch, row, column), status),
                  "overlap itself");
  }
}

TEST_CASE_FIXTURE(Refused, "blocks of one matrix that overlap away from their ends are refused") {
  const auto block = [&](int row, int column) {
    return strided(a.data + 6 * row + column, 1, 4, 4, 36, 6, 1);
  };
  CHECK_REFUSED(qr_r(Reference{}, block(0, 2), block(2, 0), status.slice(0, 1)), "r overlaps a");
  CHECK_REFUSED(qr_r(Cpu{}, block(2, 0), block(0, 2), status.slice(0, 1)), "r overlaps a");
}

TEST_CASE_FIXTURE(Refused, "a null pointer or an impossible stride is refused") {
  CHECK_REFUSED(qr_r(Reference{}, row_major<float>(nullptr, 2, 4, 4), r, status), "null");
  a.batch_stride = std::numeric_limits<std::int64_t>::min();
  CHECK_REFUSED(qr_r(Reference{}, a, r, status), "reach past any address");
}

TEST_CASE_FIXTURE(Refused, "an option out of range is refused") {
  CHECK_REFUSED(power({.tolerance = -1}), "tolerance is -1");
  CHECK_REFUSED(power({.tolerance = Limits<double>::quiet_NaN()}), "tolerance is nan");
  CHECK_REFUSED(power({.max_iterations = 0}), "max_iterations is 0");
  CHECK_REFUSED(power({.shift = Limits<float>::infinity()}), "shift has a part of inf");
  CHECK_REFUSED(power({.phase_reference = 4}), "from 0 to 3");
  CHECK_REFUSED(power({.phase_reference = -1}), "phase_reference is -1");
}

TEST_CASE_FIXTURE(Refused, "a wrong eigenproblem is refused") {
  const auto solve = [&](const EighOptions<float>& options) {
    eigh(Reference{}, a, tau, q, status, options);
  };
  CHECK_REFUSED(solve({.select = largest(5)}), "largest is 5");
  CHECK_REFUSED(solve({.select = smallest(-1)}), "smallest is -1, but must be from 0 to 4");
  CHECK_REFUSED(solve({.select = largest(2)}), "eigenvalues is 4 x 1");
  CHECK_REFUSED(solve({.b = r.slice(0, 1)}), "b is for a batch of 1");
  CHECK_REFUSED(solve({.b = q}), "eigenvectors overlaps b");
  CHECK_REFUSED(solve({.loading = 0.1}), "b, which is not given");
  CHECK_REFUSED(solve({.b = r, .loading = -1}), "loading is -1");
  CHECK_REFUSED(solve({.loadings = scalars(a.data, 2)}), "b, which is not given");
  CHECK_REFUSED(solve({.phase_reference = 4}), "from 0 to 3");
  CHECK_REFUSED(eigh(Reference{}, a, tau, a.transposed(), status), "eigenvectors overlaps a");
  CHECK_REFUSED(eigvalsh(Reference{}, row_major(a.data, 2, 4, 3), tau, status), "must be square");
  CHECK_REFUSED(eigvalsh(Reference{}, row_major(a.data, 2, 257, 257), tau, status),
                "limits are 256 rows");
}

TEST_CASE_FIXTURE(Refused, "a wrong solve, update or product is refused") {
  const auto solve = [&](const LstsqOptions<float>& options) {
    lstsq(Reference{}, a, q, r, tau, status, options);
  };
  CHECK_REFUSED(solve({.ridge = -1}), "ridge is -1");
  CHECK_REFUSED(solve({.ridge = 1, .ridges = scalars(a.data, 2)}), "ridge is given both");
  CHECK_REFUSED(solve({.ridges = scalars(a.data, 3)}), "ridge is for a batch of 3");
  CHECK_REFUSED(lstsq(Reference{}, a, q, q, tau, status), "x overlaps b");
  CHECK_REFUSED(lstsq(Reference{}, a, q, r, scalars(tau.data, 2), status),
                "residual_norms is 1 x 1");
  CHECK_REFUSED(gram_solve(Reference{}, row_major(a.data, 2, 4, 3), q, r, status), "must be 3 x 4");
  CHECK_REFUSED(qr_update(Reference{}, a, r, status, {.forget = 1.5}), "forget is 1.5");
  CHECK_REFUSED(qr_update(Reference{}, row_major(a.data, 2, 1, 3), r, status), "must be 3 x 3");
  CHECK_REFUSED(apply_q(Reference{}, a, tau, q, a, status), "product overlaps factors");
  CHECK_REFUSED(form_q(Reference{}, a, tau, row_major(q.data, 2, 4, 5), status),
                "q.columns is 5, but must be from 0 to 4");
  CHECK_REFUSED(qr_in_place(Reference{}, a, tau, status, {.positive_diagonal = true}),
                "raw format");
  CHECK_REFUSED(qr_r(Reference{}, a, r, status, {.pivots = vectors<std::int32_t>(nullptr, 2, 3)}),
                "pivots is 3 x 1");
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): doctest decides on a skip at start-up.
TEST_CASE_FIXTURE(Refused, "asking for a GPU that is not there is an error" *
                               doctest::skip(gpu_name().has_value())) {
  CHECK_THROWS_WITH_AS(qr_r(Cuda{}, a, r, status), Contains("cannot use a GPU"), DeviceError);
  CHECK_THROWS_AS(DeviceBuffer<float>(1), DeviceError);
}

TEST_CASE("outputs may interleave in one array of records") {
  struct Record {
    std::array<float, 4> a;
    std::array<float, 2> tau;
    Status status;
  };
  std::vector<Record> records(3, {{3, 4, 0, 1}, {}, Status::overflow});
  qr_in_place(Reference{}, strided(records[0].a.data(), 3, 2, 2, 7, 1, 2),
              strided(records[0].tau.data(), 3, 2, 1, 7, 1, 1),
              strided(&records[0].status, 3, 1, 1, 7, 1, 1));
  CHECK(records[2].status == Status::ok);
  CHECK(records[2].a[0] == doctest::Approx(-5));
}

TEST_CASE("a buffer of CUDA's complex types needs no cast") {
  struct Float2 {
    float x;
    float y;
  };
  const std::array<Float2, 2> buffer{{{1, 2}, {3, 4}}};
  const auto view = vectors(buffer.data(), 1, 2);
  static_assert(std::is_same_v<decltype(view), const View<const std::complex<float>>>);
  CHECK(static_cast<const void*>(&view(0, 1)) == &buffer[1]);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
