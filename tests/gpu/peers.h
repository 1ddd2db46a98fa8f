// What the comparisons with cuSOLVER share.
#pragma once

#include <cstdint>
#include <vector>

#include "covey/device_buffer.h"
#include "fixtures/vendor.h"
#include "tests/support/suite.h"

namespace covey::testing {

using vendor::cast;
using vendor::pick;

/// Calls `visit(count, shape)`. The long batches keep to shapes that the host can check quickly.
template <class Visit>
void for_each_batch(const std::vector<Extents>& shapes, const Visit& visit) {
  for (const int count : {0, 1, 2, 31, 33, 1000, 70001}) {
    for (const Extents shape : shapes) {
      CAPTURE(count);
      CAPTURE(shape);
      if (std::int64_t{count} * shape.rows * shape.columns < 2'000'000) visit(count, shape);
    }
  }
}

/// cuSOLVER takes one matrix per call, so it is given some from each end and the middle.
inline std::vector<std::int64_t> sample_of(std::int64_t count) {
  std::vector<std::int64_t> numbers;
  for (const std::int64_t number : {std::int64_t{0}, count / 2, count - 2, count - 1}) {
    if (number >= 0 && number < count) numbers.push_back(number);
  }
  return numbers;
}

/// Calls one of cuSOLVER's routines, with the workspace that `query` asks for.
template <class T, class Query, class Routine, class... Arguments>
void solve(Query query, Routine routine, Arguments... arguments) {
  int size = 0;
  vendor::check(query(vendor::solver(), arguments..., &size));
  const DeviceBuffer<T> work(size);
  const DeviceBuffer<int> info(1);
  vendor::check(routine(vendor::solver(), arguments..., cast(work.data()), size, info.data()));
  REQUIRE(info.download()[0] == 0);
}

}  // namespace covey::testing
