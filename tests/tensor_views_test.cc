// Views of DLPack's tensors and of mdspans, against those libraries' own headers.
#include <dlpack/dlpack.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <experimental/mdspan>
#include <type_traits>
#include <vector>

#include "covey/c.h"
#include "covey/covey.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

using doctest::Contains;
namespace kokkos = std::experimental;
using Lengths = std::vector<std::int64_t>;

/// Of floats on the host.
DLTensor tensor_of(void* data, Lengths& shape, std::int64_t* strides = nullptr) {
  return {
      data, {kDLCPU, 0}, static_cast<int>(shape.size()), {kDLFloat, 32, 1}, shape.data(), strides,
      0};
}

template <class AnyView>
Lengths shape_of(const AnyView& view) {
  return {view.batch, view.rows, view.columns};
}

/// It returns values, as the accessors that conjugate or scale do.
struct Negating : kokkos::default_accessor<float> {
  using offset_policy = Negating;
  using reference = float;
  reference access(const float* data, std::size_t at) const { return -data[at]; }
};

template <class Span>
concept HasView = requires(Span span) { from_mdspan(span); };

using ThreeAxes = kokkos::dextents<int, 3>;
static_assert(HasView<kokkos::mdspan<float, ThreeAxes>>);
static_assert(!HasView<kokkos::mdspan<float, ThreeAxes, kokkos::layout_right, Negating>>);

TEST_SUITE_BEGIN("interface");

TEST_CASE("views: a tensor's last axes are its items, and the others are the batch") {
  std::vector<float> data(120);
  Lengths shape{2, 3, 4, 5};
  const DLTensor tensor = tensor_of(data.data(), shape);
  CHECK(shape_of(from_dlpack<float>(tensor)) == Lengths{6, 4, 5});
  CHECK(&from_dlpack<float>(tensor)(4, 2, 3) == &data[93]);
  CHECK(shape_of(from_dlpack<float>(tensor, Items::vectors)) == Lengths{24, 5, 1});
  CHECK(&from_dlpack<const float>(tensor, Items::vectors)(18, 3) == &data[93]);
  CHECK(&from_dlpack<float>(tensor, Items::scalars)(93) == &data[93]);

  Lengths lone{4, 5};
  CHECK(shape_of(from_dlpack<float>(tensor_of(data.data(), lone))) == Lengths{1, 4, 5});
  Lengths empty{3, 0, 4, 5};
  Lengths any{7, 1, 5, 1};
  CHECK(shape_of(from_dlpack<float>(tensor_of(nullptr, empty, any.data()))) == Lengths{0, 4, 5});
}

TEST_CASE("views: a tensor's strides and offset are kept, in C++ and in C") {
  std::vector<float> data(120);
  Lengths shape{3, 1, 2, 1, 4, 5};
  Lengths strides{-40, 999, -20, 777, 1, 4};
  DLTensor tensor = tensor_of(data.data(), shape, strides.data());
  tensor.byte_offset = 100 * sizeof(float);
  CHECK(&from_dlpack<float>(tensor)(5, 2, 3) == &data[14]);

  covey_view view{};
  REQUIRE(covey_from_dlpack(&tensor, COVEY_MATRICES, &view) == COVEY_SUCCESS);
  CHECK((view.data == &data[100] && view.type == COVEY_FLOAT32));
  CHECK(shape_of(view) == Lengths{6, 4, 5});
  CHECK(Lengths{view.batch_stride, view.row_stride, view.column_stride} == Lengths{-20, 1, 4});
}

TEST_CASE("views: a tensor that no view can describe is refused") {
  Lengths shape{2, 3, 4, 5};
  Lengths strides{20, 40, 5, 1};
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor_of(nullptr, shape, strides.data())),
                       Contains("no one stride covers"), Error);
  DLTensor tensor = tensor_of(nullptr, shape);
  CHECK_THROWS_WITH_AS(from_dlpack<std::complex<float>>(tensor),
                       Contains("holds float32, and not complex64"), Error);
  CHECK_THROWS_WITH_AS(from_dlpack<Status>(tensor), Contains("and not int32"), Error);
  tensor.dtype.lanes = 4;
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor), Contains("in vectors of 4"), Error);
  tensor = tensor_of(nullptr, shape);
  tensor.ndim = 1;
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor), Contains("too few axes"), Error);
  tensor.device.device_type = kDLOpenCL;
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor), Contains("not the CPU or CUDA"), Error);
  shape = {std::int64_t{1} << 40, std::int64_t{1} << 40, 1, 1};
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor_of(nullptr, shape)), Contains("overflows"), Error);
  shape = {2, -3, 4};
  CHECK_THROWS_WITH_AS(from_dlpack<float>(tensor_of(nullptr, shape)), Contains("negative"), Error);
}

TEST_CASE("views: an mdspan is seen where it lies, in each of its layouts") {
  std::vector<double> data(200);
  const auto is_seen = [](const auto& span) {
    const auto view = from_mdspan(span);
    return shape_of(view) == Lengths{2, 3, 4} && &view(1, 2, 1) == &span(1, 2, 1) &&
           &view(0, 1, 3) == &span(0, 1, 3);
  };
  CHECK(is_seen(kokkos::mdspan(data.data(), 2, 3, 4)));
  CHECK(is_seen(kokkos::mdspan<const double, kokkos::extents<int, 2, 3, 4>, kokkos::layout_left>(
      data.data())));
  const kokkos::layout_stride::mapping gapped(ThreeAxes(2, 3, 4), std::array{100, 2, 9});
  CHECK(is_seen(kokkos::mdspan(data.data(), gapped)));
  const kokkos::mdspan<double, kokkos::extents<int>> one(data.data());
  CHECK(shape_of(from_mdspan(one, Items::scalars)) == Lengths{1, 1, 1});
}

TEST_CASE("views: those of mdspans serve as inputs and as outputs") {
  const std::array<float, 8> a{2, 1, 1, 2, 5, 0, 0, 4};
  std::array<float, 4> values{};
  std::array<Status, 2> status{Status::overflow, Status::overflow};
  eigvalsh(Cpu{}, from_mdspan(kokkos::mdspan(a.data(), 2, 2, 2)),
           from_mdspan(kokkos::mdspan(values.data(), 2, 2), Items::vectors),
           from_mdspan(kokkos::mdspan(status.data(), 2), Items::scalars));
  CHECK(status == std::array{Status::ok, Status::ok});
  CHECK((values[1] == doctest::Approx(3) && values[2] == doctest::Approx(4)));
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
