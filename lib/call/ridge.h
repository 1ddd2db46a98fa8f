// The ridge of least squares, which is one number or one for each matrix.
#pragma once

#include "lib/call/checked_call.h"
#include "lib/call/description.h"

namespace covey::detail {

inline constexpr Operand ridge_operand{"ridge", "", Access::read, Type::real, /*is_optional=*/true};
inline constexpr OptionType ridge_option{"ridge", Type::real};

void check_ridge(const CheckedCall& call);

/// The square root of the ridge that all matrices share, or 0.
double ridge_root_of(const CheckedCall& call);

}  // namespace covey::detail
