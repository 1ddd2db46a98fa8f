// From a C function's arguments to a call of the registered function. The C++ compiler checks the
// types of views and the names of options; for C, the function's description does.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "covey/c.h"
#include "covey/detail/call.h"

namespace covey::c {

/// `views` are the description's required operands, in its order. `implied` are the options that
/// follow from their shapes, or whose default is not the description's.
covey_error call(std::string_view function, const covey_executor* on,
                 std::initializer_list<covey_view> views, const covey_option* options,
                 std::size_t count, std::initializer_list<detail::Option> implied = {}) noexcept;

}  // namespace covey::c
