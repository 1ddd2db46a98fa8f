// The scaling and the rank rule of solve and inv, and the determinants.
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/square_calls.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

/// Each row, and each column, is multiplied by 2^exponent(its number).
template <class T>
Batch<T> in_units(const Batch<T>& a, auto of_row, auto of_column) {
  return Batch(a).assign([&](auto b, auto i, auto j) {
    return a(b, i, j) * std::ldexp(Real<T>{1}, of_row(i)) * std::ldexp(Real<T>{1}, of_column(j));
  });
}

constexpr auto none = [](std::int64_t) { return 0; };

/// Far apart, and in no order.
template <class T>
int wild(std::int64_t k) {
  return static_cast<int>(k * 5 % 7 - 3) * (Limits<T>::max_exponent / 8);
}

template <class T>
Batch<T> matrix_of(const std::vector<std::vector<double>>& rows) {
  return Batch<T>(1, std::ssize(rows), std::ssize(rows)).assign([&](auto, auto i, auto j) {
    return narrow<T>(rows[i][j]);
  });
}

/// Small whole numbers, so that products of them are exact.
template <class T>
Batch<T> whole_numbers(std::int64_t count, std::int64_t rows, std::int64_t columns) {
  const auto a = noise<T>(count, rows, columns);
  return Batch(a).assign([&](auto... at) {
    return narrow<T>({std::round(9 * std::real(a(at...))), std::round(9 * std::imag(a(at...)))});
  });
}

std::vector<int> orders() {
  return target().effort<std::vector<int>>({2, 3, 6, 8, 15, 24, 40, 70}, {3, 9});
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("solve: the units of rows and columns do not matter") {
  const auto against = [](std::int64_t k) { return -wild<T>(k + 1); };
  for (const int n : orders()) {
    for (const int k : {1, 3}) {
      CAPTURE(n);
      const auto core = well_conditioned<T>(2, n, n);
      const auto b = noise<T>(2, n, k);
      const Solved<T> found =
          answer(target(), {}, in_units(core, wild<T>, [](auto j) { return wild<T>(j + 1); }),
                 in_units(b, wild<T>, none));
      CHECK(found.status.all_are(Status::ok));
      // The first pass takes a column's chance entries for the rows' units, and so costs digits.
      CHECK(difference(found.x.select({0, 1}),
                       in_units(answer(reference, {}, core, b).x, against, none)) < qr_limit * n);
      CHECK(difference(
                answer(target(), {}, in_units(core, wild<T>, none), in_units(b, wild<T>, none)).x,
                answer(reference, {}, core, b).x) < qr_limit);
      CHECK(difference(
                in_units(answer(target(), {}, in_units(core, none, wild<T>), b).x, wild<T>, none),
                answer(reference, {}, core, b).x) < qr_limit);

      const SquareCall<T> definite{.is_definite = true};
      const auto covariance = sound_for(definite, 2, n);
      const auto graded = in_units(covariance, wild<T>, wild<T>);
      CHECK(difference(in_units(answer(target(), definite, graded, in_units(b, wild<T>, none)).x,
                                wild<T>, none),
                       answer(reference, definite, covariance, b).x) < qr_limit);
    }
  }
}

TEST_EVERY_SCALAR("solve: a sparse matrix keeps its digits, whichever side has the units") {
  const auto sparse = matrix_of<T>({{1, 1, 0}, {1, 0, 1}, {0, 1, 1}});
  const auto inverse = matrix_of<T>({{0.5, 0.5, -0.5}, {0.5, -0.5, 0.5}, {-0.5, 0.5, 0.5}});
  // The wrong order would lose digits at the first, and flag the matrix at the others.
  for (const int exponent : {10, 60, -60}) {
    CAPTURE(exponent);
    const auto first = [&](std::int64_t k) { return k == 0 ? exponent : 0; };
    const auto of = [](Square function, const Batch<T>& a) {
      return answer(target(), {function}, a).x;
    };
    CHECK(difference(in_units(of(Square::inv, in_units(sparse, none, first)), first, none),
                     inverse) < qr_limit);
    CHECK(difference(in_units(of(Square::inv, in_units(sparse, first, none)), none, first),
                     inverse) < qr_limit);
    for (const auto& a : {in_units(sparse, none, first), in_units(sparse, first, none)})
      CHECK(difference(of(Square::det, a), matrix_of<T>({{std::ldexp(-2, exponent)}})) < qr_limit);
  }
}

TEST_EVERY_SCALAR("solve: units are found where both orders of scaling give one determinant") {
  const auto core = matrix_of<T>({{0, 1}, {1, 1}});
  const auto inverse = matrix_of<T>({{-1, 1}, {1, 0}});
  const auto second = [](std::int64_t k) { return k == 1 ? -60 : 0; };
  const auto of = [](const Batch<T>& a) { return answer(target(), {Square::inv}, a).x; };
  CHECK(difference(in_units(of(in_units(core, none, second)), second, none), inverse) < qr_limit);
  CHECK(difference(in_units(of(in_units(core, second, none)), none, second), inverse) < qr_limit);
}

TEST_EVERY_SCALAR("solve: rows that are nearly even are scaled before a matrix is flagged") {
  const double near_one = 1 + 4096.0 * eps<T>;
  const auto a = matrix_of<T>({{16, 16, 0}, {1, 0, 1}, {0, -1, near_one}});
  CHECK(answer(target(), {Square::inv}, a).status.all_are(Status::ok));
}

TEST_EVERY_SCALAR("solve: a wide diagonal keeps every entry of x") {
  const auto ones = Batch<T>(1, 2, 1).assign([](auto...) { return T{1}; });
  for (int exponent = 4; exponent < Limits<T>::max_exponent / 2 - 2;
       exponent += Limits<T>::max_exponent / 32) {
    CAPTURE(exponent);
    const auto half = [&](std::int64_t k) { return k == 0 ? exponent : -exponent; };
    const auto factor = in_units(identity<T>(1, 2, 2), half, none);
    const auto b = in_units(in_units(ones, half, none), half, none);
    CHECK(difference(answer(target(), {.is_definite = true}, in_units(factor, half, none), b).x,
                     ones) < qr_limit);
    CHECK(difference(answer(target(), {Square::cholesky_solve}, factor, b).x, ones) < qr_limit);
  }
}

TEST_EVERY_SCALAR("solve: where the likelier order of scaling fails, the other is tried") {
  // Scaling the rows first spoils the first block, and scaling the columns first harms the others a
  // little each. That leaves the smaller entries, yet the better condition.
  constexpr int fatal = Limits<T>::digits - 4;
  constexpr int blocks = 5;
  constexpr int mild = fatal / 3;
  const auto sparse = matrix_of<T>({{1, 1, 0}, {1, 0, 1}, {0, 1, 1}});
  const auto diagonal = Batch<T>(3, 3 * blocks, 3 * blocks).assign([&](auto, auto i, auto j) {
    return i / 3 == j / 3 ? sparse(0, i % 3, j % 3) : T(0);
  });
  const auto of_row = [](std::int64_t i) { return i > 0 && i % 3 == 0 ? mild : 0; };
  const auto of_column = [](std::int64_t j) { return j == 0 ? fatal : 0; };
  const auto tricky = in_units(diagonal, of_row, of_column);
  const auto easy = well_conditioned<T>(3, 3 * blocks, 3 * blocks);
  const auto a =
      Batch(easy).assign([&](auto b, auto... at) { return (b == 1 ? tricky : easy)(b, at...); });
  for (const int k : {1, 2}) {
    const auto b = in_units(noise<T>(3, 3 * blocks, k), of_row, none);
    const Solved<T> found = answer(target(), {}, a, b);
    CHECK(found.status.all_are(Status::ok));
    CHECK(difference(found.x.select({1}), answer(reference, {}, a, b).x.select({1})) <
          qr_limit * (1 << mild));
    CHECK(identical(found.select({0, 2}), answer(target(), {}, easy, b).select({0, 2})));
  }
}

TEST_EVERY_SCALAR("solve: every exactly singular matrix is flagged") {
  for (const int n : orders()) {
    CAPTURE(n);
    const int count =
        target().machine == Machine::host_threads ? 2 : target().effort(4000, 300) / n;
    const auto left = whole_numbers<T>(count, n, n - 1);
    const auto b = noise<T>(count, n, 1);
    CHECK(answer(target(), {}, product(left, whole_numbers<T>(count, n - 1, n)), b)
              .status.all_are(Status::rank_deficient));
    CHECK(answer(target(), {.is_definite = true}, product(left, adjoint(left)), b)
              .status.all_are(Status::not_positive_definite));
  }
}

TEST_EVERY_SCALAR("solve: a condition number below 0.002 / eps is always solved") {
  for (const int n : orders()) {
    CAPTURE(n);
    const int count = target().machine == Machine::host_threads ? 1 : 5;
    const auto q = factor(reference, noise<T>(count, n, n)).q;
    const auto scaled = Batch(q).assign([&](auto b, auto i, auto j) {
      return q(b, i, j) * static_cast<Real<T>>(j == 0 ? eps<T> / 0.0019 : 1);
    });
    const auto a = product(scaled, adjoint(q));
    const auto b = noise<T>(count, n, 1);
    for (const bool is_definite : {false, true}) {
      const Solved<T> found = answer(target(), {.is_definite = is_definite}, a, b);
      CHECK(found.status.all_are(Status::ok));
      CHECK(difference(found.x, answer(reference, {.is_definite = is_definite}, a, b).x) * eps<T> <
            0.02);
    }
  }
}

TEST_EVERY_SCALAR("solve: Cholesky flags a matrix that is indefinite, and factors any other") {
  const auto status_of = [](const std::vector<std::vector<double>>& rows) {
    return answer(target(), {Square::cholesky}, matrix_of<T>(rows)).status(0);
  };
  CHECK(status_of({{1, 2}, {2, 1}}) == Status::not_positive_definite);
  CHECK(status_of({{-1, 0}, {0, -1}}) == Status::not_positive_definite);
  CHECK(status_of({{1, 1}, {1, 1}}) == Status::not_positive_definite);
  CHECK(status_of({{1, 1}, {1, 1 + 4 * eps<T>}}) == Status::ok);
  const auto a = matrix_of<T>({{4, 2, 2}, {2, 5, 3}, {2, 3, 6}});
  CHECK(difference(answer(target(), {Square::cholesky}, a).x,
                   matrix_of<T>({{2, 0, 0}, {1, 2, 0}, {1, 1, 2}})) < 2);
}

TEST_EVERY_SCALAR("solve: a triangle's small entries of x keep their own digits") {
  constexpr int far = Limits<T>::max_exponent - 30;
  const auto a = matrix_of<T>({{1, 0}, {0, 1}});
  const auto b = in_units(noise<T>(1, 2, 1), [](auto i) { return i == 0 ? far : -far; }, none);
  for (const Square function : {Square::solve_triangular, Square::cholesky_solve})
    CHECK(identical(answer(target(), {function}, a, b).x, b));
}

TEST_EVERY_SCALAR("solve: the R of an update solves the covariance of its rows") {
  const auto rows = well_conditioned<T>(3, 20, 6);
  const auto r = updated(target(), Batch<T>(3, 6, 6).assign([](auto...) { return T(0); }), rows).x;
  const auto b = noise<T>(3, 6, 1);
  CHECK(difference(answer(target(), {Square::cholesky_solve, false, Triangle::upper}, r, b).x,
                   solved(reference, rows, b, {.gram = true}).x) < qr_limit);
}

TEST_EVERY_SCALAR("determinants: a row or column of zeros gives 0, and a permutation its sign") {
  for (const int n : orders()) {
    CAPTURE(n);
    auto a = noise<T>(3, n, n);
    for (int k = 0; k < n; ++k) a(0, n / 2, k) = a(1, k, n / 2) = 0;
    // A cyclic shift.
    a.assign(
        [&](auto b, auto i, auto j) { return b < 2 ? a(b, i, j) : T((i + 1) % n == j ? 1 : 0); });
    const Solved<T> plain = answer(target(), {Square::det}, a);
    const Solved<T> apart = answer(target(), {Square::slogdet}, a);
    for (const Solved<T>& found : {plain, apart}) {
      CHECK(found.status.all_are(Status::ok));
      CHECK(found.x.select({0, 1}).all_are(0));
      CHECK(std::abs(found.x(2) - T(n % 2 == 0 ? -1 : 1)) < qr_limit * eps<T>);
    }
    CHECK(apart.residual_norms.select({0, 1}).all_are(-Limits<T>::infinity()));
    CHECK(std::abs(apart.residual_norms(2)) < qr_limit * eps<T>);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
