// Views of storage that knows its size: a `std::span`, a `std::vector`, a `std::array` or a
// `DeviceBuffer`. They are those of view.h, but throw if the storage is too short.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

#include "covey/detail/checks.h"
#include "covey/view.h"

namespace covey {
namespace detail {

template <class Storage>
using SpanOf = std::span<std::remove_pointer_t<decltype(std::declval<Storage&>().data())>>;

/// A temporary container is refused, since its view would dangle.
template <class Storage>
concept Spannable = std::is_convertible_v<Storage&, SpanOf<Storage>> &&
                    (std::is_lvalue_reference_v<Storage> || std::ranges::borrowed_range<Storage>);

template <class Storage>
auto* checked_data(const char* function, Storage& storage, const Shape& shape) {
  const SpanOf<Storage> elements = storage;
  require_room(function, elements.size(), shape);
  return elements.data();
}

}  // namespace detail

// NOLINTBEGIN(cppcoreguidelines-missing-std-forward): the storage stays where it is.
template <detail::Spannable Storage>
auto row_major(Storage&& storage, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  return row_major(detail::checked_data("row_major", storage, {batch, rows, columns}), batch, rows,
                   columns);
}

template <detail::Spannable Storage>
auto column_major(Storage&& storage, std::int64_t batch, std::int64_t rows, std::int64_t columns) {
  return column_major(detail::checked_data("column_major", storage, {batch, rows, columns}), batch,
                      rows, columns);
}

template <detail::Spannable Storage>
auto vectors(Storage&& storage, std::int64_t batch, std::int64_t length) {
  return vectors(detail::checked_data("vectors", storage, {batch, length, 1}), batch, length);
}

template <detail::Spannable Storage>
auto scalars(Storage&& storage, std::int64_t batch) {
  return scalars(detail::checked_data("scalars", storage, {batch, 1, 1}), batch);
}
// NOLINTEND(cppcoreguidelines-missing-std-forward)

}  // namespace covey
