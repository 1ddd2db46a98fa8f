// A whole call from Python, for arrays that need no conversion: it reads the inputs, makes the
// outputs, runs the function and looks for flags. Python mends or refuses whatever else it is
// given.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "covey/device_buffer.h"
#include "covey/status.h"
#include "python/arrays.h"
#include "python/batches.h"
#include "python/bindings.h"
#include "python/functions.h"
#include "python/graphs.h"
#include "python/signals.h"

namespace covey::python {
namespace {

using detail::Access;
using detail::Operand;
using detail::ScalarType;
using detail::Type;

/// Up to so many statuses are brought from the GPU whole. More are first reduced to one, there.
constexpr std::size_t few_statuses = 4096;

Element element_of(Type type, ScalarType scalar) {
  const bool is_double = scalar == ScalarType::float64 || scalar == ScalarType::complex128;
  if (type == Type::integer) return Element::int32;
  if (type == Type::real) return is_double ? Element::float64 : Element::float32;
  if (type == Type::complex) return is_double ? Element::complex128 : Element::complex64;
  return static_cast<Element>(scalar);
}

std::size_t entries_of(const Array& array) {
  std::size_t count = 1;
  for (const std::int64_t length : array.strided().shape) count *= length;
  return count;
}

bool has_flag(std::span<const Status> statuses) {
  return std::ranges::any_of(statuses, [](Status status) { return status != Status::ok; });
}

/// One library's arrays, and the executor that solves them.
struct Site {
  Library library;
  Executor executor;
  nb::object thread_limit;  ///< A function, or None for `usable_processors`.
  nb::object flagged;       ///< The type of exception to raise, with the statuses.
};

class SiteCall {
 public:
  SiteCall(const Site& site, const Function& function, std::uintptr_t stream)
      // NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its address.
      : site_(site), function_(function), stream_(reinterpret_cast<CUstream_st*>(stream)) {}

  /// Returns the outputs by name, or None, having done nothing, if an argument will not do as is.
  /// If it `spares_status`, the statuses are no array unless one is a flag, and the outputs have
  /// the batch's shape in their place.
  nb::object operator()(const nb::dict& inputs, const nb::dict& given_options, bool with_optional,
                        bool check, bool spares_status) {
    std::vector<detail::Option> options;
    if (!read(inputs) || !function_.find_options(given_options, inputs, scalar(), options))
      return nb::none();
    BatchedCall call(function_.registered, scalar(), options);
    if (!add_inputs(call)) return nb::none();
    const detail::CheckedCall checked = call.checked();
    if (call.prefers_copies(site_.executor.route)) return nb::none();

    const std::size_t of_status = operands().size() - 1;
    Array& status = arrays_.at(of_status);
    std::vector<Status> spared;
    for (std::size_t i = 0; i < operands().size(); ++i) {
      const Operand& operand = operands()[i];
      if (operand.access != Access::write || (operand.is_optional && !with_optional)) continue;
      describe(operand, call, checked, arrays_.at(i));
      if (i == of_status && spares_status) {
        spared.resize(entries_of(status));
        status.data = spared.data();
      } else {
        made_.at(i) = site_.library.make(device_, arrays_.at(i));
      }
      call.add(operand, arrays_.at(i).strided(), omitted_);
    }
    run(call);

    if (check && is_flagged(made_.at(of_status), status)) {
      if (spares_status) made_.at(of_status) = site_.library.make(device_, status);
      std::ranges::copy(spared, static_cast<Status*>(status.data));
      PyErr_SetObject(site_.flagged.ptr(), nb::make_tuple(made_.at(of_status)).ptr());
      throw nb::python_error();
    }
    if (spares_status) made_.at(of_status) = tuple_of(status.strided().shape);
    nb::dict outputs;
    for (std::size_t i = 0; i < operands().size(); ++i) {
      if (made_.at(i).is_valid())
        outputs[function_.operand_names[i]] = site_.library.as_result(made_.at(i), arrays_.at(i));
    }
    return outputs;
  }

 private:
  std::span<const Operand> operands() const { return function_.description().operands; }
  ScalarType scalar() const { return static_cast<ScalarType>(arrays_[0].element); }

  bool read(const nb::dict& inputs) {
    const std::string_view optional_axis = function_.description().optional_axis;
    for (std::size_t i = 0; i < operands().size() && operands()[i].access == Access::read; ++i) {
      const Operand& operand = operands()[i];
      const nb::handle given = lookup(inputs, function_.operand_names[i]);
      if (operand.is_optional && (!given || (operand.axes.empty() && is_real_number(given))))
        continue;
      if (!given || !site_.library.knows(given)) return false;
      if (i == 0) device_ = site_.library.device_of(given);
      if (i > 0 && !site_.library.device_of(given).equal(device_)) return false;
      Array& array = arrays_.at(i);
      if (!site_.library.read(given, array) || array.element != element_of(operand.type, scalar()))
        return false;
      if (array.rank == 1 && operand.axes.find(optional_axis) != std::string_view::npos)
        omitted_ = optional_axis;
      is_given_.at(i) = true;
    }
    return true;
  }

  bool add_inputs(BatchedCall& call) const {
    for (std::size_t i = 0; i < operands().size(); ++i) {
      if (!is_given_.at(i)) continue;
      // One number for each matrix may be meant with the matrix's axes too. Python judges that.
      if (operands()[i].axes.empty() && arrays_.at(i).rank > call.batch_axes().size()) return false;
      if (!call.add(operands()[i], arrays_.at(i).strided(), omitted_)) return false;
    }
    return true;
  }

  /// Sets all of an output but its address.
  void describe(const Operand& operand, const BatchedCall& call, const detail::CheckedCall& checked,
                Array& array) const {
    array.element = element_of(operand.type, scalar());
    array.rank = 0;
    for (const auto& axis : call.batch_axes()) array.shape.at(array.rank++) = axis.length;
    for (const char axis : operand.axes) {
      if (!omitted_.starts_with(axis)) array.shape.at(array.rank++) = checked.extent(axis);
    }
    set_dense_strides(array.strided().shape, array.strides);
  }

  void run(const BatchedCall& call) const {
    if (site_.executor.route != Route::cuda) {
      const int threads = call.threads_for(site_.executor, [this] {
        return site_.thread_limit.is_none() ? usable_processors()
                                            : nb::cast<int>(site_.thread_limit());
      });
      const Interruptible unlocked;
      call.run_on_host(site_.executor, threads);
      return;
    }
    release_for_destroyed_graphs();
    nb::object workspace;
    const nb::gil_scoped_release unlocked;
    call.run_on_gpu({.stream = stream_, .kernel = site_.executor.kernel}, [&](std::size_t bytes) {
      const nb::gil_scoped_acquire locked;
      Array array{.data = {},
                  .element = Element::uint8,
                  .rank = 1,
                  .shape = {static_cast<std::int64_t>(bytes)},
                  .strides = {1}};
      workspace = site_.library.make(device_, array);
      return array.data;
    });
  }

  bool is_flagged(const nb::object& made, const Array& array) const {
    const std::size_t count = entries_of(array);
    if (site_.executor.route != Route::cuda)
      return has_flag({static_cast<const Status*>(array.data), count});
    if (count > few_statuses) return static_cast<bool>(nb::bool_(made.attr("any")()));
    std::vector<Status> statuses(count);
    const nb::gil_scoped_release unlocked;
    detail::device_copy(statuses.data(), array.data, count * sizeof(Status), stream_);
    return has_flag(statuses);
  }

  const Site& site_;
  const Function& function_;
  CUstream_st* stream_;
  nb::object device_;
  std::string_view omitted_;  ///< The description's optional axis, if the arrays lack it.
  // These follow the description's operands.
  std::array<Array, detail::max_operands> arrays_;
  std::array<bool, detail::max_operands> is_given_{};
  std::array<nb::object, detail::max_operands> made_;
};

template <bool MaySpareStatus>
nb::object call_on_host(const Site& site, const Function& function, const nb::dict& inputs,
                        const nb::dict& options, bool with_optional, bool check) {
  return SiteCall(site, function, 0)(inputs, options, with_optional, check,
                                     MaySpareStatus && check);
}

nb::object call_on_stream(const Site& site, const Function& function, const nb::dict& inputs,
                          const nb::dict& options, bool with_optional, bool check,
                          std::uintptr_t stream) {
  return SiteCall(site, function, stream)(inputs, options, with_optional, check, false);
}

}  // namespace

void bind_calls(nb::module_& module) {
  nb::enum_<Library::Kind>(module, "Kind")
      .value("numpy", Library::Kind::numpy)
      .value("cupy", Library::Kind::cupy)
      .value("torch", Library::Kind::torch);
  nb::class_<Library>(module, "Library")
      .def(nb::init<Library::Kind, nb::tuple, nb::tuple, nb::object>());
  nb::class_<Site>(module, "Site")
      .def(nb::init<Library, Executor, nb::object, nb::object>(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg())
      .def("call", call_on_host<false>)
      .def("call_sparing_status", call_on_host<true>)
      .def("call_on_stream", call_on_stream);
}

}  // namespace covey::python
