// The GPU's QR by panels of columns. It serves large and wide matrices, and others in a batch that
// fills the card.
#include <array>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/qr_calls.h"
#include "tests/support/repeated.h"

namespace covey::testing {
namespace {

/// Odd, so that the last warp is not full.
int count_for(Extents shape) {
  if (shape.rows > 128 || shape.columns >= 2 * shape.rows) return target().effort(5, 1);
  return target().machine == Machine::gpu ? 1101 : 17;
}

/// In every size class: full, with padding on each side, and with a last panel of one column.
std::vector<Extents> panel_shapes() {
  return target().effort<std::vector<Extents>>(
      {{5, 9},    {8, 23},   {9, 17},    {17, 25},  {20, 33},   {23, 70},   {24, 129}, {41, 49},
       {60, 33},  {90, 20},  {12, 60},   {32, 32},  {25, 29},   {48, 48},   {64, 64},  {72, 72},
       {96, 64},  {64, 33},  {50, 20},   {33, 50},  {40, 131},  {96, 33},   {70, 90},  {100, 64},
       {128, 65}, {97, 256}, {129, 129}, {192, 97}, {150, 256}, {193, 130}, {256, 256}},
      {{26, 26}, {49, 17}, {34, 70}, {66, 132}});
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("qr in panels: every form is right, and the same throughout the batch") {
  if (skips_if(!chooses_gpu_kernels())) return;
  for (const Extents shape : panel_shapes()) {
    CAPTURE(shape);
    const int count = count_for(shape);
    const auto few = noise<T>(target().effort(2, 1), shape.rows, shape.columns);
    const auto a = repeated(few, count).in(Layout::row_major);
    const Packed<T> packed = factor_in_place(target(), a, Layout::row_major);
    const Packed<T> first{period_of(packed.a, few), period_of(packed.tau, few), packed.status};
    check_factors(few, first.unpacked());

    const Factors<T> found = factor(target(), a, Form::complete, Layout::column_major, {true});
    const Factors<T> complete{period_of(found.q, few), period_of(found.r, few), found.status};
    check_factors(few, complete);
    CHECK(complete.r.all(
        [&](auto b, auto i, auto j) { return i != j || std::real(complete.r(b, i, j)) > 0; }));
    if (shape.rows > shape.columns) continue;
    const Factors<T> alone = factor(target(), a, Form::r_only, Layout::row_major, {true});
    CHECK(difference(period_of(alone.r, few), complete.r) < qr_limit);
  }
}

TEST_EVERY_SCALAR("qr in panels: a fault in any panel makes all of its own matrix NaN") {
  if (skips_if(!chooses_gpu_kernels())) return;
  // With up to 32 rows, the subgroups of a warp take one matrix's panels abreast.
  const std::vector<Extents> all{{7, 33},   {11, 23}, {11, 67}, {13, 131}, {21, 100},
                                 {30, 101}, {27, 30}, {50, 40}, {140, 150}};
  for (const Extents shape : target().effort(all, {{7, 33}, {13, 67}, {26, 26}, {49, 17}})) {
    CAPTURE(shape);
    const int last = shape.columns - 1;
    auto few = noise<T>(5, shape.rows, shape.columns);
    few(0, shape.rows - 1, last) = Limits<T>::quiet_NaN();
    few(2, 0, 0) = Limits<T>::infinity();
    for (int i = 0; i < shape.rows; ++i) {
      few(3, i, 0) = 1;
      few(3, i, last) = Limits<T>::max();
    }
    const std::array expected{Status::non_finite, Status::ok, Status::non_finite, Status::overflow,
                              Status::ok};

    const auto a = repeated(few, count_for(shape) + 10).in(Layout::row_major);
    const Factors<T> found = factor(target(), a, Form::reduced, Layout::row_major);
    CHECK(found.status.all(
        [&](auto b, auto, auto) { return found.status(b) == expected.at(b % expected.size()); }));
    const auto q = period_of(found.q, few);
    const auto r = period_of(found.r, few);
    CHECK((all_nan(q.select({0, 2, 3})) && all_nan(r.select({0, 2, 3}))));
    check_factors(few.select({1, 4}),
                  {q.select({1, 4}), r.select({1, 4}), found.status.select({1, 4})});
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
