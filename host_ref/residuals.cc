#include "covey/residuals.h"

#include <Eigen/Core>
#include <cmath>
#include <cstdint>

#include "host_ref/eigen_views.h"
#include "host_ref/measures.h"
#include "lib/call/checks.h"

namespace covey::detail {
namespace {

using namespace host_ref;

template <class T>
double norm1(const Matrix<T>& a) {
  return worst_of(a.cols(), [&](std::int64_t j) { return a.col(j).template lpNorm<1>(); }).ratio;
}

}  // namespace

template <Scalar T>
Worst Residuals<T>::qr(View<const T> a, View<const T> q, View<const T> r) {
  require_shape("qr_residual", {"q", q}, {a.batch, a.rows, q.columns}, {"a", a});
  require_shape("qr_residual", {"r", r}, {a.batch, q.columns, a.columns}, {"a", a});
  const double unit = static_cast<double>(a.rows) * epsilon<T> / 2;
  return worst_of(a.batch, [&](std::int64_t matrix) {
    auto given = read_wide(a, matrix);
    auto triangle = read_wide(r, matrix);
    Eigen::VectorXd floor(a.columns);
    for (std::int64_t j = 0; j < a.columns; ++j) {
      const int e = exponent(given.col(j));
      scale(given.col(j), -e);
      scale(triangle.col(j), -e);
      floor(j) = underflow_floor<T>(e);
    }
    // What lies below the diagonal is an error of its own, or Q = I and R = A would pass.
    const Matrix<Wide<T>> below = triangle.template triangularView<Eigen::StrictlyLower>();
    const Matrix<Wide<T>> error = given - read_wide(q, matrix) * triangle;
    const auto of_column = [&](std::int64_t j) {
      const double size = given.col(j).template lpNorm<1>() + floor(j);
      return ratio(error.col(j).template lpNorm<1>() + below.col(j).template lpNorm<1>(),
                   unit * size);
    };
    return worst_of(a.columns, of_column).ratio;
  });
}

template <Scalar T>
Worst Residuals<T>::orthogonality(View<const T> q) {
  const double unit = static_cast<double>(q.rows) * epsilon<T> / 2;
  return worst_of(q.batch, [&](std::int64_t matrix) {
    const auto basis = read_wide(q, matrix);
    Matrix<Wide<T>> error = basis.adjoint() * basis;
    error.diagonal().array() -= 1;
    return ratio(norm1(error), unit);
  });
}

template <Scalar T>
Worst Residuals<T>::eigenpair(View<const T> a, View<const T> eigenvalues,
                              View<const T> eigenvectors) {
  constexpr const char* function = "eigenpair_residual";
  require_square(function, {"a", a});
  require_shape(function, {"eigenvalues", eigenvalues}, {a.batch, 1, 1}, {"a", a});
  require_shape(function, {"eigenvectors", eigenvectors}, {a.batch, a.rows, 1}, {"a", a});
  const double unit = std::sqrt(static_cast<double>(a.rows)) * epsilon<T>;
  return worst_of(a.batch, [&](std::int64_t matrix) {
    auto given = read_wide(a, matrix);
    const int e = exponent(given);
    scale(given, -e);
    const Wide<T> value = times_power_of_two(Wide<T>(eigenvalues(matrix)), -e);
    // A zero vector is no eigenvector: dividing by its norm gives NaN.
    Vector<Wide<T>> vector = read_wide(eigenvectors, matrix);
    scale(vector, -exponent(vector));
    vector /= vector.norm();
    return ratio((given * vector - value * vector).norm(),
                 unit * (given.norm() + underflow_floor<T>(e)));
  });
}

template <Scalar T>
Worst Residuals<T>::eigh(View<const T> a, View<const Real<T>> eigenvalues,
                         View<const T> eigenvectors, Triangle triangle) {
  constexpr const char* function = "eigh_residual";
  require_square(function, {"a", a});
  require_shape(function, {"eigenvalues", eigenvalues}, {a.batch, eigenvalues.rows, 1}, {"a", a});
  require_shape(function, {"eigenvectors", eigenvectors}, {a.batch, a.rows, eigenvalues.rows},
                {"a", a});
  const double unit = static_cast<double>(a.rows) * epsilon<T>;
  return worst_of(a.batch, [&](std::int64_t matrix) {
    Matrix<Wide<T>> given = read_hermitian(triangle == Triangle::upper ? a.transposed() : a, matrix)
                                .template cast<Wide<T>>();
    if (triangle == Triangle::upper) given.transposeInPlace();
    const int e = exponent(given);
    scale(given, -e);
    auto values = read_wide(eigenvalues, matrix);
    scale(values, -e);
    const auto vectors = read_wide(eigenvectors, matrix);
    const Matrix<Wide<T>> error = given * vectors - vectors * values.col(0).asDiagonal();
    return ratio(norm1(error), unit * (norm1(given) + underflow_floor<T>(e)));
  });
}

template struct Residuals<COVEY_SCALAR>;

}  // namespace covey::detail
