// Views of other libraries' types.
#include <Eigen/Core>
#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "covey/eigen.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using doctest::Contains;

/// Whether matrix k of the view is the very entries of `matrix`.
template <class T, class Matrix>
bool aliases(View<T> view, std::int64_t k, const Matrix& matrix) {
  bool same = view.rows == matrix.rows() && view.columns == matrix.cols();
  for (int i = 0; same && i < view.rows; ++i) {
    for (int j = 0; j < view.columns; ++j) same = same && &view(k, i, j) == &matrix.coeffRef(i, j);
  }
  return same;
}

template <class T>
concept HasEigenView = requires(T&& given) { view_of(std::forward<T>(given)); };
template <class T>
concept HasSpanView = requires(T&& given) { vectors(std::forward<T>(given), 1, 1); };

static_assert(HasEigenView<const Eigen::MatrixXf&> && HasEigenView<Eigen::Map<Eigen::MatrixXf>>);
static_assert(!HasEigenView<Eigen::MatrixXf> && !HasEigenView<std::vector<Eigen::Matrix2f>>);
static_assert(!HasEigenView<std::vector<Eigen::MatrixXf>&>);
static_assert(!HasEigenView<Eigen::Ref<const Eigen::MatrixXf>>);
static_assert(!HasEigenView<decltype(Eigen::Matrix2f() * Eigen::Matrix2f())>);
static_assert(HasSpanView<std::span<float>> && HasSpanView<const DeviceBuffer<float>&>);
static_assert(!HasSpanView<std::vector<float>> && !HasSpanView<DeviceBuffer<float>>);
static_assert(!HasSpanView<Eigen::Block<Eigen::MatrixXf>&>);

TEST_SUITE_BEGIN("interface");

TEST_CASE("views: Eigen's matrices, blocks, transposes and maps are seen where they lie") {
  Eigen::MatrixXcf columns(5, 6);
  Eigen::Matrix<double, 5, 6, Eigen::RowMajor> rows;
  CHECK(aliases(view_of(columns), 0, columns));
  CHECK(aliases(view_of(std::as_const(rows)), 0, rows));
  const auto is_seen = [](auto part) { return aliases(view_of(part), 0, part); };
  CHECK(is_seen(columns.block(1, 2, 3, 2)));
  CHECK(is_seen(rows.transpose()));
  CHECK(is_seen(columns.row(3)));
  CHECK(is_seen(rows.col(3)));
  CHECK(is_seen(rows.col(3).tail(2)));
  const Eigen::Map<Eigen::MatrixXd, 0, Eigen::Stride<9, 2>> gapped(rows.data(), 3, 2);
  CHECK(aliases(view_of(gapped), 0, gapped));
  static_assert(std::is_same_v<decltype(view_of(std::as_const(rows))), View<const double>>);

  CHECK(aliases(view_of(columns, 3), 2, columns.rightCols(2)));
  CHECK(aliases(view_of(rows, 2), 1, rows.rightCols(3)));
  CHECK_THROWS_WITH_AS(view_of(columns, 4), Contains("divide the 6 columns"), Error);
}

TEST_CASE("views: a temporary matrix is refused, and so is any part of one") {
  using Eigen::MatrixXf;
  const auto is_refused = []<class Part>(Part&&) { return !HasEigenView<Part>; };
  const MatrixXf a = MatrixXf::Identity(4, 4);
  CHECK(is_refused(MatrixXf(a).block(0, 0, 2, 2)));
  CHECK(is_refused(MatrixXf(a).transpose()));
  CHECK(is_refused(MatrixXf(a * a).col(0)));
  CHECK(is_refused((a * a).eval().row(1)));
  CHECK(is_refused(MatrixXf(a).transpose().col(1).segment(1, 2)));
  CHECK(is_refused(MatrixXf(a).diagonal()));
  CHECK(is_refused(MatrixXf(a).reshaped(2, 8)));
  CHECK(is_refused(MatrixXf(a).array()));
  CHECK(is_refused(Eigen::Matrix4f(a).topLeftCorner<2, 2>()));
  CHECK(is_refused(Eigen::ArrayXXf(a).matrix()));
  CHECK(is_refused(Eigen::MatrixXcf(4, 4).real()));
  CHECK(is_refused(Eigen::Ref<const MatrixXf>(a * a).col(0)));
}

TEST_CASE("views: a map or a writable Ref owns nothing, so its parts need no name") {
  Eigen::MatrixXf matrix(5, 6);
  Eigen::Ref<Eigen::MatrixXf> ref = matrix;
  const auto map = [&] { return Eigen::Map<Eigen::MatrixXf>(matrix.data(), 5, 6); };
  CHECK(aliases(view_of(map().block(1, 2, 3, 2)), 0, matrix.block(1, 2, 3, 2)));
  CHECK(aliases(view_of(map().transpose()), 0, matrix.transpose()));
  CHECK(aliases(view_of(map().col(3).tail(2)), 0, matrix.col(3).tail(2)));
  CHECK(aliases(view_of(ref.rightCols(4), 2), 1, matrix.rightCols(2)));
}

TEST_CASE("views: a container of Eigen's fixed-size matrices is a batch") {
  std::vector<Eigen::Matrix<float, 3, 2>> columns(4);
  std::array<Eigen::Matrix<std::complex<double>, 2, 3, Eigen::RowMajor>, 2> rows;
  CHECK((view_of(columns).batch == 4 && aliases(view_of(columns), 3, columns[3])));
  CHECK(aliases(view_of(std::span(rows)), 1, rows[1]));
  columns.clear();
  CHECK(view_of(columns).batch == 0);

  const std::vector<Eigen::Matrix2d> a(3, Eigen::Matrix2d{{2, 1}, {1, 2}});
  std::vector<Eigen::Vector2d> values(3);
  std::vector<Status> status(3);
  eigvalsh(Cpu{}, view_of(a), view_of(values), scalars(status, 3));
  CHECK(values[2].isApprox(Eigen::Vector2d(1, 3)));
}

TEST_CASE("views: storage that knows its size must hold the batch") {
  std::vector<float> storage(24);
  CHECK(&row_major(storage, 2, 3, 4)(1, 1, 2) == &storage[18]);
  CHECK(&column_major(std::span<const float>(storage), 2, 3, 4)(1, 1, 2) == &storage[19]);
  CHECK(&vectors(storage, 4, 5)(3, 4) == &storage[19]);
  CHECK(scalars(storage, 0).batch == 0);
  CHECK_THROWS_WITH_AS(row_major(storage, 1, 5, 5), Contains("24 elements, too few for 1 x 5 x 5"),
                       Error);
  CHECK_THROWS_AS(scalars(storage, 25), Error);
  CHECK_THROWS_AS(vectors(storage, std::int64_t{1} << 32, std::int64_t{1} << 32), Error);
  CHECK_THROWS_WITH_AS(column_major(storage, 1, -2, -2), Contains("negative"), Error);
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
