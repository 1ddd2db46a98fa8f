// The C interface's executors and options, and its questions about the library.
#include "covey/c.h"
#include "covey/executor.h"
#include "covey/status.h"
#include "lib/c/errors.h"

static_assert(covey::Status{COVEY_OK} == covey::Status::ok &&
              covey::Status{COVEY_NON_FINITE} == covey::Status::non_finite &&
              covey::Status{COVEY_NOT_CONVERGED} == covey::Status::not_converged &&
              covey::Status{COVEY_RANK_DEFICIENT} == covey::Status::rank_deficient &&
              covey::Status{COVEY_NOT_POSITIVE_DEFINITE} == covey::Status::not_positive_definite &&
              covey::Status{COVEY_OVERFLOW} == covey::Status::overflow);

const char* covey_version() { return COVEY_VERSION; }

int covey_has_gpu() {
  bool found = false;
  covey::c::guarded([&] { found = covey::gpu_name().has_value(); });
  return found ? 1 : 0;
}

covey_executor covey_cuda(void* stream) {
  covey_executor executor{};
  executor.kind = COVEY_CUDA;
  executor.stream = stream;
  return executor;
}

covey_executor covey_cpu(int32_t threads) {
  covey_executor executor{};
  executor.kind = COVEY_CPU;
  executor.threads = threads;
  return executor;
}

covey_executor covey_reference() {
  covey_executor executor{};
  executor.kind = COVEY_REFERENCE;
  return executor;
}

covey_option covey_number(const char* name, double value) { return {name, value, 0, {}}; }

covey_option covey_optional_view(const char* name, covey_view view) { return {name, 0, 0, view}; }
