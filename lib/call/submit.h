// From a public function's call to a back end. An operation's `Problem` is a plain struct of typed
// views and numbers, small enough to be a kernel's parameter. It has these members:
//
//   static descriptions()    those of the operation's public functions
//   static of(call)          the problem for a call that has passed its description's checks
//   call                     a pointer to that call, for the back end's own checks
//   status                   the statuses, which also give the size of the batch
#pragma once

#include <cstddef>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "lib/call/checked_call.h"
#include "lib/call/description.h"
#include "lib/call/float_environment.h"
#include "lib/call/overlap.h"

namespace covey::detail {

// A back end defines these two for its executor.
template <class Problem>
void run(const Cuda& executor, const Problem& problem);
template <class Problem>
std::size_t scratch_bytes(const Cuda& executor, const Problem& problem);

template <class Problem>
void run(const Cpu& executor, const Problem& problem);
template <class Problem>
std::size_t scratch_bytes(const Cpu& executor, const Problem& problem);

template <class Problem>
void run(const Reference& executor, const Problem& problem);
template <class Problem>
std::size_t scratch_bytes(const Reference& executor, const Problem& problem);

template <class Problem>
struct ScalarOf;
template <template <class> class Problem, class T>
struct ScalarOf<Problem<T>> {
  using type = T;
};

template <class Problem>
CheckedCall checked_call(const Call& call) {
  return {Problem::descriptions(), scalar_type<typename ScalarOf<Problem>::type>, call};
}

template <class Problem, class Executor>
void submit(const Executor& executor, const Call& call) {
  const DefaultFloatEnvironment environment;
  const CheckedCall checked = checked_call<Problem>(call);
  require_sound_memory(checked.function(), checked.arguments());
  run(executor, Problem::of(checked));
}

template <class Problem, class Executor>
std::size_t workspace_for(const Executor& executor, const Call& call) {
  const DefaultFloatEnvironment environment;
  const CheckedCall checked = checked_call<Problem>(call);
  return scratch_bytes(executor, Problem::of(checked));
}

}  // namespace covey::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
/// Compiles the way from a public function into a back end.
#define COVEY_EMIT_BACKEND(Executor, Problem)                                                \
  template void covey::detail::run(const covey::Executor&, const Problem&);                  \
  template std::size_t covey::detail::scratch_bytes(const covey::Executor&, const Problem&); \
  template void covey::detail::submit<Problem>(const covey::Executor&,                       \
                                               const covey::detail::Call&);                  \
  template std::size_t covey::detail::workspace_for<Problem>(const covey::Executor&,         \
                                                             const covey::detail::Call&)
// NOLINTEND(bugprone-macro-parentheses)
