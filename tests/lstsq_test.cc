#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

/// Tall, square and wide, in every size class and beyond.
std::vector<Extents> edge_shapes() {
  std::vector<Extents> shapes{{1, 1},   {4, 4},  {2, 3},  {8, 5},   {9, 16},  {17, 17},
                              {64, 16}, {70, 3}, {3, 70}, {257, 2}, {19, 33}, {13, 140}};
  if (target().effort(true, false)) {
    shapes.insert(shapes.end(),
                  {{2, 2},    {6, 6},    {12, 11},  {24, 24},   {48, 40},  {96, 96},   {112, 112},
                   {32, 32},  {33, 64},  {23, 24},  {16, 64},   {41, 96},  {97, 112},  {30, 200},
                   {40, 200}, {64, 256}, {256, 32}, {128, 128}, {240, 66}, {129, 256}, {4096, 8}});
  }
  return shapes;
}

std::vector<Extents> some_shapes() {
  return target().effort(edge_shapes(), {{3, 3}, {13, 6}, {5, 9}, {9, 11}});
}

/// With the number of right-hand sides, which decides the kernel.
std::vector<std::pair<Extents, int>> problems_to_spoil() {
  std::vector<std::pair<Extents, int>> all;
  for (const Extents shape : some_shapes()) {
    if (std::min(shape.rows, shape.columns) > 1) all.insert(all.end(), {{shape, 1}, {shape, 14}});
  }
  return all;
}

template <class T>
Batch<T> scaled(const Batch<T>& a, auto exponent) {
  return Batch(a).assign(
      [&](auto... at) { return a(at...) * std::ldexp(Real<T>{1}, exponent(at...)); });
}

TEST_EVERY_SCALAR(
    "lstsq: x and the residual are Eigen's, with and without a ridge, at every size") {
  for (const Extents shape : edge_shapes()) {
    CAPTURE(shape);
    const int count =
        shape.rows * shape.columns > 64 ? target().effort(3, 1) : target().effort(35, 3);
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    check_against_reference(a, noise<T>(count, shape.rows, 1));
    check_against_reference(a, noise<T>(count, shape.rows, 2), {.ridge = 30});
    check_against_reference(
        a, noise<T>(count, shape.columns, 1),
        {.gram = true, .ridge = shape.rows < shape.columns ? 16.0 * shape.columns : 0});
  }
}

TEST_EVERY_SCALAR("lstsq: an oblong matrix is solved lying either way") {
  // The limits of the GPU's oblong size classes.
  std::vector<Extents> shapes{{24, 12}, {32, 16}, {40, 12}, {41, 9}};
  if (target().machine == Machine::gpu || target().name == "host-automatic")
    shapes.insert(shapes.end(), {{80, 12},
                                 {160, 11},
                                 {161, 9},
                                 {256, 12},
                                 {65, 13},
                                 {80, 16},
                                 {128, 16},
                                 {41, 17},
                                 {80, 24},
                                 {81, 17},
                                 {128, 24}});
  if (target().machine == Machine::gpu)
    shapes.insert(shapes.end(), {{97, 48}, {81, 49}, {96, 64}, {97, 63}, {128, 64}, {192, 64}});
  for (const Extents shape : shapes) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(3, shape.rows, shape.columns);
    check_against_reference(a, noise<T>(3, shape.rows, 1));
    check_against_reference(adjoint(a), noise<T>(3, shape.columns, 1));
  }
}

TEST_EVERY_SCALAR("lstsq: each form satisfies its own definition") {
  const auto ridged = [](const Batch<T>& gram, double ridge) {
    return Batch(gram).assign(
        [&](auto b, auto i, auto j) { return gram(b, i, j) + narrow<T>(i == j ? ridge : 0); });
  };
  for (const Extents shape : {Extents{9, 4}, {4, 9}}) {
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    const auto b = noise<T>(2, shape.rows, 3);
    const auto projected = product(adjoint(a), b);
    const auto normal = ridged(product(adjoint(a), a), 50);
    CHECK(difference(product(normal, solved(target(), a, b, {.ridge = 50}).x), projected) <
          qr_limit);
    CHECK(difference(product(normal, solved(target(), a, projected, {.gram = true, .ridge = 50}).x),
                     projected) < qr_limit);
  }
  // The solution of least norm is the one that lies in the span of the rows.
  const auto wide = well_conditioned<T>(2, 4, 9);
  const auto x = product(adjoint(wide), noise<T>(2, 4, 1));
  CHECK(difference(solved(target(), wide, product(wide, x)).x, x) < qr_limit);
}

TEST_EVERY_SCALAR("lstsq: a fit worked by hand") {
  const auto a = Batch<T>(1, 2, 1).assign([](auto...) { return T(1); });
  const auto b = Batch<T>(1, 2, 1).assign([](auto, auto i, auto) { return T(i == 0 ? 1 : 3); });
  const Solved<T> found = solved(target(), a, b, {.ridge = 2});
  CHECK(std::abs(Wide(found.x(0)) - 1.0) < 8 * eps<T>);
  CHECK(std::abs(found.residual_norms(0) - 2) < 8 * eps<T>);
}

TEST_EVERY_SCALAR("lstsq: any number of right-hand sides, in any layout") {
  for (const Extents shape : target().effort(some_shapes(), {{6, 3}, {3, 6}})) {
    CAPTURE(shape);
    const auto a = well_conditioned<T>(2, shape.rows, shape.columns);
    for (const int columns : {0, 5, target().effort(300, 17)})
      check_against_reference(a, noise<T>(2, shape.rows, columns));
    for (const auto& b : {noise<T>(2, shape.rows, 1), noise<T>(2, shape.rows, 4)}) {
      const Solved<T> plain = solved(target(), a, b);
      for (const Layout layout : every_layout) {
        CHECK(identical(solved(target(), a.in(layout), b.in(layout), {.layout = layout}), plain));
      }
    }
  }
}

TEST_EVERY_SCALAR("gram solve: many right-hand sides may lie one way, and the solutions another") {
  const auto a = well_conditioned<T>(2, 6, 3);
  for (const int columns : {14, 140})
    check_against_reference(a, noise<T>(2, 3, columns),
                            {.gram = true, .layout = Layout::row_major});
}

TEST_EVERY_SCALAR("lstsq: dependent rows that no diagonal entry shows are flagged") {
  // Three rows in a plane. The first two are so close that the third's rounding errors grow.
  auto a = noise<T>(target().effort(200, 8), 3, 4);
  a.assign([&](auto k, auto i, auto j) {
    if (j < 2) return T{0};
    return i == 1 ? a(k, 0, j) + a(k, 1, j) / Real<T>{1024} : a(k, i, j);
  });
  const auto b = noise<T>(a.count(), 3, 1);
  for (const double ridge : {0.0, std::pow(eps<T>, 3)})
    CHECK(solved(target(), a, b, {.ridge = ridge}).status.all_are(Status::rank_deficient));
}

TEST_EVERY_SCALAR("lstsq: each matrix may have its own ridge, however it compares with A") {
  const std::array<Real<T>, 5> each{0, 3, Limits<T>::min(), 1 / Limits<T>::epsilon(),
                                    std::sqrt(Limits<T>::max())};
  const auto ridges =
      Batch<Real<T>>(5, 1, 1).assign([&](auto b, auto, auto) { return each.at(b); });
  for (const Extents shape : {Extents{7, 3}, {3, 7}}) {
    const auto a = well_conditioned<T>(5, shape.rows, shape.columns);
    const auto b = noise<T>(5, shape.rows, 1);
    check_against_reference(a, b, {.ridges = ridges});
    const Solved<T> found = solved(target(), a, b, {.ridges = ridges});
    for (int k = 0; k < 5; ++k) {
      CHECK(difference(found.x.select({k}),
                       solved(reference, a, b, {.ridge = each.at(k)}).x.select({k})) < qr_limit);
    }
  }
}

TEST_CASE_TEMPLATE("lstsq: the largest ridge leaves all of b as the residual", T, float,
                   std::complex<float>) {
  for (const int columns : {16, 20}) {
    const auto b = Batch<T>(1, 16, 1).assign([](auto...) { return T(1.5); });
    const Solved<T> found = solved(target(), identity<T>(1, 16, columns), b, {.ridge = 1e76});
    CHECK(found.status(0) == Status::ok);
    CHECK(std::abs(found.residual_norms(0) / 6 - 1) < qr_limit * eps<T>);
  }
}

TEST_EVERY_SCALAR("lstsq: columns and right-hand sides at any scale change only the exponents") {
  const int most = Limits<T>::max_exponent - 30;
  const auto of_column = [&](auto j) { return std::array{most, -most, 0}.at(j % 3); };
  const auto a = well_conditioned<T>(2, 8, 3);
  const auto apart = scaled(a, [&](auto, auto, auto j) { return of_column(j); });
  const auto b = noise<T>(2, 8, 1);
  const auto c = noise<T>(2, 3, 1);
  const auto by_rows = [&](const Batch<T>& x, int sign) {
    return scaled(x, [&](auto, auto i, auto) { return sign * of_column(i); });
  };
  CHECK(difference(by_rows(solved(target(), apart, b).x, 1), solved(target(), a, b).x) < qr_limit);
  CHECK(difference(by_rows(solved(target(), apart, by_rows(c, 1), {.gram = true}).x, 1),
                   solved(target(), a, c, {.gram = true}).x) < qr_limit);
  CHECK(difference(solved(target(), adjoint(apart), by_rows(c, 1)).x,
                   solved(target(), adjoint(a), c).x) < qr_limit);
  for (const int e : {most + 24, -most - 24}) {
    const auto all = [&](auto...) { return e; };
    check_against_reference(scaled(a, all), scaled(b, all));
  }
}

TEST_EVERY_SCALAR("lstsq: a Gram solve keeps entries of x that lie far apart") {
  const Real<T> large = std::ldexp(Real<T>{3}, Limits<T>::max_exponent / 2 - 8);
  const auto a = Batch<T>(1, 2, 2).assign([](auto, auto i, auto j) { return T(i == j ? 1 : 0); });
  const auto b =
      Batch<T>(1, 2, 1).assign([&](auto, auto i, auto) { return T(i == 0 ? large : 1 / large); });
  const Solved<T> found = solved(target(), a, b, {.gram = true});
  for (const int i : {0, 1}) CHECK(std::abs(Wide(found.x(0, i) / b(0, i)) - 1.0) < 8 * eps<T>);
}

/// Matrix 2 repeats a column, 3 has one of zeros, and 4 is tiny.
template <class T>
Batch<T> degenerate(const Batch<T>& clean) {
  return Batch(clean).assign([&](auto m, auto i, auto j) {
    if (m == 4) return clean(m, i, j) * Limits<T>::min();
    if (j != 1 || m < 2 || m > 3) return clean(m, i, j);
    return m == 2 ? clean(m, i, 0) : T(0);
  });
}

TEST_EVERY_SCALAR("lstsq: a bad problem is flagged, is all NaN, and harms no other") {
  for (const auto& problem : problems_to_spoil()) {
    const Extents shape = problem.first;
    const int k = problem.second;
    CAPTURE(shape);
    CAPTURE(k);
    const auto clean_a = well_conditioned<T>(6, shape.rows, shape.columns);
    const auto clean_b = noise<T>(6, shape.rows, k);
    auto a =
        shape.rows < shape.columns ? adjoint(degenerate(adjoint(clean_a))) : degenerate(clean_a);
    auto b = clean_b;
    a(0, shape.rows - 1, 1) = Limits<T>::infinity();
    b(1, 0, k - 1) = Limits<T>::quiet_NaN();
    b(4, 0, k - 1) = Limits<T>::max();
    const std::array expected{Status::non_finite,     Status::non_finite, Status::rank_deficient,
                              Status::rank_deficient, Status::overflow,   Status::ok};

    const Solved<T> found = solved(target(), a, b);
    for (int m = 0; m < 6; ++m) CHECK(found.status(m) == expected.at(m));
    CHECK((all_nan(found.x.select({0, 1, 2, 3, 4})) &&
           all_nan(found.residual_norms.select({0, 1, 2, 3, 4}))));
    CHECK(identical(found.select({5}), solved(target(), clean_a.select({5, 0, 0, 0, 0, 0}),
                                              clean_b.select({5, 0, 0, 0, 0, 0}))
                                           .select({0})));
  }
}

TEST_EVERY_SCALAR("lstsq: too few snapshots or a dead sensor need a ridge, which is not negative") {
  auto a = well_conditioned<T>(3, 3, 6);
  for (int i = 0; i < 3; ++i) a(1, i, 2) = 0;
  const auto b = noise<T>(3, 6, 1);
  CHECK(solved(target(), a, b, {.gram = true}).status.all_are(Status::rank_deficient));
  check_against_reference(a, b, {.gram = true, .ridge = 40});
  const auto ridges = Batch<Real<T>>(3, 1, 1).assign([](auto m, auto, auto) {
    return std::array<Real<T>, 3>{-1, Limits<T>::quiet_NaN(), Limits<T>::infinity()}.at(m);
  });
  CHECK(
      solved(target(), a, b, {.gram = true, .ridges = ridges}).status.all_are(Status::non_finite));
  CHECK(solved(target(), Batch<T>(3, 6, 0), b, {.ridges = ridges})
            .status.all_are(Status::non_finite));
}

TEST_EVERY_SCALAR("lstsq: an empty batch or an empty matrix is ok") {
  for (const auto [count, rows, columns] : {std::array{0, 4, 4}, {2, 0, 3}, {2, 3, 0}, {2, 0, 0}}) {
    for (const int k : {1, 2})
      check_against_reference(Batch<T>(count, rows, columns), noise<T>(count, rows, k));
    check_against_reference(Batch<T>(count, rows, columns), noise<T>(count, columns, 2),
                            {.gram = true, .ridge = 2});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
