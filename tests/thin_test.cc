// Matrices with a short side of a few, for which the GPU has a kernel at each length of that side.
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

/// Between them they take teams of one lane up to several warps, and rows that are staged or not.
std::vector<Extents> thin_shapes(int longest) {
  const bool is_thorough = target().machine == Machine::gpu && target().kernel == Kernel::automatic;
  if (!is_thorough && target().name != "host-automatic") return {{16, 4}, {37, 7}};
  std::vector<Extents> shapes;
  for (int n = 1; n <= 11; ++n) {
    std::vector<int> rows{4, 16, 37, n % 3 == 0 ? 700 : 130};
    if (is_thorough)
      rows = {2, 4, 5, 9, 16, 17, 32, 37, 64, 65, 81, 137, 256, 700, 1300, 2304, 4096};
    for (const int m : rows) {
      if (n <= m && m <= longest) shapes.push_back({m, n});
    }
  }
  return shapes;
}

/// On the GPU, a block and part of the next.
int count_for(Extents shape) { return shape.rows <= 37 ? target().effort(131, 3) : 3; }

template <class T>
void check_every_form(const Batch<T>& a) {
  const Factors<T> found = factor(target(), a.in(Layout::row_major), Form::reduced,
                                  Layout::row_major, {.positive_diagonal = true});
  check_factors(a, found);
  CHECK(found.r.all(
      [&](auto b, auto i, auto j) { return i != j || std::real(found.r(b, i, j)) > 0; }));
  const Packed<T> packed = factor_in_place(target(), a);
  const Factors<T> unpacked = packed.unpacked();
  check_factors(a, unpacked);
  CHECK(difference(factor(target(), a, Form::r_only, Layout::row_major).r, unpacked.r) < qr_limit);

  auto spoilt = a;
  spoilt(1, a.rows() - 1, a.columns() - 1) = Limits<T>::quiet_NaN();
  const Packed<T> again = factor_in_place(target(), spoilt, Layout::gapped);
  CHECK((again.status(1) == Status::non_finite && all_nan(again.a.select({1})) &&
         all_nan(again.tau.select({1}))));
  CHECK(identical(again.a.select({0, 2}), packed.a.select({0, 2})));
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("thin: every form of QR is right, for each number of columns") {
  for (const Extents shape : thin_shapes(detail::max_rows)) {
    CAPTURE(shape);
    check_every_form(well_conditioned<T>(count_for(shape), shape.rows, shape.columns));
  }
}

TEST_EVERY_SCALAR("thin: every form of QR is right, for each number of rows") {
  for (const Extents shape : thin_shapes(detail::max_columns)) {
    if (shape.columns > target().effort(9, 5)) continue;
    CAPTURE(shape);
    check_every_form(well_conditioned<T>(count_for(shape), shape.columns, shape.rows));
  }
}

TEST_EVERY_SCALAR("thin: least squares is right in every form, and flags dependent columns") {
  for (const Extents shape : thin_shapes(detail::max_rows)) {
    if (shape.columns > 9) continue;
    CAPTURE(shape);
    const int count = count_for(shape);
    const auto a = well_conditioned<T>(count, shape.rows, shape.columns);
    const auto long_b = noise<T>(count, shape.rows, 1);
    const auto short_b = noise<T>(count, shape.columns, 1);
    for (const double ridge : {0, 3}) {
      check_against_reference(a, long_b, {.ridge = ridge});
      if (shape.rows <= detail::max_columns)
        check_against_reference(adjoint(a), short_b, {.ridge = ridge});
    }
    check_against_reference(a.in(Layout::row_major), short_b, {.gram = true});

    auto spoilt = a;
    for (std::int64_t i = 0; i < a.rows(); ++i)
      spoilt(1, i, 0) = a.columns() > 1 ? a(1, i, a.columns() - 1) : T{0};
    const Solved<T> found = solved(target(), spoilt, long_b);
    CHECK((found.status(1) == Status::rank_deficient && all_nan(found.x.select({1}))));
    CHECK(found.status.select({0, 2}).all_are(Status::ok));
  }
}

TEST_EVERY_SCALAR("thin: contiguous rows give the same bits, however they are aligned") {
  // In entries: past an aligned address, between rows, and between matrices.
  struct Gaps {
    int start;
    int rows;
    int matrices;
  };
  for (const Extents shape :
       target().effort<std::vector<Extents>>({{37, 2}, {16, 4}, {130, 6}, {700, 8}, {41, 10}},
                                             {{37, 2}, {17, 4}, {21, 6}, {41, 8}})) {
    CAPTURE(shape);
    const int m = shape.rows;
    const int n = shape.columns;
    const auto a = noise<T>(3, m, n);
    const Batch<T> expected = factor(target(), a, Form::r_only).r;
    for (const Gaps gaps : {Gaps{0, 0, 0},
                            {0, 4, 4},
                            {1, 0, 0},
                            {2, 0, 0},
                            {0, 1, 0},
                            {0, 2, 0},
                            {0, 0, 1},
                            {0, 0, 2}}) {
      const int stride = m * (n + gaps.rows) + gaps.matrices;
      const auto placed = [&](auto all) {
        const int to_aligned = 4 - static_cast<int>(Batch<T>::guard % 4);
        return strided(all.data + to_aligned + gaps.start, 3, m, n, stride, n + gaps.rows, 1);
      };
      Batch<T> memory(1, 3 * stride + 8, 1);
      a.for_each([&](auto... at) { placed(memory.view())(at...) = a(at...); });
      Batch<T> r(3, n, n);
      Batch<Status> status(3, 1, 1);
      with_views(
          target(), [&](auto all, auto... results) { qr_r(target(), placed(all), results...); },
          std::as_const(memory), r, status);
      CHECK(identical(r, expected));
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
