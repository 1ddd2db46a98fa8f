// The comparisons with Eigen must pass every sound answer, and fail a wrong one.
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/hard_spectra.h"
#include "tests/support/qr_calls.h"
#include "tests/support/square_calls.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {
namespace {

constexpr double limit = 30;

bool passes(const Comparison& found) {
  return found.residual.ratio < limit && found.disagreement.ratio < limit;
}

bool blames(const Worst& worst, std::int64_t matrix) {
  return !(worst.ratio < limit) && worst.matrix == matrix;
}

/// An executor that solves on Eigen, and then spoils the answer.
template <class Spoil>
struct Faulty {
  Spoil spoil;

  template <class Problem>
  friend void run(const Faulty& faulty, const Problem& problem) {
    detail::run(Reference{}, problem);
    faulty.spoil(problem);
  }
};

template <class Spoil>
Faulty(Spoil) -> Faulty<Spoil>;

template <class T>
void scale_column(View<T> view, std::int64_t matrix, std::int64_t j, T factor) {
  for (std::int64_t i = 0; i < view.rows; ++i) view(matrix, i, j) *= factor;
}

TEST_SUITE_BEGIN("interface");

TEST_CASE("compare: eig notices one conjugate pair in place of another") {
  const auto x = noise<double>(1, 4, 4);
  const auto skew =
      Batch<double>(x).assign([&](auto b, auto i, auto j) { return x(b, i, j) - x(b, j, i); });
  const Faulty repeats{[](auto& p) {
    for (const int j : {0, 1}) {
      p.eigenvalues(0, j + 2) = p.eigenvalues(0, j);
      for (int i = 0; i < 4; ++i) p.eigenvectors(0, i, j + 2) = p.eigenvectors(0, i, j);
    }
  }};
  CHECK(compare_eig(repeats, skew.view()).residual.ratio > 30);
}

TEST_EVERY_SCALAR("compare: a small error is found in its matrix, by both measures") {
  const auto a = well_conditioned<T>(4, 6, 6);
  const auto square = with_clear_gap<T>(4, 6);
  const T error = 8192 * Limits<T>::epsilon();
  for (const Comparison& found : {
           compare_qr(Faulty{[&](auto& p) { p.r(2, 1, 3) += Real<T>{8} * error; }}, a.view()),
           compare_lstsq(Faulty{[&](auto& p) { p.x(2, 1) += error; }}, a.view(),
                         noise<T>(4, 6, 1).view()),
           compare_solve(Faulty{[&](auto& p) { p.x(2, 1) += error; }}, a.view(),
                         noise<T>(4, 6, 1).view()),
           compare_eig(Faulty{[&](auto& p) { p.eigenvalues(2, 0) += error; }}, square.view()),
           compare_svd(Faulty{[&](auto& p) { p.values(2, 1) += 8 * std::real(error); }}, a.view()),
           compare_svd(Faulty{[&](auto& p) { p.short_result(2, 1, 0) += Real<T>{8} * error; }},
                       square.view()),
           compare_eigh(Faulty{[&](auto& p) { p.eigenvalues(2, 1) += std::real(error); }},
                        square.view()),
           compare_eigh(Faulty{[&](auto& p) { p.eigenvectors(2, 1, 5) += error; }}, square.view()),
           compare_power_iteration(Faulty{[&](auto& p) { p.eigenvalues(2) += error; }},
                                   square.view()),
           compare_power_iteration(Faulty{[&](auto& p) { p.eigenvectors(2, 1) += error; }},
                                   square.view()),
       }) {
    CHECK(blames(found.residual, 2));
    CHECK(blames(found.disagreement, 2));
  }
}

TEST_EVERY_SCALAR("compare: only the disagreement sees a sound answer to another question") {
  auto a = identity<T>(2, 3, 3);
  a(0, 2, 2) = a(1, 2, 2) = 3;
  const Faulty lesser_pair{[](auto& p) {
    p.eigenvalues(1) = 1;
    for (int i = 0; i < 3; ++i) p.eigenvectors(1, i) = i == 0 ? 1 : 0;
  }};
  const Faulty not_least_norm{[](auto& p) { p.x(1, 2) = 1; }};
  const Faulty false_alarm{[](auto& p) { p.status(1) = Status::overflow; }};
  for (const Comparison& found :
       {compare_power_iteration(lesser_pair, a.view()), compare_qr(false_alarm, a.view()),
        compare_solve(false_alarm, a.view(), a.view()),
        compare_lstsq(not_least_norm, identity<T>(2, 2, 3).view(), noise<T>(2, 2, 1).view())}) {
    CHECK(found.residual.ratio < limit);
    CHECK(blames(found.disagreement, 1));
  }
}

TEST_EVERY_SCALAR("compare: signs and phases are free, and NaN that claims to be ok fails") {
  const auto a = with_clear_gap<T>(3, 5);
  const T turn = is_complex<T> ? narrow<T>({0, 1}) : T(-1);
  const Faulty other_phase{[&](auto& p) { scale_column(p.eigenvectors, 1, 0, turn); }};
  const Faulty other_sign{[](auto& p) {
    scale_column(p.q, 1, 2, T(-1));
    scale_column(p.r.transposed(), 1, 2, T(-1));
  }};
  CHECK(passes(compare_eigh(other_phase, a.view())));
  CHECK(passes(compare_power_iteration(other_phase, a.view())));
  CHECK(passes(compare_qr(other_sign, a.view())));

  const Faulty silent{[](auto& p) { p.eigenvectors(1, 2) = Limits<T>::quiet_NaN(); }};
  CHECK(blames(compare_eigh(silent, a.view()).residual, 1));
  CHECK(blames(compare_power_iteration(silent, a.view()).residual, 1));
}

TEST_CASE("compare: a wide problem's residual norms are judged too") {
  const auto spoil = [](auto& p) { p.residual_norms(1) = Limits<float>::quiet_NaN(); };
  const Comparison found =
      compare_lstsq(Faulty{spoil}, noise<float>(3, 2, 5).view(), noise<float>(3, 2, 1).view());
  CHECK(blames(found.residual, 1));
}

TEST_CASE("compare: the executor's own workspace is not used") {
  std::array<std::byte, 1> too_small{};
  CHECK(passes(compare_qr(Cpu{.workspace = too_small}, noise<float>(3, 5, 5).view())));
}

TEST_CASE("compare: a wrong call throws, and an empty one passes") {
  const auto a = noise<float>(2, 3, 4);
  CHECK_THROWS_WITH_AS(compare_eigh(Cpu{}, a.view()), doctest::Contains("square"), Error);
  CHECK_THROWS_WITH_AS(compare_qr(Cpu{}, row_major<float>(nullptr, 1, 2, 2)),
                       doctest::Contains("null"), Error);
  CHECK_THROWS_WITH_AS(compare_qr(Cpu{}, strided(&a.view()(0), 1, 2'000'000, 1, 0, 0, 0)),
                       doctest::Contains("limits"), Error);
  for (const auto& empty : {noise<float>(0, 3, 3), noise<float>(2, 0, 0)}) {
    CHECK(passes(compare_qr(Cpu{}, empty.view())));
    CHECK(passes(compare_eigh(Cpu{}, empty.view())));
    CHECK(passes(compare_eig(Cpu{}, empty.view())));
    CHECK(passes(compare_svd(Cpu{}, empty.view())));
    CHECK(passes(compare_lstsq(Cpu{}, empty.view(), empty.view())));
    CHECK(passes(compare_solve(Cpu{}, empty.view(), empty.view())));
  }
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("compare: hard matrices agree with Eigen, at any scale") {
  if (skips_if(target().machine == Machine::host_threads)) return;
  for (const int n : {2, 9, 40}) {
    for (const Real<T> scale : {Real<T>{1}, Limits<T>::min(), Limits<T>::max() / 4096}) {
      CAPTURE(n);
      CAPTURE(scale);
      auto a = hard_spectra<T>(n).in(Layout::row_major);
      a.assign([&](auto... at) { return a(at...) * scale; });
      for (const Comparison& found :
           {compare_qr(target(), a.view()), compare_eigh(target(), a.view())}) {
        CHECK_MESSAGE(found.residual.ratio < limit, "matrix ", found.residual.matrix);
        CHECK_MESSAGE(found.disagreement.ratio < limit, "matrix ", found.disagreement.matrix);
        CHECK(found.flagged == 0);
      }
    }
  }
}

TEST_EVERY_SCALAR(
    "compare: solvers and power iteration agree with Eigen, and count what is flagged") {
  const int count = target().effort(200, 2);
  for (const Extents shape : {Extents{7, 3}, {4, 4}, {3, 7}}) {
    CAPTURE(shape);
    auto a = noise<T>(count, shape.rows, shape.columns);
    a(1, 2, 2) = Limits<T>::quiet_NaN();
    const Comparison found =
        compare_lstsq(target(), a.view(), noise<T>(count, shape.rows, 2).view());
    CHECK((passes(found) && found.flagged == 1));
  }
  CHECK(passes(compare_power_iteration(target(), with_clear_gap<T>(count, 5, {-1, 1}).view())));
}

TEST_EVERY_SCALAR(
    "compare: solve agrees with Eigen, reads one triangle, and counts what is flagged") {
  const int count = target().effort(200, 3);
  const auto b = noise<T>(count, 5, 2);
  for (const SquareCall<T>& asked : every_square_call<T>()) {
    if (asked.function != Square::solve) continue;
    CAPTURE(asked);
    auto a = asked.is_definite ? sound_for(asked, count, 5) : noise<T>(count, 5, 5);
    a(1, 2, 2) = Limits<T>::quiet_NaN();
    for (int k = 0; k < 5; ++k) a(2, 1, k) = a(2, k, 1) = 0;
    const Comparison found = compare_solve(
        target(), a.view(), b.view(),
        asked.is_definite ? Assume::positive_definite : Assume::general, asked.triangle);
    CHECK(passes(found));
    CHECK(found.flagged == 2);
  }
}

TEST_EVERY_SCALAR("compare: eig agrees with Eigen, also where a matrix is defective") {
  for (const int n : {3, 7}) {
    auto a = noise<T>(target().effort(200, 4), n, n);
    a(1, 2, 2) = Limits<T>::quiet_NaN();
    a.assign([&](auto b, auto i, auto j) { return b == 2 ? T(i == j + 1 ? 1 : 0) : a(b, i, j); });
    const Comparison found = compare_eig(target(), a.view());
    CHECK(passes(found));
    CHECK(found.flagged == 1);
  }
}

TEST_EVERY_SCALAR("compare: svd agrees with Eigen at any rank, and counts what is flagged") {
  for (const Extents shape : {Extents{3, 3}, {4, 9}}) {
    auto a = noise<T>(target().effort(200, 3), shape.rows, shape.columns);
    a(1, 2, 2) = Limits<T>::quiet_NaN();
    for (int j = 0; j < shape.columns; ++j) a(2, 1, j) = a(2, 2, j) = 0;
    const Comparison found = compare_svd(target(), a.view());
    CHECK(passes(found));
    CHECK(found.flagged == 1);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
