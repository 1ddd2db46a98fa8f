// The C interface's views.
#include <complex>
#include <cstdint>

#include "covey/c.h"
#include "covey/tensor_views.h"
#include "lib/c/errors.h"
#include "lib/call/checks.h"

namespace covey::c {
namespace {

using detail::dlpack_type;
using detail::fail;

static_assert(Items{COVEY_SCALARS} == Items::scalars && Items{COVEY_VECTORS} == Items::vectors &&
              Items{COVEY_MATRICES} == Items::matrices);

/// The layout of DLPack's DLTensor, which its versions 0 and 1 share.
struct Tensor {
  void* data;
  struct {
    std::int32_t device_type;
    std::int32_t device_id;
  } device;
  std::int32_t ndim;
  detail::DlpackType dtype;
  const std::int64_t* shape;
  const std::int64_t* strides;
  std::uint64_t byte_offset;
};

template <class T>
covey_view c_view(const View<T>& view, covey_type type) {
  return {view.data,       type,
          view.batch,      view.rows,
          view.columns,    view.batch_stride,
          view.row_stride, view.column_stride};
}

covey_view view_of(const Tensor& tensor, Items items) {
  if (tensor.dtype == dlpack_type<float>)
    return c_view(from_dlpack<float>(tensor, items), COVEY_FLOAT32);
  if (tensor.dtype == dlpack_type<double>)
    return c_view(from_dlpack<double>(tensor, items), COVEY_FLOAT64);
  if (tensor.dtype == dlpack_type<std::complex<float>>)
    return c_view(from_dlpack<std::complex<float>>(tensor, items), COVEY_COMPLEX64);
  if (tensor.dtype == dlpack_type<std::complex<double>>)
    return c_view(from_dlpack<std::complex<double>>(tensor, items), COVEY_COMPLEX128);
  if (tensor.dtype == dlpack_type<std::int32_t>)
    return c_view(from_dlpack<std::int32_t>(tensor, items), COVEY_INT32);
  fail("from_dlpack", "the tensor's type is not float32, float64, complex64, complex128 or int32");
}

}  // namespace
}  // namespace covey::c

covey_view covey_row_major(const void* data, covey_type type, int64_t batch, int64_t rows,
                           int64_t columns) {
  return covey::c::c_view(
      covey::row_major(static_cast<char*>(const_cast<void*>(data)), batch, rows, columns), type);
}

covey_view covey_column_major(const void* data, covey_type type, int64_t batch, int64_t rows,
                              int64_t columns) {
  return covey::c::c_view(
      covey::column_major(static_cast<char*>(const_cast<void*>(data)), batch, rows, columns), type);
}

covey_view covey_vectors(const void* data, covey_type type, int64_t batch, int64_t length) {
  return covey_column_major(data, type, batch, length, 1);
}

covey_view covey_scalars(const void* data, covey_type type, int64_t batch) {
  return covey_vectors(data, type, batch, 1);
}

covey_error covey_from_dlpack(const void* tensor, int32_t items, covey_view* view) {
  using namespace covey::c;
  return guarded([&] {
    if (tensor == nullptr || view == nullptr)
      fail("from_dlpack", tensor == nullptr ? "tensor" : "view", " is null");
    if (items < COVEY_SCALARS || items > COVEY_MATRICES)
      fail("from_dlpack", "items is ", items,
           ", but must be COVEY_SCALARS, COVEY_VECTORS or COVEY_MATRICES");
    *view = view_of(*static_cast<const Tensor*>(tensor), static_cast<covey::Items>(items));
  });
}
