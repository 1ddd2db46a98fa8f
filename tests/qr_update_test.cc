#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("contract");

template <class T>
Batch<T> zeros(std::int64_t count, std::int64_t n) {
  return Batch<T>(count, n, n).assign([](auto...) { return T(0); });
}

TEST_EVERY_SCALAR("update: the Gram matrices add, and nothing below the diagonal is touched") {
  std::vector<Extents> shapes{{0, 3},  {1, 1},  {4, 4}, {1, 7},  {2, 16}, {1, 16},
                              {1, 17}, {16, 8}, {5, 9}, {17, 3}, {1, 33}};
  if (target().effort(true, false))
    shapes.insert(shapes.end(), {{0, 40}, {3, 0}, {4, 32}, {64, 64}, {1, 256}, {4096, 5}});
  for (const Extents shape : shapes) {
    CAPTURE(shape);
    const int n = shape.columns;
    const int count = n > 8 ? target().effort(3, 1) : target().effort(35, 3);
    const auto r = upper_triangle(noise<T>(count, n, n), n);
    const auto rows = noise<T>(count, shape.rows, n);
    const auto marked = Batch(r).assign(
        [&](auto b, auto i, auto j) { return i <= j ? r(b, i, j) : T(Limits<T>::infinity()); });
    const Solved<T> found = updated(target(), marked.in(Layout::row_major), rows, 0.75);
    CHECK(found.status.all_are(Status::ok));
    CHECK(found.x.all([&](auto b, auto i, auto j) {
      const T entry = found.x(b, i, j);
      return i < j ||
             (i == j ? std::real(entry) >= 0 && std::imag(entry) == 0 : entry == marked(b, i, j));
    }));

    const auto triangle = upper_triangle(found.x, n);
    const auto past = product(adjoint(r), r);
    const auto fresh = product(adjoint(rows), rows);
    const auto sum =
        Batch(past).assign([&](auto... at) { return Real<T>{0.75} * past(at...) + fresh(at...); });
    CHECK(difference(product(adjoint(triangle), triangle), sum) < qr_limit);
  }
}

TEST_EVERY_SCALAR("update: frame after frame from zeros stays at a fresh factorisation") {
  constexpr int n = 4;
  constexpr double forget = 0.99;
  const int frames = target().machine == Machine::gpu && target().kernel == Kernel::automatic
                         ? 10'000
                         : target().effort(1000, 40);
  const auto stream = noise<T>(frames, 1, n);
  auto r = zeros<T>(1, n);
  Batch<Status> status(1, 1, 1);
  const auto all_frames = [&](auto rows, auto triangle, auto flag) {
    for (int t = 0; t < frames; ++t)
      qr_update(target(), rows.slice(t, 1), triangle, flag, {forget});
  };
  with_views(target(), all_frames, stream, r, status);

  // Older frames than these weigh less than 1e-17 in the Gram matrix.
  const int kept = std::min(frames, 4096);
  const auto weighted = Batch<T>(1, kept, n).assign([&](auto, auto age, auto j) {
    return narrow<T>(Wide(stream(frames - 1 - age, 0, j)) *
                     std::pow(forget, static_cast<double>(age) / 2));
  });
  CHECK(difference(r, updated(reference, zeros<T>(1, n), weighted).x) < qr_limit);
}

TEST_EVERY_SCALAR("update: silent and quiet frames do not wear R down when nothing is forgotten") {
  const int frames = target().effort(2000, 5);
  const auto triangle = upper_triangle(well_conditioned<T>(target().effort(64, 4), 3, 3), 3);
  const auto start = updated(target(), triangle, Batch<T>(triangle.count(), 0, 3)).x;
  const auto loud = noise<T>(start.count(), 1, 3);
  for (const Real<T> level : {Real<T>{0}, Limits<T>::epsilon() / 16}) {
    const auto rows = Batch(loud).assign([&](auto... at) { return loud(at...) * level; });
    auto r = start;
    Batch<Status> status(r.count(), 1, 1);
    const auto all_frames = [&](auto... views) {
      for (int t = 0; t < frames; ++t) qr_update(target(), views...);
    };
    with_views(target(), all_frames, rows, r, status);
    CHECK(difference(r, start) < 0.125);
  }
}

TEST_EVERY_SCALAR("update: columns at any scale are accurate, and forget = 0 forgets all") {
  const std::array<Real<T>, 3> scales{Limits<T>::max() / 64, Limits<T>::min() * 64, 1};
  const auto rows = well_conditioned<T>(2, 4, 3);
  const auto apart =
      Batch(rows).assign([&](auto b, auto i, auto j) { return rows(b, i, j) * scales.at(j); });
  const auto huge = Batch<T>(2, 3, 3).assign(
      [](auto, auto i, auto j) { return T(i <= j ? Limits<T>::max() : 0); });
  const Solved<T> found = updated(target(), huge, apart, 0);
  const auto together = Batch(found.x).assign(
      [&](auto b, auto i, auto j) { return found.x(b, i, j) / scales.at(j); });
  CHECK(difference(together, updated(reference, zeros<T>(2, 3), rows).x) < qr_limit);
}

TEST_EVERY_SCALAR("update: forget = 0 clears NaN and Inf from R") {
  for (const int n : {3, 35}) {
    const auto rows = well_conditioned<T>(2, 2, n);
    const auto spoilt = Batch<T>(2, n, n).assign([](auto b, auto i, auto j) {
      if (i > j) return T{0};
      return T(b == 0 ? Limits<T>::quiet_NaN() : Limits<T>::infinity());
    });
    const Solved<T> found = updated(target(), spoilt, rows, 0);
    CHECK(found.status.all_are(Status::ok));
    CHECK(identical(found, updated(target(), zeros<T>(2, n), rows, 0)));
  }
}

TEST_EVERY_SCALAR("update: long silence leaves a right fit, then none, and at last an R of zeros") {
  // The last column is the one to fit. It dies away after the others, and then before them.
  const auto fits = Batch<T>(2, 2, 1).assign([](auto b, auto i, auto) {
    const double last = b == 0 ? -2 : -0.2;
    return narrow<T>(i == 0 ? 0.3 : last);
  });
  const auto a = well_conditioned<T>(2, 5, 2);
  const auto y = product(a, fits);
  const auto rows = Batch<T>(2, 5, 3).assign(
      [&](auto b, auto i, auto j) { return (j < 2 ? a(b, i, j) : y(b, i)) * Limits<T>::min(); });
  auto r = updated(target(), zeros<T>(2, 3), rows).x;
  int solved_frames = 0;
  for (int frame = 0; frame < target().effort(100, 12); ++frame) {
    r = updated(target(), r, Batch(rows).assign([](auto...) { return T(0); }), 0.6).x;
    const auto last = Batch<T>(2, 2, 1).assign([&](auto b, auto i, auto) { return r(b, i, 2); });
    const Solved<T> found = solved(reference, Batch<T>(2, 2, 2).assign(r), last);
    for (const std::int64_t b : {0, 1}) {
      if (r(b, 0, 0) == T(0) || r(b, 1, 1) == T(0)) continue;
      CHECK(difference(found.x.select({b}), fits.select({b})) < qr_limit);
      ++solved_frames;
    }
  }
  CHECK(solved_frames >= 10);
  CHECK(r.all_are(T(0)));
}

TEST_CASE("update: a triangle of several warps fades to zeros") {
  const auto r = upper_triangle(noise<float>(1, 35, 35), 35);
  const auto faint = Batch(r).assign([&](auto... at) { return r(at...) * Limits<float>::min(); });
  CHECK(updated(target(), faint, Batch<float>(1, 0, 35), 0.5).x.all_are(0));
}

TEST_EVERY_SCALAR("update: a bad frame is flagged, leaves R as it was, and harms no other") {
  for (const int n : {3, 12, 35}) {
    CAPTURE(n);
    const auto clean_r = noise<T>(4, n, n);
    const auto clean_rows = noise<T>(4, 2, n);
    auto r = clean_r;
    auto rows = clean_rows;
    rows(0, 1, n - 1) = Limits<T>::quiet_NaN();
    r(1, 0, n - 1) = Limits<T>::infinity();
    r(2, 0, 0) = rows(2, 0, 0) = Limits<T>::max();
    const Solved<T> found = updated(target(), r, rows);
    CHECK(found.status.select({0, 1}).all_are(Status::non_finite));
    CHECK(found.status(2) == Status::overflow);
    CHECK(identical(found.x.select({0, 1, 2}), r.select({0, 1, 2})));
    CHECK(identical(found.select({3}), updated(target(), clean_r, clean_rows).select({3})));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
