// Views of a DLPack tensor and of an mdspan. Both are known by their members, so that neither's
// header is needed here, and any implementation will do.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "covey/status.h"
#include "covey/view.h"

namespace covey {

/// What a tensor's last axes are: none of them, one, or two. Its other axes are the batch, and one
/// stride must cover them all.
enum class Items : std::uint8_t { scalars, vectors, matrices };

namespace detail {

/// DLPack's DLDataType.
struct DlpackType {
  enum Code : std::uint8_t { integer = 0, real = 2, complex = 5 };
  bool operator==(const DlpackType&) const = default;

  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes = 1;
};

template <class T>
concept Entry = Scalar<T> || std::same_as<T, std::int32_t> || std::same_as<T, Status>;

template <Entry T>
inline constexpr DlpackType dlpack_type{DlpackType::integer, 8 * sizeof(T)};
template <Entry T>
  requires Scalar<T>
inline constexpr DlpackType dlpack_type<T>{is_complex<T> ? DlpackType::complex : DlpackType::real,
                                           8 * sizeof(T)};

/// Refuses another type than the `wanted` one, and memory that is neither the host's nor CUDA's.
void require_dlpack(int device_type, DlpackType given, DlpackType wanted);

/// The shape and strides of a tensor's view. Null `strides` mean a dense, row-major tensor.
View<std::byte> tensor_layout(const char* function, int axes, const std::int64_t* extents,
                              const std::int64_t* strides, Items items);

template <class T>
auto with_layout(T* data, const View<std::byte>& layout) {
  return strided(data, layout.batch, layout.rows, layout.columns, layout.batch_stride,
                 layout.row_stride, layout.column_stride);
}

/// An accessor that conjugates or scales returns no reference, and a view would lose its effect.
template <class Span>
concept PlainMdspan = Span::is_always_strided() &&
                      std::same_as<typename Span::data_handle_type, typename Span::element_type*> &&
                      std::same_as<typename Span::reference, typename Span::element_type&>;

template <class Span, std::size_t... Axes>
auto mdspan_view(const Span& span, Items items, std::index_sequence<Axes...> /*axes*/) {
  using PerAxis = std::array<std::int64_t, sizeof...(Axes)>;
  const PerAxis extents{static_cast<std::int64_t>(span.extent(Axes))...};
  const PerAxis strides{static_cast<std::int64_t>(span.stride(Axes))...};
  return with_layout(
      span.data_handle() + (span.empty() ? 0 : span.mapping()((0 * Axes)...)),
      tensor_layout("from_mdspan", sizeof...(Axes), extents.data(), strides.data(), items));
}

}  // namespace detail

/// The view of a DLTensor, whose entries must be of the type T. For an input, T may be const.
template <class T, class Tensor>
auto from_dlpack(const Tensor& tensor, Items items = Items::matrices) {
  const detail::DlpackType given{tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes};
  detail::require_dlpack(tensor.device.device_type, given,
                         detail::dlpack_type<std::remove_const_t<detail::Element<T>>>);
  return detail::with_layout(
      reinterpret_cast<T*>(static_cast<std::byte*>(tensor.data) + tensor.byte_offset),
      detail::tensor_layout("from_dlpack", tensor.ndim, tensor.shape, tensor.strides, items));
}

/// The view of a `std::mdspan`, a `cuda::std::mdspan` or Kokkos's, with any strided layout.
template <detail::PlainMdspan Span>
auto from_mdspan(const Span& span, Items items = Items::matrices) {
  return detail::mdspan_view(span, items, std::make_index_sequence<Span::rank()>{});
}

}  // namespace covey
