// Diagonal loading, as every function that has it takes it: one number, or one for each matrix.
#pragma once

#include "covey/detail/scalar_types.h"
#include "covey/view.h"
#include "lib/call/description.h"

namespace covey::detail {

inline constexpr Operand loading_operand{"loading", "", Access::read, Type::real,
                                         /*is_optional=*/true};
inline constexpr OptionType loading_option{"loading", Type::real};

/// Refuses a loading that is out of range, or given in both ways. Returns whether there is any.
bool check_loading(const CheckedCall& call);

template <class R>
struct Loading {
  static Loading of(const CheckedCall& call);

  R of_all = 0;
  View<const R> of_each{};

  COVEY_HOST_DEVICE bool is_given() const { return of_each.rows > 0 || of_all > 0; }
};

}  // namespace covey::detail
