// A batch of matrices in host memory, among guard values.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "covey/view.h"

namespace covey::testing {

enum class Layout : std::uint8_t { column_major, row_major, batch_last, gapped, reversed };

inline constexpr std::array every_layout{Layout::column_major, Layout::row_major,
                                         Layout::batch_last, Layout::gapped, Layout::reversed};

template <class T>
bool same_bits(const T& a, const T& b) {
  using Bytes = std::array<std::byte, sizeof(T)>;
  return std::bit_cast<Bytes>(a) == std::bit_cast<Bytes>(b);
}

template <class T>
class Batch {
 public:
  /// Every entry starts as poison: huge but finite, so that it is neither a result nor a flag.
  Batch(std::int64_t count, std::int64_t rows, std::int64_t columns,
        Layout layout = Layout::column_major)
      : shape_(shape_for(count, rows, columns, layout)),
        storage_(2 * guard + count * rows * columns * (layout == Layout::gapped ? 8 : 1), poison()),
        origin_(layout == Layout::reversed ? storage_.size() - guard - 1 : guard) {}

  std::int64_t count() const { return shape_.batch; }
  std::int64_t rows() const { return shape_.rows; }
  std::int64_t columns() const { return shape_.columns; }

  View<T> view() { return view_of(storage_.data()); }
  View<const T> view() const { return view_of(storage_.data()); }
  T& operator()(std::int64_t b, std::int64_t i = 0, std::int64_t j = 0) { return view()(b, i, j); }
  T operator()(std::int64_t b, std::int64_t i = 0, std::int64_t j = 0) const {
    return view()(b, i, j);
  }

  /// The matrices and their guards; and the same view of a copy of those.
  std::span<T> storage() { return storage_; }
  std::span<const T> storage() const { return storage_; }
  template <class U>
  View<U> view_of(U* storage) const {
    return strided(storage + origin_, count(), rows(), columns(), shape_.batch_stride,
                   shape_.row_stride, shape_.column_stride);
  }

  /// Calls `visit(matrix, row, column)` for every entry.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t b = 0; b < count(); ++b) {
      for (std::int64_t j = 0; j < columns(); ++j) {
        for (std::int64_t i = 0; i < rows(); ++i) visit(b, i, j);
      }
    }
  }

  template <class Value>
  Batch& assign(const Value& value) {
    for_each([&](auto b, auto i, auto j) { (*this)(b, i, j) = value(b, i, j); });
    return *this;
  }

  template <class Predicate>
  bool all(const Predicate& holds) const {
    bool so_far = true;
    for_each([&](auto b, auto i, auto j) { so_far = so_far && holds(b, i, j); });
    return so_far;
  }

  bool all_are(T value) const {
    return all([&](auto... at) { return (*this)(at...) == value; });
  }

  Batch in(Layout layout) const { return Batch(count(), rows(), columns(), layout).assign(*this); }

  /// The matrices with these numbers.
  Batch select(const std::vector<std::int64_t>& numbers) const {
    return Batch(std::ssize(numbers), rows(), columns()).assign([&](auto b, auto i, auto j) {
      return (*this)(numbers[b], i, j);
    });
  }

  bool untouched() const {
    return std::ranges::all_of(storage_, [](const T& x) { return same_bits(x, poison()); });
  }
  bool guards_intact() const {
    return Batch(*this).assign([](auto...) { return poison(); }).untouched();
  }

  friend bool identical(const Batch& a, const Batch& b) {
    return a.count() == b.count() && a.rows() == b.rows() && a.columns() == b.columns() &&
           a.all([&](auto... at) { return same_bits(a(at...), b(at...)); });
  }

 private:
  static constexpr std::size_t guard = 65;  // Odd, so that a batch is aligned only to an element.

  static T poison() {
    std::array<std::byte, sizeof(T)> bytes{};
    bytes.fill(std::byte{0x7e});
    return std::bit_cast<T>(bytes);
  }

  static View<T> shape_for(std::int64_t count, std::int64_t m, std::int64_t n, Layout layout) {
    switch (layout) {
      case Layout::column_major:
        return {nullptr, count, m, n, m * n, 1, m};
      case Layout::row_major:
        return {nullptr, count, m, n, m * n, n, 1};
      case Layout::batch_last:
        return {nullptr, count, m, n, 1, count, count * m};
      case Layout::gapped:
        return {nullptr, count, m, n, 8 * m * n, 4 * n, 2};
      case Layout::reversed:
        return {nullptr, count, m, n, -m * n, -n, -1};
    }
    return {};
  }

  View<T> shape_;
  std::vector<T> storage_;
  std::size_t origin_;
};

}  // namespace covey::testing
