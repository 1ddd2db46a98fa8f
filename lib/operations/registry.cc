#include "lib/operations/registry.h"

#include <complex>
#include <cstddef>
#include <span>
#include <variant>
#include <vector>

namespace covey::detail {
namespace {

/// Returns `visit(executor, number)`, with the executor's own type, and a number of the scalar
/// type.
template <class Visit>
auto with_types(const AnyExecutor& any, ScalarType scalar, const Visit& visit) {
  const auto on = [&](const auto& executor) {
    if (scalar == ScalarType::float32) return visit(executor, float{});
    if (scalar == ScalarType::float64) return visit(executor, double{});
    if (scalar == ScalarType::complex64) return visit(executor, std::complex<float>{});
    return visit(executor, std::complex<double>{});
  };
  return std::visit(on, any);
}

template <template <class> class Problem>
void submit_any(const AnyExecutor& any, ScalarType scalar, const Call& call) {
  with_types(any, scalar,
             [&]<class T>(const auto& executor, T) { submit<Problem<T>>(executor, call); });
}

template <template <class> class Problem>
std::size_t workspace_for_any(const AnyExecutor& any, ScalarType scalar, const Call& call) {
  return with_types(any, scalar, [&]<class T>(const auto& executor, T) {
    return workspace_for<Problem<T>>(executor, call);
  });
}

template <template <class> class Problem>
void add_operation(std::vector<RegisteredFunction>& functions) {
  for (const Description& description : Problem<float>::descriptions())
    functions.push_back({&description, submit_any<Problem>, workspace_for_any<Problem>});
}

}  // namespace

std::span<const RegisteredFunction> registry() {
  static const std::vector<RegisteredFunction> all = [] {
    std::vector<RegisteredFunction> functions;
#define COVEY_ADD(Problem) add_operation<Problem>(functions)
    COVEY_FOR_EACH_OPERATION(COVEY_ADD);
    return functions;
  }();
  return all;
}

}  // namespace covey::detail
