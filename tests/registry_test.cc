// The rules that every registered function keeps, tested from its description alone.
#include "lib/operations/registry.h"

#include <vector>

#include "covey/covey.h"
#include "tests/support/registered_call.h"
#include "tests/support/suite.h"

namespace covey::testing {
namespace {

TEST_SUITE_BEGIN("interface");

TEST_CASE("registry: every function flags a NaN, and harms no other matrix") {
  CHECK(detail::registry().size() >= 18);
  for (const detail::RegisteredFunction& function : detail::registry()) {
    for (const detail::AnyExecutor& executor : {detail::AnyExecutor(Cpu{}), {Reference{}}}) {
      CAPTURE(doctest::String(function.description->function));
      RegisteredCall<std::vector> sound(function, 3, 5);
      RegisteredCall<std::vector> spoilt(function, 3, 5, /*has_nan=*/1);
      sound.submit(executor);
      spoilt.submit(executor);
      CHECK(sound.status() == std::vector(3, Status::ok));
      CHECK(spoilt.status() == std::vector{Status::ok, Status::non_finite, Status::ok});
      CHECK(spoilt.outputs_of(0) == sound.outputs_of(0));
      CHECK(spoilt.outputs_of(2) == sound.outputs_of(2));
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
