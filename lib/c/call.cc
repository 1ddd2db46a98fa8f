#include "lib/c/call.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "lib/c/errors.h"
#include "lib/call/checks.h"
#include "lib/call/float_environment.h"
#include "lib/operations/registry.h"

namespace covey::c {
namespace {

using detail::Argument;
using detail::Description;
using detail::fail;
using detail::Operand;
using detail::Option;
using detail::OptionType;
using detail::Type;

static_assert(Kernel{COVEY_KERNEL_AUTOMATIC} == Kernel::automatic &&
              Kernel{COVEY_KERNEL_BLOCK} == Kernel::block);
static_assert(detail::ScalarType{COVEY_FLOAT64 - COVEY_FLOAT32} == detail::ScalarType::float64 &&
              detail::ScalarType{COVEY_COMPLEX64 - COVEY_FLOAT32} ==
                  detail::ScalarType::complex64 &&
              detail::ScalarType{COVEY_COMPLEX128 - COVEY_FLOAT32} ==
                  detail::ScalarType::complex128);

struct EntryType {
  const char* name;
  std::int64_t bytes;
  covey_type real;
  covey_type complex;
};

/// By `covey_type`, from 1.
constexpr std::array<EntryType, COVEY_INT32> entry_types{
    {{"COVEY_FLOAT32", 4, COVEY_FLOAT32, COVEY_COMPLEX64},
     {"COVEY_FLOAT64", 8, COVEY_FLOAT64, COVEY_COMPLEX128},
     {"COVEY_COMPLEX64", 8, COVEY_FLOAT32, COVEY_COMPLEX64},
     {"COVEY_COMPLEX128", 16, COVEY_FLOAT64, COVEY_COMPLEX128},
     {"COVEY_INT32", 4, 0, 0}}};

const EntryType& entry_type(covey_type type) { return entry_types.at(type - 1); }

std::string type_name(covey_type type) {
  return COVEY_FLOAT32 <= type && type <= COVEY_INT32 ? entry_type(type).name
                                                      : std::to_string(type);
}

detail::AnyExecutor executor_of(const char* function, const covey_executor* on) {
  if (on == nullptr) fail(function, "the executor is null");
  if (std::ranges::any_of(on->reserved, [](std::uint64_t word) { return word != 0; }))
    fail(function, "the executor's reserved words are not zero; it was not made by covey_cuda, ",
         "covey_cpu or covey_reference, or it is for a later version than ", covey_version());
  if (on->workspace == nullptr && on->workspace_bytes > 0)
    fail(function, "the workspace is null, but workspace_bytes is ", on->workspace_bytes);
  if (on->kernel != COVEY_KERNEL_AUTOMATIC && on->kernel != COVEY_KERNEL_BLOCK)
    fail(function, "kernel is ", on->kernel,
         ", but must be COVEY_KERNEL_AUTOMATIC or COVEY_KERNEL_BLOCK");

  const std::span workspace(static_cast<std::byte*>(on->workspace), on->workspace_bytes);
  if (on->kind == COVEY_CUDA)
    return Cuda{static_cast<CUstream_st*>(on->stream), workspace, static_cast<Kernel>(on->kernel)};
  if (on->kind == COVEY_CPU) return Cpu{on->threads, workspace};
  if (on->kind == COVEY_REFERENCE) return Reference{};
  fail(function, "the executor's kind is ", on->kind,
       ", but must be COVEY_CUDA, COVEY_CPU or COVEY_REFERENCE");
}

/// Room for as many as a description can have.
std::array<Option, detail::max_options> no_options() {
  return []<std::size_t... Slots>(std::index_sequence<Slots...>) {
    return std::array{(static_cast<void>(Slots), Option({}, Option::Value{}))...};
  }(std::make_index_sequence<detail::max_options>{});
}

/// C's functions work these out from the shapes of their views, as those of C++ do.
bool follows_from_shapes(std::string_view option) {
  return option == "complete" || option == "full_matrices" || option == "q.columns";
}

/// A call's views and options, each in the place that it has in the description.
class Arguments {
 public:
  Arguments(const Description& description, std::span<const covey_view> required)
      : description_(description), scalar_(required.front().type) {
    if (scalar_ < COVEY_FLOAT32 || scalar_ > COVEY_COMPLEX128)
      refuse(description.operands[0].name, " has the type ", type_name(scalar_),
             ", but must have a real or complex one");
    auto view = required.begin();
    for (const Operand& operand : description.operands) {
      if (!operand.is_optional) set_view(operand, *view++);
    }
  }

  void add(const covey_option& given) {
    if (given.name == nullptr) refuse("an option's name is null");
    const std::string_view name = given.name;
    const auto* operand = std::ranges::find(description_.operands, name, &Operand::name);
    const auto* option = std::ranges::find(description_.options, name, &OptionType::name);
    const bool may_be_view = operand != description_.operands.end() && operand->is_optional;
    const bool may_be_number = option != description_.options.end() && !follows_from_shapes(name);
    if (!may_be_view && !may_be_number) refuse("there is no option \"", name, "\"; ", choices());

    const bool is_view = given.view.type != 0;
    if (is_view ? !may_be_view : !may_be_number)
      refuse(name, " must be a ",
             is_view ? "number, from covey_number" : "view, from covey_optional_view");
    if (is_view) {
      set_view(*operand, given.view);
    } else {
      Option& slot = slot_of(name);
      if (!slot.name.empty()) refuse(name, " is given twice");
      slot = Option(option->name, value_of(*option, given));
    }
  }

  void add_if_missing(const Option& option) {
    if (slot_of(option.name).name.empty()) slot_of(option.name) = option;
  }

  detail::ScalarType scalar() const {
    return static_cast<detail::ScalarType>(scalar_ - COVEY_FLOAT32);
  }

  detail::Call call() const { return {description_.function, views_, options_}; }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(description_.function, parts...);
  }

  Option& slot_of(std::string_view name) {
    return options_.at(std::ranges::find(description_.options, name, &OptionType::name) -
                       description_.options.begin());
  }

  covey_type type_of(const Operand& operand) const {
    if (operand.type == Type::real) return entry_type(scalar_).real;
    if (operand.type == Type::complex) return entry_type(scalar_).complex;
    return operand.type == Type::scalar ? scalar_ : covey_type{COVEY_INT32};
  }

  void set_view(const Operand& operand, const covey_view& view) {
    if (view.type != type_of(operand))
      refuse(operand.name, " has the type ", type_name(view.type), ", but must have ",
             type_name(type_of(operand)));
    Argument& slot = views_.at(&operand - description_.operands.begin());
    if (!slot.name.empty()) refuse(operand.name, " is given twice");
    slot.name = operand.name;
    slot.data = view.data;
    slot.element_bytes = entry_type(view.type).bytes;
    slot.is_output = operand.access != detail::Access::read;
    slot.shape = {view.batch, view.rows, view.columns};
    slot.strides = {view.batch_stride, view.row_stride, view.column_stride};
  }

  Option::Value value_of(const OptionType& option, const covey_option& given) const {
    if (option.type == Type::scalar && scalar_ >= COVEY_COMPLEX64)
      return std::complex(given.real, given.imaginary);
    if (given.imaginary != 0)
      refuse(option.name, " has the imaginary part ", given.imaginary, ", but must be real");
    if (option.type == Type::flag) {
      if (given.real != 0 && given.real != 1)
        refuse(option.name, " is ", given.real, ", but must be 0 or 1");
      return given.real == 1;
    }
    if (option.type != Type::integer) return given.real;
    if (given.real != std::trunc(given.real) || std::abs(given.real) > 0x1p53)
      refuse(option.name, " is ", given.real, ", but must be a whole number of at most 2^53");
    return static_cast<std::int64_t>(given.real);
  }

  std::string choices() const {
    std::string names;
    const auto list = [&](std::string_view name) {
      const std::string quoted = " \"" + std::string(name) + '"';
      if (names.find(quoted) == std::string::npos && !follows_from_shapes(name)) names += quoted;
    };
    for (const OptionType& option : description_.options) list(option.name);
    for (const Operand& operand : description_.operands) {
      if (operand.is_optional) list(operand.name);
    }
    return names.empty() ? "this function has none" : "choose among" + names;
  }

  const Description& description_;
  covey_type scalar_;
  std::array<Argument, detail::max_operands> views_{};
  decltype(no_options()) options_ = no_options();
};

}  // namespace

covey_error call(std::string_view function, const covey_executor* on,
                 std::initializer_list<covey_view> views, const covey_option* options,
                 std::size_t count, std::initializer_list<Option> implied) noexcept {
  return guarded([&] {
    // The options are compared here, where a NaN must not trap.
    const detail::DefaultFloatEnvironment environment;
    const detail::RegisteredFunction& registered = *std::ranges::find(
        detail::registry(), function, [](const auto& each) { return each.description->overload; });
    const char* const name = registered.description->function;
    const detail::AnyExecutor executor = executor_of(name, on);
    if (options == nullptr && count > 0) fail(name, "options is null, but count is ", count);

    Arguments arguments(*registered.description, views);
    for (const covey_option& option : std::span(options, count)) arguments.add(option);
    for (const Option& option : implied) arguments.add_if_missing(option);
    if (on->needed_bytes == nullptr) {
      registered.submit(executor, arguments.scalar(), arguments.call());
    } else {
      *on->needed_bytes =
          std::max(*on->needed_bytes,
                   registered.workspace_for(executor, arguments.scalar(), arguments.call()));
    }
  });
}

}  // namespace covey::c
