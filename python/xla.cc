// The handlers of XLA's foreign function interface, through which JAX calls any function.
#include <nanobind/nanobind.h>
#include <xla/ffi/api/ffi.h>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lib/operations/registry.h"
#include "python/batches.h"
#include "python/bindings.h"

namespace covey::python {
namespace {

namespace ffi = xla::ffi;
using detail::Type;

template <class T>
T unwrapped(ffi::ErrorOr<T> found) {
  if (found.has_error()) throw std::invalid_argument(found.error().message());
  return found.value();
}

/// A call's attributes are its options by name, and these.
class Attributes {
 public:
  explicit Attributes(const ffi::Dictionary& all) : all_(all) {}

  const detail::RegisteredFunction& function() const {
    const auto name = get<std::string_view>("function");
    for (const detail::RegisteredFunction& function : detail::registry()) {
      if (function.description->overload == name) return function;
    }
    throw std::invalid_argument("there is no function " + std::string(name));
  }

  /// Whether the call has the description's operand of that number.
  bool has_operand(std::size_t number) const {
    return (get<std::uint64_t>("operands") >> number & 1U) != 0;
  }

  /// Every other operand is row-major.
  bool first_is_column_major() const { return get<bool>("first_by_columns"); }

  detail::ScalarType scalar() const { return choice<detail::ScalarType>("scalar"); }

  Executor executor() const {
    return {choice<Route>("route"), choice<Kernel>("kernel"), choice<int>("threads")};
  }

  std::vector<detail::Option> options() const {
    std::vector<detail::Option> options;
    for (const auto& [name, type] : function().description->options) {
      if (!all_.contains(name)) continue;
      if (type == Type::flag) options.emplace_back(name, get<bool>(name));
      if (type == Type::integer) options.emplace_back(name, get<std::int64_t>(name));
      if (type == Type::real) options.emplace_back(name, get<double>(name));
      if (type == Type::scalar) {
        const auto parts = get<ffi::Span<const double>>(name);
        options.emplace_back(name, std::complex(parts[0], parts[1]));
      }
    }
    return options;
  }

 private:
  template <class T>
  T get(std::string_view name) const {
    return unwrapped(all_.get<T>(name));
  }

  template <class T>
  T choice(std::string_view name) const {
    return static_cast<T>(get<std::int64_t>(name));
  }

  const ffi::Dictionary& all_;
};

/// Calls `run(call, executor)`. No exception may reach XLA.
template <class Run>
ffi::Error handle(const ffi::RemainingArgs& inputs, const ffi::RemainingRets& outputs,
                  const Attributes& attributes, const Run& run) try {
  const detail::RegisteredFunction& function = attributes.function();
  const std::vector<detail::Option> options = attributes.options();
  BatchedCall call(function, attributes.scalar(), options);
  std::size_t number = 0;
  std::size_t inputs_taken = 0;
  std::size_t outputs_taken = 0;
  for (const detail::Operand& operand : function.description->operands) {
    if (!attributes.has_operand(number++)) continue;
    const ffi::AnyBuffer buffer = operand.access == detail::Access::read
                                      ? unwrapped(inputs.get<ffi::AnyBuffer>(inputs_taken++))
                                      : *unwrapped(outputs.get<ffi::AnyBuffer>(outputs_taken++));
    const std::span shape(buffer.dimensions().begin(), buffer.dimensions().size());
    std::vector<std::int64_t> strides(shape.size());
    set_dense_strides(shape, strides);
    if (number == 1 && attributes.first_is_column_major()) {
      strides.back() = shape[shape.size() - 2];
      strides[shape.size() - 2] = 1;
    }
    const auto bytes = static_cast<std::int64_t>(ffi::ByteWidth(buffer.element_type()));
    if (!call.add(operand, {buffer.untyped_data(), bytes, shape, strides}))
      throw std::invalid_argument("the batch axes do not broadcast");
  }
  run(call, attributes.executor());
  return ffi::Error::Success();
} catch (const std::exception& error) {
  return ffi::Error::Internal(error.what());
}

ffi::Error on_host(ffi::RemainingArgs inputs, ffi::RemainingRets outputs, ffi::Dictionary all) {
  return handle(inputs, outputs, Attributes(all),
                [](const BatchedCall& call, const Executor& executor) {
                  call.run_on_host(executor, call.threads_for(executor, usable_processors));
                });
}

ffi::Error on_gpu(CUstream_st* stream, ffi::ScratchAllocator scratch, ffi::RemainingArgs inputs,
                  ffi::RemainingRets outputs, ffi::Dictionary all) {
  return handle(
      inputs, outputs, Attributes(all), [&](const BatchedCall& call, const Executor& executor) {
        call.run_on_gpu({.stream = stream, .kernel = executor.kernel}, [&](std::size_t bytes) {
          if (const auto memory = scratch.Allocate(bytes)) return *memory;
          throw std::runtime_error("covey cannot get " + std::to_string(bytes) +
                                   " bytes of GPU memory for its workspace");
        });
      });
}

XLA_FFI_DEFINE_HANDLER(host_handler, on_host,
                       ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());
XLA_FFI_DEFINE_HANDLER(gpu_handler, on_gpu,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::PlatformStream<CUstream_st*>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attrs());

}  // namespace

void bind_xla(nanobind::module_& module) {
  module.attr("xla_on_host") = nanobind::capsule(reinterpret_cast<void*>(host_handler));
  module.attr("xla_on_gpu") = nanobind::capsule(reinterpret_cast<void*>(gpu_handler));
}

}  // namespace covey::python
