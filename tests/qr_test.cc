#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/qr_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

/// Both sides of the edge of every size class.
std::vector<Extents> edge_shapes() {
  std::vector<Extents> shapes{{1, 1},   {2, 2},   {4, 4},   {5, 5},   {8, 8},    {9, 9},
                              {16, 16}, {17, 17}, {32, 32}, {33, 33}, {64, 16},  {64, 64},
                              {7, 1},   {1, 7},   {3, 40},  {65, 3},  {256, 32}, {257, 2}};
  if (target().effort(true, target().kernel == Kernel::automatic)) shapes.push_back({128, 128});
  if (target().effort(true, false)) {
    shapes.insert(shapes.end(), {{240, 66},
                                 {52, 127},
                                 {256, 256},
                                 {1200, 30},
                                 {17, 9},
                                 {24, 12},
                                 {25, 13},
                                 {32, 16},
                                 {48, 24}});
    for (const int n : {6, 12, 13, 24, 25, 48, 49, 65, 96, 97, 112, 113, 129})
      shapes.push_back({n, n});
  }
  return shapes;
}

/// A few that between them use a thread, part of a warp and several warps for a matrix.
std::vector<Extents> some_shapes() {
  return target().effort(edge_shapes(), {{3, 3}, {13, 10}, {6, 9}, {70, 5}});
}

TEST_EVERY_SCALAR("qr: Q and R reproduce A at the edges of every size class") {
  for (const Extents shape : edge_shapes()) {
    CAPTURE(shape);
    const auto a =
        noise<T>(target().effort(35, shape.rows > 16 ? 1 : 3), shape.rows, shape.columns);
    check_factors(a, factor(target(), a));
  }
}

TEST_EVERY_SCALAR("qr: the complete form has a square Q, and zeros below R") {
  for (const Extents shape :
       {Extents{3, 2}, {7, 1}, {16, 10}, {33, 8}, {4, 9}, {target().effort(300, 70), 3}}) {
    CAPTURE(shape);
    const auto a = noise<T>(2, shape.rows, shape.columns);
    check_factors(a, factor(target(), a, Form::complete));
  }
}

TEST_EVERY_SCALAR("qr: in place gives LAPACK's format, with Eigen's signs") {
  for (const Extents shape : some_shapes()) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(3, shape.rows, shape.columns);
    const Packed<T> found = factor_in_place(target(), a);
    const Packed<T> expected = factor_in_place(reference, a);
    check_factors(a, found.unpacked());
    CHECK(difference(found.a, expected.a) < qr_limit);
    CHECK(difference(found.tau, expected.tau) < qr_limit);
  }
}

TEST_EVERY_SCALAR("qr: a column worked by hand") {
  const auto a = Batch<T>(1, 2, 1).assign([](auto, auto i, auto) { return T(i == 0 ? 3 : 4); });
  const Packed<T> found = factor_in_place(target(), a);
  CHECK(std::abs(Wide(found.a(0, 0)) + 5.0) < 10 * eps<T>);
  CHECK(std::abs(Wide(found.a(0, 1)) - 0.5) < 2 * eps<T>);
  CHECK(std::abs(Wide(found.tau(0)) - 1.6) < 4 * eps<T>);
}

TEST_EVERY_SCALAR("qr: a pivot of -0 counts as negative, as in LAPACK") {
  const auto a = Batch<T>(1, 2, 1).assign([](auto, auto i, auto) { return -T(i == 0 ? 0 : 2); });
  CHECK(std::abs(Wide(factor(target(), a).r(0)) - 2.0) < 4 * eps<T>);
}

TEST_EVERY_SCALAR("qr: an entry whose square underflows is not dropped") {
  const Real<T> tiny = std::sqrt(Limits<T>::min()) / 1024;
  const auto a = Batch<T>(1, 3, 2).assign([&](auto, auto i, auto j) {
    return T(i == 0 ? 1 : tiny * static_cast<Real<T>>(i == 2 && j == 1));
  });
  CHECK(std::abs(std::abs(factor(target(), a).r(0, 1, 1)) / tiny - 1) < 4 * eps<T>);
}

TEST_EVERY_SCALAR("qr: the layout changes no bit of the result") {
  for (const Extents shape : target().effort(some_shapes(), {{3, 2}, {6, 9}})) {
    CAPTURE(shape);
    const auto a = noise<T>(3, shape.rows, shape.columns);
    const Factors<T> plain = factor(target(), a);
    const Packed<T> plain_packed = factor_in_place(target(), a);
    for (const Layout layout : every_layout) {
      CAPTURE(layout);
      const Factors<T> found = factor(target(), a.in(layout), Form::reduced, layout);
      const Packed<T> packed = factor_in_place(target(), a, layout);
      CHECK((identical(found.q, plain.q) && identical(found.r, plain.r)));
      CHECK((identical(packed.a, plain_packed.a) && identical(packed.tau, plain_packed.tau)));
      CHECK((found.status.all_are(Status::ok) && packed.status.all_are(Status::ok)));
    }
  }
}

TEST_EVERY_SCALAR("qr: a batch stride of zero shares one matrix") {
  const auto a = noise<T>(1, 6, 5);
  Batch<T> r(3, 5, 5);
  Batch<Status> status(3, 1, 1);
  const auto call = [](auto one, auto... outputs) {
    qr_r(target(), strided(one.data, 3, 6, 5, 0, 1, 6), outputs...);
  };
  with_views(target(), call, a, r, status);
  CHECK(identical(r, factor(target(), a).r.select({0, 0, 0})));
}

TEST_EVERY_SCALAR("qr: any rank and any structure is ok") {
  for (const Extents shape : some_shapes()) {
    CAPTURE(shape);
    const auto x = noise<T>(1, shape.rows, shape.columns);
    const auto a = Batch<T>(6, shape.rows, shape.columns).assign([&](auto b, auto i, auto j) {
      const T entry = x(0, i, j);
      const std::array kinds{
          T(0), i == j ? entry : T(0), i <= j ? entry : T(0), j % 2 == 0 ? T(0) : entry, x(0, i, 0),
          T(1)};
      return kinds.at(b);
    });
    check_factors(a, factor(target(), a));
  }
}

TEST_EVERY_SCALAR("qr: columns at any scale, down to subnormal, are accurate") {
  for (const Extents shape : some_shapes()) {
    CAPTURE(shape);
    const Real<T> huge = Limits<T>::max() / static_cast<Real<T>>(4 * shape.rows);
    const std::array<Real<T>, 6> scales{huge,
                                        Limits<T>::min(),
                                        std::sqrt(huge),
                                        1,
                                        std::sqrt(Limits<T>::min()),
                                        64 * Limits<T>::denorm_min()};
    auto a = noise<T>(4, shape.rows, shape.columns);
    a.assign([&](auto b, auto i, auto j) {
      const std::array<std::int64_t, 4> which{0, 1, j, i};
      return a(b, i, j) * scales.at(which.at(b) % scales.size());
    });
    check_factors(a, factor(target(), a));
  }
}

TEST_EVERY_SCALAR("qr: a bad matrix is flagged, is all NaN, and harms no other") {
  for (const Extents shape : some_shapes()) {
    if (shape.rows == 1) continue;  // One row cannot overflow.
    CAPTURE(shape);
    const auto clean = noise<T>(5, shape.rows, shape.columns);
    auto a = clean;
    a(0, shape.rows - 1, shape.columns - 1) = Limits<T>::quiet_NaN();
    a(2, 0, 0) = narrow<T>({is_complex<T> ? 1 : -Limits<T>::infinity(), Limits<T>::infinity()});
    a(3, 0, 0) = a(3, 1, 0) = Limits<T>::max();
    const std::array expected{Status::non_finite, Status::ok, Status::non_finite, Status::overflow,
                              Status::ok};

    const Factors<T> found = factor(target(), a);
    const Packed<T> packed = factor_in_place(target(), a);
    for (int b = 0; b < 5; ++b)
      CHECK((found.status(b) == expected.at(b) && packed.status(b) == expected.at(b)));
    for (const auto* output : {&found.q, &found.r, &packed.a, &packed.tau}) {
      CHECK(all_nan(output->select({0, 2, 3})));
    }
    const Factors<T> unharmed = factor(target(), clean);
    CHECK(identical(found.q.select({1, 4}), unharmed.q.select({1, 4})));
    CHECK(identical(found.r.select({1, 4}), unharmed.r.select({1, 4})));
  }
}

TEST_EVERY_SCALAR("qr: a result does not depend on its place in the batch") {
  for (const Extents shape : some_shapes()) {
    CAPTURE(shape);
    const auto a = noise<T>(3, shape.rows, shape.columns);
    const Factors<T> plain = factor(target(), a);
    const Factors<T> moved = factor(target(), a.select({2, 0, 1}));
    CHECK(identical(moved.q, plain.q.select({2, 0, 1})));
    CHECK(identical(moved.r, plain.r.select({2, 0, 1})));
  }
}

TEST_EVERY_SCALAR("qr: an empty batch or an empty matrix is ok") {
  for (const auto [count, rows, columns] :
       {std::array{0, 4, 4}, {2, 0, 3}, {2, 3, 0}, {2, 0, 0}, {2, 300, 0}}) {
    const Batch<T> a(count, rows, columns);
    const Factors<T> found = factor(target(), a, Form::complete);
    CHECK(found.status.all_are(Status::ok));
    CHECK(identical(found.q, identity<T>(count, rows, rows)));
    CHECK(factor_in_place(target(), a).status.all_are(Status::ok));
  }
}

TEST_EVERY_SCALAR("qr: the largest sizes work") {
  for (const Extents shape : {Extents{4096, target().effort(256, 3)}, {2, 256}}) {
    CAPTURE(shape);
    const auto a = noise<T>(1, shape.rows, shape.columns);
    check_factors(a, factor(target(), a));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
