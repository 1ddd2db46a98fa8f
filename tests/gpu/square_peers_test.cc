// The functions of covey/solve.h, against Eigen and NVIDIA's batched routines.
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "fixtures/vendor_solve.h"
#include "tests/gpu/peers.h"
#include "tests/support/square_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("gpu");

/// Calls `visit(a, b)` with matrices that suit the call, and one or three right-hand sides.
template <class T, class Visit>
void for_each_system(const SquareCall<T>& asked, const Visit& visit) {
  for_each_batch({{3, 3}, {16, 16}, {33, 33}, {130, 130}}, [&](int count, Extents shape) {
    if (shape.rows > 100 && count > 2) return;  // The reference is slow.
    const auto a = sound_for(asked, count, shape.rows);
    const auto b = noise<T>(count, shape.rows, count % 2 == 0 ? 3 : 1);
    check_answer(target(), asked, a, b);
    if (count > 0) visit(a, b);
  });
}

/// Returns `a` and `b` as `routines(factored, each_b)` leaves them.
template <class T, class Routines>
std::pair<Batch<T>, Batch<T>> after(Batch<T> a, Batch<T> b, const Routines& routines) {
  const auto call = [&](View<T> matrices, View<T> sides) {
    const vendor::Factored<T> factored(matrices);
    const vendor::Each<T> each_b(sides);
    routines(factored, each_b);
    vendor::check(cudaDeviceSynchronize());
  };
  with_views(target(), call, a, b);
  return {a, b};
}

/// Zeros in place of the NaN that `sound_for` leaves where covey must not read.
template <class T>
Batch<T> without_nan(const Batch<T>& a) {
  const auto plain = [](double part) { return std::isnan(part) ? 0 : part; };
  return Batch(a).assign([&](auto... at) {
    return narrow<T>({plain(std::real(a(at...))), plain(std::imag(a(at...)))});
  });
}

TEST_EVERY_SCALAR("peers: solve and inv agree with Eigen, getrsBatched and getriBatched") {
  for_each_system<T>({Square::solve}, [](const Batch<T>& a, const Batch<T>& b) {
    const auto getrs = [](const auto& lu, const auto& x) {
      lu.getrf();
      lu.getrs(x);
    };
    const auto getri = [](const auto& lu, const auto& inverse) {
      lu.getrf();
      lu.getri(inverse);
    };
    CHECK(difference(answer(target(), {Square::solve}, a, b).x, after(a, b, getrs).second) <
          qr_limit);
    CHECK(difference(answer(target(), {Square::inv}, a).x, after(a, a, getri).second) < qr_limit);
  });
}

TEST_EVERY_SCALAR("peers: det and slogdet agree with Eigen, and with getrfBatched's pivots") {
  for_each_system<T>({Square::slogdet}, [](const Batch<T>& a, const Batch<T>& b) {
    const std::int64_t n = a.rows();
    std::vector<int> swaps;
    const Batch<T> lu = after(a, b, [&](const auto& factored, const auto& /*b*/) {
                          factored.getrf();
                          vendor::check(cudaDeviceSynchronize());
                          swaps = factored.pivots.download();
                        }).first;
    const Solved<T> plain = answer(target(), {Square::det}, a);
    const Solved<T> apart = answer(target(), {Square::slogdet}, a);
    // A determinant has the errors of n factors, on either side.
    const double limit = (qr_limit + 8 * static_cast<double>(n)) * eps<T>;
    for (const std::int64_t m : sample_of(a.count())) {
      Wide theirs = 1;
      for (std::int64_t k = 0; k < n; ++k)
        theirs *= Wide(swaps[m * n + k] == k + 1 ? lu(m, k, k) : -lu(m, k, k));
      const double logarithm = std::log(std::abs(theirs));
      CHECK(std::abs(Wide(plain.x(m)) - theirs) < limit * std::abs(theirs));
      CHECK(std::abs(Wide(apart.x(m)) - theirs / std::abs(theirs)) < limit);
      CHECK(std::abs(apart.residual_norms(m) - logarithm) <
            limit + 2 * eps<T> * std::abs(logarithm));
    }
  });
}

TEST_EVERY_SCALAR(
    "peers: Cholesky and its solves agree with Eigen, potrfBatched and potrsBatched") {
  for_each_system<T>({Square::cholesky}, [](const Batch<T>& a, const Batch<T>& b) {
    const auto [factored, x] = after(without_nan(a), b, [](const auto& llt, const auto& sides) {
      llt.potrf();
      llt.potrs(sides);
    });
    CHECK(difference(answer(target(), {Square::cholesky}, a).x,
                     adjoint(upper_triangle(adjoint(factored), a.rows()))) < qr_limit);
    CHECK(difference(answer(target(), {Square::solve, true}, a, b).x, x) < qr_limit);
    CHECK(difference(answer(target(), {Square::cholesky_solve}, factored, b).x, x) < qr_limit);
  });
}

TEST_EVERY_SCALAR("peers: solve_triangular agrees with Eigen and trsmBatched") {
  for (const SquareCall<T>& asked : every_square_call<T>()) {
    if (asked.function != Square::solve_triangular) continue;
    const auto trsm = [&](const auto& triangle, const auto& x) {
      vendor::trsm_batched(
          CUBLAS_SIDE_LEFT,
          asked.triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
          asked.adjoint ? vendor::adjoint<T> : CUBLAS_OP_N, triangle.a, x);
    };
    for_each_system(asked, [&](const Batch<T>& a, const Batch<T>& b) {
      CHECK(difference(answer(target(), asked, a, b).x, after(without_nan(a), b, trsm).second) <
            qr_limit);
    });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
