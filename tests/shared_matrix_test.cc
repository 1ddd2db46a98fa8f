// One matrix with very many right-hand sides: its own, or those of a batch that shares it.
#include <cstdint>
#include <numeric>
#include <vector>

#include "covey/covey.h"
#include "tests/support/solver_calls.h"

namespace covey::testing {
namespace {

struct Case {
  Extents shape;
  int k;
  bool gram = false;
  double ridge = 0;

  int rows_of_b() const { return gram ? shape.columns : shape.rows; }
};

/// Solves for each b with the one matrix `a`.
template <class T>
Solved<T> solved_shared(const Batch<T>& a, const Batch<T>& b, const Case& posed) {
  Solved<T> out{{b.count(), a.columns(), b.columns()},
                {b.count(), posed.gram ? 0 : b.columns(), 1},
                {b.count(), 1, 1}};
  const auto call = [&](auto one, auto given, auto x, auto norms, auto status) {
    one.batch = b.count();
    one.batch_stride = 0;
    posed.gram ? gram_solve(target(), one, given, x, status, {.ridge = posed.ridge})
               : lstsq(target(), one, given, x, norms, status, {.ridge = posed.ridge});
  };
  with_views(target(), call, a, b, out.x, out.residual_norms, out.status);
  return out;
}

/// The block tier has no kernel for these, and on host threads a large batch is slow.
bool has_no_sharing() {
  return target().machine == Machine::host_threads && target().kernel == Kernel::block;
}

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("shared: one matrix serves a batch, whose bad members harm no other") {
  if (skips_if(has_no_sharing())) return;
  std::vector<Case> cases{{{45, 3}, 1},
                          {{45, 3}, 3, false, 2},
                          {{9, 3}, 70},
                          {{90, 3}, 1, true},
                          {{2, 130}, 1, false, 2}};
  if (target().machine == Machine::gpu || target().name == "cpu-automatic")
    cases.insert(cases.end(), {{{65, 7}, 1},
                               {{130, 18}, 40},
                               {{70, 40}, 3, false, 1},
                               {{1500, 9}, 1},
                               {{9, 40}, 2},
                               {{64, 16}, 5, true, 3}});
  for (const Case& posed : cases) {
    const int k = posed.k;
    CAPTURE(posed.shape);
    CAPTURE(k);
    const int count = k > 5 || posed.shape.rows == 45 ? 1100 / k : 1100;
    const int rows = posed.rows_of_b();
    const auto a = well_conditioned<T>(1, posed.shape.rows, posed.shape.columns);
    auto b = noise<T>(count, rows, k);
    for (int i = 0; i < rows; ++i)
      b(3, i, 0) *= i < rows / 2 ? Limits<T>::min() : Limits<T>::max() / 256;
    const Solved<T> found = solved_shared(a, b, posed);
    CHECK(found.status.all_are(Status::ok));
    for (const std::int64_t number : {0, 3, count / 2, count - 1}) {
      const auto own = b.select({number});
      check_solved(found.select({number}),
                   solved(reference, a, own, {.gram = posed.gram, .ridge = posed.ridge}), own);
    }

    // The last matrix takes the first one's place.
    b.assign(
        [&](auto number, auto i, auto j) { return b(number == 0 ? count - 1 : number, i, j); });
    b(1, rows - 1, k - 1) = Limits<T>::quiet_NaN();
    const Solved<T> spoilt = solved_shared(a, b, posed);
    CHECK(spoilt.status(1) == Status::non_finite);
    CHECK((all_nan(spoilt.x.select({1})) && all_nan(spoilt.residual_norms.select({1}))));
    CHECK(identical(spoilt.select({0, 2}), found.select({count - 1, 2})));
  }
}

TEST_EVERY_SCALAR("shared: a very tall matrix serves a batch, in whose every place b has one x") {
  if (skips_if(target().machine == Machine::host_threads || target().machine == Machine::reference))
    return;
  constexpr Extents shape{detail::max_rows + 37, 3};
  // The CPU's groups then overlap, and have a number of columns that no unrolling divides.
  constexpr int count = 37;
  const auto a = well_conditioned<T>(1, shape.rows, shape.columns);
  for (const Case& posed : {Case{shape, 1}, {shape, 3, false, 500}, {shape, 2, true, 9}}) {
    CAPTURE(posed.k);
    // Most of b lies in A's range, or x would be all rounding error.
    auto b = noise<T>(count, posed.rows_of_b(), posed.k);
    b.assign([&](auto number, auto i, auto j) {
      return b(number, i, j) + a(0, i, (number + j) % shape.columns);
    });
    const Solved<T> found = solved_shared(a, b, posed);
    for (const std::int64_t number : {0, 17, count - 1}) {
      const auto own = b.select({number});
      check_solved(found.select({number}),
                   solved(reference, a, own, {.gram = posed.gram, .ridge = posed.ridge}), own);
    }

    std::vector<std::int64_t> backwards(count);
    std::iota(backwards.rbegin(), backwards.rend(), 0);
    b = b.select(backwards);
    b(4, 2, posed.k - 1) = Limits<T>::infinity();
    b(5, posed.rows_of_b() - 1, 0) = Limits<T>::quiet_NaN();
    const Solved<T> spoilt = solved_shared(a, b, posed);
    CHECK(spoilt.status.select({4, 5}).all_are(Status::non_finite));
    CHECK(all_nan(spoilt.x.select({4, 5})));
    for (std::int64_t number = 0; number < count; ++number) {
      if (number != 4 && number != 5)
        CHECK(identical(spoilt.select({number}), found.select({backwards[number]})));
    }
  }
}

TEST_EVERY_SCALAR(
    "shared: each of a few matrices has very many right-hand sides, and its own status") {
  if (skips_if(has_no_sharing())) return;
  for (const Case& posed : {Case{{9, 4}, 1100}, {{9, 4}, 300, true}, {{9, 4}, 300}}) {
    CAPTURE(posed.k);
    auto a = well_conditioned<T>(3, 9, 4);
    auto b = noise<T>(3, posed.rows_of_b(), posed.k);
    check_against_reference(a, b, {.gram = posed.gram});
    a.assign([&](auto k, auto i, auto j) {
      return k == 0 ? a(k, i, j & -2) : a(k, i, j) / Real<T>{64};
    });
    b(1, 0, 290) = Limits<T>::max();
    const auto status_of = [&](std::int64_t number) {
      const Solved<T> found =
          solved(target(), a.select({number}), b.select({number}), {.gram = posed.gram});
      CHECK(all_nan(found.x) == (found.status(0) != Status::ok));
      return found.status(0);
    };
    CHECK((status_of(0) == Status::rank_deficient && status_of(1) == Status::overflow &&
           status_of(2) == Status::ok));
    const Solved<T> found = solved(target(), a, b, {.gram = posed.gram});
    CHECK((all_nan(found.x.select({0, 1})) && all_nan(found.residual_norms.select({0, 1})) &&
           found.status(2) == Status::ok));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
