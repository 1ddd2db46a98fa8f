#include "covey/tensor_views.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "lib/call/checks.h"

namespace covey::detail {
namespace {

/// As NumPy would name it.
std::string name_of(DlpackType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const std::string name = type.code < kinds.size()
                               ? kinds.at(type.code) + std::to_string(type.bits)
                               : "DLPack's type " + std::to_string(type.code);
  return type.lanes == 1 ? name : name + " in vectors of " + std::to_string(type.lanes);
}

std::int64_t checked_product(const char* function, std::int64_t x, std::int64_t y) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(x, y, &product)) fail(function, "the tensor's size overflows 64 bits");
  return product;
}

}  // namespace

void require_dlpack(int device_type, DlpackType given, DlpackType wanted) {
  // kDLCPU, kDLCUDA, kDLCUDAHost and kDLCUDAManaged.
  constexpr std::array devices{1, 2, 3, 13};
  if (std::ranges::find(devices, device_type) == devices.end())
    fail("from_dlpack", "the tensor's device type is ", device_type, ", and not the CPU or CUDA");
  if (given != wanted)
    fail("from_dlpack", "the tensor holds ", name_of(given), ", and not ", name_of(wanted));
}

View<std::byte> tensor_layout(const char* function, int axes, const std::int64_t* extents,
                              const std::int64_t* strides, Items items) {
  const int own_axes = static_cast<int>(items);
  if (axes < own_axes)
    fail(function, "the tensor has too few axes: ", axes, ", where each item has ", own_axes);
  const bool is_empty = std::find(extents, extents + axes, 0) != extents + axes;

  View<std::byte> view{.batch = 1, .rows = 1, .columns = 1};
  std::int64_t dense_stride = 1;
  for (int axis = axes - 1; axis >= 0; --axis) {
    const std::int64_t extent = extents[axis];
    if (extent < 0) fail(function, "axis ", axis, " has the negative length ", extent);
    const std::int64_t stride = strides == nullptr ? dense_stride : strides[axis];
    dense_stride = checked_product(function, dense_stride, extent);

    const int own_axis = axis - (axes - own_axes);
    if (own_axis >= 0) {
      (own_axis == 0 ? view.rows : view.columns) = extent;
      (own_axis == 0 ? view.row_stride : view.column_stride) = stride;
      continue;
    }
    if (view.batch == 1) view.batch_stride = stride;
    if (view.batch > 1 && extent > 1 && !is_empty &&
        stride != checked_product(function, view.batch, view.batch_stride))
      fail(function, "no one stride covers the batch's axes; call once for each index of axis ",
           axis, ", or make the tensor contiguous");
    view.batch = checked_product(function, view.batch, extent);
  }
  return view;
}

}  // namespace covey::detail
