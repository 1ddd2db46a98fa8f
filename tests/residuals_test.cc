// Every other test leans on these measures, so they must be able to fail.
#include <cmath>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using doctest::Approx;

TEST_SUITE_BEGIN("interface");

TEST_EVERY_SCALAR("residuals: a planted error is measured and located, even in a tiny column") {
  const auto exact = identity<T>(3, 4, 4);
  auto a = exact;
  a(1, 2, 2) = std::sqrt(Limits<T>::min());
  auto r = a;
  CHECK(qr_residual(a.view(), exact.view(), r.view()).ratio == 0);
  r(1, 2, 2) *= 1 + 64 * Limits<T>::epsilon();
  const Worst worst = qr_residual(a.view(), exact.view(), r.view());
  CHECK((worst.ratio == Approx(32) && worst.matrix == 1));

  auto q = exact;
  q(2, 0, 3) = 64 * Limits<T>::epsilon();
  CHECK(orthogonality_loss(q.view()).ratio == Approx(32));
  CHECK(orthogonality_loss(q.view()).matrix == 2);

  auto values = identity<T>(3, 1, 1);
  values(2) += 64 * Limits<T>::epsilon();
  const auto first_axis = identity<T>(3, 4, 1);
  CHECK(eigenpair_residual(exact.view(), values.view(), first_axis.view()).ratio == Approx(16));
}

TEST_EVERY_SCALAR("residuals: a QR that did nothing fails") {
  const auto a = noise<T>(1, 4, 4);
  CHECK(qr_residual(a.view(), identity<T>(1, 4, 4).view(), a.view()).ratio > 1000);
}

TEST_EVERY_SCALAR("residuals: an eigenproblem's is of the triangle that it is told") {
  const auto basis = identity<T>(3, 4, 4);
  const auto values = Batch<Real<T>>(3, 4, 1).assign([](auto...) { return 1; });
  auto a = basis;
  a(1, 0, 3) = 64 * Limits<T>::epsilon();
  CHECK(eigh_residual(a.view(), values.view(), basis.view()).ratio == 0);
  const Worst worst = eigh_residual(a.view(), values.view(), basis.view(), Triangle::upper);
  CHECK((worst.ratio == Approx(16) && worst.matrix == 1));
}

TEST_EVERY_SCALAR("residuals: NaN is the worst ratio, and a zero vector is no eigenvector") {
  const auto exact = identity<T>(3, 2, 2);
  auto spoiled = exact;
  spoiled(1, 0, 0) = Limits<T>::quiet_NaN();
  spoiled(2, 0, 0) = 100;
  const Worst worst = qr_residual(exact.view(), exact.view(), spoiled.view());
  CHECK((std::isnan(worst.ratio) && worst.matrix == 1));
  CHECK(std::isnan(orthogonality_loss(spoiled.view()).ratio));

  const auto values = identity<T>(3, 1, 1);
  const auto zeros = Batch<T>(3, 2, 1).assign([](auto...) { return T(0); });
  CHECK(std::isnan(eigenpair_residual(exact.view(), values.view(), zeros.view()).ratio));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
