#include "lib/operations/power.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

using enum Access;

void check(CheckedCall& call) {
  const std::int64_t n = call.extent('n');
  if (n == 0) fail<ShapeError>(call.function(), "a is 0 x 0, but must be at least 1 x 1");
  const double tolerance = call.real("tolerance").value_or(0);
  if (!std::isfinite(tolerance) || tolerance < 0)
    call.refuse("tolerance is ", tolerance, ", but must be finite and not negative");
  call.require_integer("max_iterations", 1, std::numeric_limits<int>::max());
  call.require_integer("phase_reference", 0, n - 1);
  for (const double part : {call.scalar("shift").real(), call.scalar("shift").imag()}) {
    if (!(std::abs(part) <= call.greatest()))
      call.refuse("shift has a part of ", part, ", but must be finite in the type of a");
  }
}

constexpr std::array functions{
    Description{
        .function = "power_iteration",
        .operands = {{"a", "nn"},
                     {.name = "start", .axes = "n", .is_optional = true, .may_be = "eigenvectors"},
                     {"eigenvalues", "", write},
                     {"eigenvectors", "n", write},
                     {"iterations", "", write, Type::integer, /*is_optional=*/true},
                     {"residual_norms", "", write, Type::real, /*is_optional=*/true},
                     status_operand},
        .options = {{"tolerance", Type::real},
                    {"max_iterations", Type::integer},
                    {"shift", Type::scalar},
                    {"phase_reference", Type::integer}},
        .check = check,
        .most_columns = max_rows},
};

/// Zero means "do not test", so a tolerance that is merely tiny must not round to it.
template <class R>
R tolerance_of(const CheckedCall& call) {
  const double tolerance = call.real("tolerance").value_or(default_tolerance<R>(call.extent('n')));
  constexpr double least = std::numeric_limits<R>::min();
  return tolerance == 0 ? 0 : static_cast<R>(std::clamp(tolerance, least, 1.0));
}

template <class T>
T narrowed(std::complex<double> number) {
  if constexpr (is_complex<T>) {
    return T(number);
  } else {
    return static_cast<T>(number.real());
  }
}

}  // namespace

template <class T>
std::span<const Description> PowerProblem<T>::descriptions() {
  return functions;
}

template <class T>
PowerProblem<T> PowerProblem<T>::of(const CheckedCall& call) {
  return {.call = &call,
          .a = call.view<const T>("a"),
          .start = call.view<const T>("start"),
          .eigenvalues = call.view<T>("eigenvalues"),
          .eigenvectors = call.view<T>("eigenvectors"),
          .iterations = call.view<std::int32_t>("iterations"),
          .residual_norms = call.view<Real<T>>("residual_norms"),
          .status = call.view<Status>("status"),
          .shift = narrowed<T>(call.scalar("shift")),
          .tolerance = tolerance_of<Real<T>>(call),
          .max_iterations = static_cast<int>(call.integer("max_iterations").value_or(1000)),
          .phase_reference =
              static_cast<int>(call.integer("phase_reference").value_or(no_phase_reference))};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, PowerProblem);
