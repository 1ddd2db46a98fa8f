// A batch that fills a card with copies of a few matrices, so that only those need a full check.
#pragma once

#include <cstdint>

#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// Whether the target runs the GPU's automatic plans, for which the batch's size matters.
inline bool chooses_gpu_kernels() {
  return target().kernel == Kernel::automatic &&
         (target().machine == Machine::gpu || target().machine == Machine::host_threads);
}

template <class T>
Batch<T> repeated(const Batch<T>& few, std::int64_t count) {
  return Batch<T>(count, few.rows(), few.columns()).assign([&](auto b, auto i, auto j) {
    return few(b % few.count(), i, j);
  });
}

/// The results for `few`, once it is checked that all their copies have the same bits.
template <class U, class T>
Batch<U> period_of(const Batch<U>& results, const Batch<T>& few) {
  CHECK(results.all([&](auto b, auto i, auto j) {
    return same_bits(results(b, i, j), results(b % few.count(), i, j));
  }));
  return Batch<U>(few.count(), results.rows(), results.columns()).assign(results);
}

}  // namespace covey::testing
