// The one list of operations, and calls by name for front ends that learn types only at run time.
#pragma once

#include <cstddef>
#include <span>
#include <variant>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "lib/call/description.h"
#include "lib/operations/apply_q.h"
#include "lib/operations/eig.h"
#include "lib/operations/eigh.h"
#include "lib/operations/lstsq.h"
#include "lib/operations/power.h"
#include "lib/operations/qr.h"
#include "lib/operations/qr_update.h"
#include "lib/operations/solve.h"
#include "lib/operations/svd.h"

#define COVEY_FOR_EACH_OPERATION(EMIT) \
  EMIT(ApplyQProblem);                 \
  EMIT(EigProblem);                    \
  EMIT(EighProblem);                   \
  EMIT(LstsqProblem);                  \
  EMIT(PowerProblem);                  \
  EMIT(QrProblem);                     \
  EMIT(QrUpdateProblem);               \
  EMIT(SolveProblem);                  \
  EMIT(SvdProblem)

namespace covey::detail {

using AnyExecutor = std::variant<Cuda, Cpu, Reference>;

/// One public function, for every scalar type and executor.
struct RegisteredFunction {
  const Description* description;
  void (*submit)(const AnyExecutor& executor, ScalarType scalar, const Call& call);
  std::size_t (*workspace_for)(const AnyExecutor& executor, ScalarType scalar, const Call& call);
};

/// Using it links every operation.
std::span<const RegisteredFunction> registry();

}  // namespace covey::detail
