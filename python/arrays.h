// Reads and makes the arrays of NumPy, CuPy and PyTorch, through their Python attributes. That
// needs none of their headers, and is several times as quick as an exchange by DLPack.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "python/batches.h"

namespace covey::python {

namespace nb = nanobind;

/// The first four are in the order of `detail::ScalarType`.
enum class Element : std::uint8_t { float32, float64, complex64, complex128, int32, uint8 };

inline constexpr std::array<std::int64_t, 6> element_bytes{4, 8, 8, 16, 4, 1};

/// NumPy's limit.
inline constexpr std::size_t most_axes = 64;

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only `rank` entries are ever read.
struct Array {
  Strided strided() const {
    return {data,
            element_bytes.at(static_cast<std::size_t>(element)),
            {shape.data(), rank},
            {strides.data(), rank}};
  }

  void* data;
  Element element;
  std::size_t rank;
  std::array<std::int64_t, most_axes> shape;
  std::array<std::int64_t, most_axes> strides;
};

nb::object tuple_of(std::span<const std::int64_t> integers);

class Library {
 public:
  enum class Kind : std::uint8_t { numpy, cupy, torch };

  /// `types` are the classes that mean no more than their numbers, and `dtypes` follow `Element`.
  /// `empty` is the library's function of that name, or PyTorch's `empty_strided`.
  Library(Kind kind, nb::tuple types, nb::tuple dtypes, nb::object empty);

  bool knows(nb::handle given) const;

  /// What `make` takes as `device`. None for NumPy.
  nb::object device_of(nb::handle array) const;

  /// Returns false unless its memory holds floating-point entries, aligned and as they are meant.
  bool read(nb::handle given, Array& array) const;

  /// Makes the dense array that `array` describes, and sets its address there.
  nb::object make(nb::handle device, Array& array) const;

  /// NumPy's functions return a number in place of an array with no axes.
  nb::object as_result(nb::object made, const Array& array) const;

 private:
  bool read_attributes(nb::handle given, Array& array) const;
  void* address_of(nb::handle array) const;

  Kind kind_;
  nb::tuple types_;
  nb::tuple dtypes_;
  nb::object empty_;
};

}  // namespace covey::python
