// The executor that is timed: covey itself, or a variant of one kernel that tools/tune.py built.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <stdexcept>

#include "bench/cell.h"
#include "bench/machine.h"
#include "covey/executor.h"
#include "lib/call/submit.h"
#include "lib/operations/registry.h"

namespace covey::bench {

struct Subject {
  /// Returns the workspace that the problem needs and, given an executor, enqueues the work.
  using Variant = std::size_t(const void* problem, const Cuda* gpu);

  explicit Subject(const Cell& cell) : gpu{.kernel = cell.kernel}, cpu{.threads = cell.threads} {
    if (cell.variant.empty()) return;
    void* const library = dlopen(cell.variant.c_str(), RTLD_NOW);
    if (library != nullptr) variant = reinterpret_cast<Variant*>(dlsym(library, "run_variant"));
    if (variant == nullptr) throw std::runtime_error(dlerror());
  }

  Cuda gpu;
  Cpu cpu;
  Variant* variant = nullptr;
};

template <class Problem>
void run(const Subject& subject, const Problem& problem) {
  if (subject.variant != nullptr) {
    subject.variant(&problem, &subject.gpu);
  } else {
    machine::is_gpu() ? detail::run(subject.gpu, problem) : detail::run(subject.cpu, problem);
  }
}

template <class Problem>
std::size_t scratch_bytes(const Subject& subject, const Problem& problem) {
  if (!machine::is_gpu()) return detail::scratch_bytes(subject.cpu, problem);
  return subject.variant != nullptr ? subject.variant(&problem, nullptr)
                                    : detail::scratch_bytes(subject.gpu, problem);
}

}  // namespace covey::bench
