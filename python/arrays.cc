#include "python/arrays.h"

#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace covey::python {
namespace {

/// Python finds an attribute the quickest by an interned name. These are never freed.
struct Names {
  static nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

  nb::handle data = interned("data");
  nb::handle data_ptr = interned("data_ptr");
  nb::handle device = interned("device");
  nb::handle dtype = interned("dtype");
  nb::handle is_conj = interned("is_conj");
  nb::handle is_neg = interned("is_neg");
  nb::handle ptr = interned("ptr");
  nb::handle shape = interned("shape");
  nb::handle stride = interned("stride");
  nb::handle strides = interned("strides");
  nb::handle dtype_and_device = nb::make_tuple(dtype, device).release();
};

const Names& names() {
  static const Names all;
  return all;
}

/// The buffer protocol's, for native and aligned numbers.
constexpr std::array<std::string_view, 4> formats{"f", "d", "Zf", "Zd"};

class Buffer {
 public:
  Buffer(nb::handle array, int flags) {
    if (PyObject_GetBuffer(array.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

 private:
  Py_buffer view_{};
};

bool read_buffer(nb::handle given, Array& array) {
  const Buffer buffer(given, PyBUF_RECORDS_RO);
  const auto* const format = std::ranges::find(formats, buffer->format);
  if (format == formats.end()) return false;
  array.data = buffer->buf;
  array.element = static_cast<Element>(format - formats.begin());
  array.rank = buffer->ndim;
  std::copy_n(buffer->shape, array.rank, array.shape.begin());
  std::copy_n(buffer->strides, array.rank, array.strides.begin());
  return true;
}

void copy_integers(const nb::object& tuple, std::span<std::int64_t> to) {
  for (std::size_t i = 0; i < to.size(); ++i)
    to[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(i)));
}

/// Returns false if a stride is no whole number of entries.
bool count_strides_in_entries(Array& array) {
  const std::int64_t bytes = array.strided().element_bytes;
  for (std::int64_t& stride : std::span(array.strides).first(array.rank)) {
    if (stride % bytes != 0) return false;
    stride /= bytes;
  }
  return true;
}

}  // namespace

nb::object tuple_of(std::span<const std::int64_t> integers) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(integers.size())));
  for (Py_ssize_t i = 0; const std::int64_t integer : integers)
    PyTuple_SetItem(tuple.ptr(), i++, nb::int_(integer).release().ptr());
  return tuple;
}

Library::Library(Kind kind, nb::tuple types, nb::tuple dtypes, nb::object empty)
    : kind_(kind), types_(std::move(types)), dtypes_(std::move(dtypes)), empty_(std::move(empty)) {}

nb::object Library::device_of(nb::handle array) const {
  return kind_ == Kind::numpy ? nb::none() : nb::object(array.attr(names().device));
}

bool Library::knows(nb::handle given) const {
  return PySequence_Contains(types_.ptr(), given.type().ptr()) == 1;
}

bool Library::read(nb::handle given, Array& array) const {
  try {
    if (kind_ == Kind::numpy ? !read_buffer(given, array) : !read_attributes(given, array))
      return false;
  } catch (const nb::python_error& error) {
    // A sparse tensor has no address, and an array of dates no buffer. Python names such causes.
    if (error.matches(PyExc_Exception)) return false;
    throw;
  }
  const Strided found = array.strided();
  if (std::ranges::count(found.shape, 0) > 0) {
    set_dense_strides(found.shape, array.strides);
    return true;
  }
  if (kind_ != Kind::torch && !count_strides_in_entries(array)) return false;
  const auto address = reinterpret_cast<std::uintptr_t>(array.data);
  // NumPy has checked what the host needs, which for a complex number is less than a GPU does.
  return address != 0 && (kind_ == Kind::numpy || address % found.element_bytes == 0);
}

bool Library::read_attributes(nb::handle given, Array& array) const {
  const nb::object dtype = given.attr(names().dtype);
  std::size_t element = 0;
  const auto is_dtype = [&](nb::handle one) {
    return kind_ == Kind::torch ? dtype.is(one) : dtype.equal(one);
  };
  while (element < formats.size() && !is_dtype(dtypes_[element])) ++element;
  if (element == formats.size()) return false;
  array.element = static_cast<Element>(element);

  // A conjugated or negated tensor only notes that in a bit, which its memory does not show.
  const auto has = [&](nb::handle bit) { return given.attr(bit)().is(Py_True); };
  if (kind_ == Kind::torch && (has(names().is_conj) || has(names().is_neg))) return false;

  array.data = address_of(given);
  const nb::object shape = given.attr(names().shape);
  array.rank = nb::len(shape);
  if (array.rank > most_axes) return false;
  copy_integers(shape, {array.shape.data(), array.rank});
  copy_integers(
      kind_ == Kind::torch ? given.attr(names().stride)() : nb::object(given.attr(names().strides)),
      {array.strides.data(), array.rank});
  return true;
}

void* Library::address_of(nb::handle array) const {
  if (kind_ == Kind::numpy) return Buffer(array, PyBUF_SIMPLE)->buf;
  const nb::object address = kind_ == Kind::torch
                                 ? array.attr(names().data_ptr)()
                                 : nb::object(array.attr(names().data).attr(names().ptr));
  return PyLong_AsVoidPtr(address.ptr());
}

nb::object Library::make(nb::handle device, Array& array) const {
  const Strided dense = array.strided();
  const nb::object shape = tuple_of(dense.shape);
  const nb::handle dtype = dtypes_[static_cast<std::size_t>(array.element)];
  nb::object made;
  if (kind_ == Kind::torch) {
    const nb::object strides = tuple_of(dense.strides);
    const std::array arguments{shape.ptr(), strides.ptr(), dtype.ptr(), device.ptr()};
    made = nb::steal(
        PyObject_Vectorcall(empty_.ptr(), arguments.data(), 2, names().dtype_and_device.ptr()));
    if (!made.is_valid()) throw nb::python_error();
  } else {
    made = empty_(shape, dtype);
  }
  array.data = address_of(made);
  return made;
}

nb::object Library::as_result(nb::object made, const Array& array) const {
  if (kind_ == Kind::numpy && array.rank == 0) return made[nb::tuple()];
  return made;
}

}  // namespace covey::python
