// A pipeline's frame, made through the public GPU executor alone.
#pragma once

#include <cstddef>
#include <vector>

#include "covey/covey.h"
#include "tests/support/matrices.h"
#include "tests/support/target.h"

namespace covey::testing {

/// Every operation, on `count` matrices of order `n`.
class Frame {
 public:
  Frame(int count, int n)
      : host_(with_clear_gap<float>(count, n)),
        a_(host_.storage()),
        outputs_(std::vector<float>(static_cast<std::size_t>(count) * (2 * n * n + 2 * n + 1))),
        status_(count),
        scratch_(workspace_bytes(Cuda{.kernel = target().kernel}, *this)) {}

  Cuda executor(CUstream_st* stream = nullptr) const {
    return {.stream = stream,
            .workspace = {scratch_.data(), scratch_.size()},
            .kernel = target().kernel};
  }

  template <class Executor>
  void operator()(const Executor& on) const {
    const View<float> a = host_.view_of(a_.data());
    const auto r = row_major(outputs_.data(), a.batch, a.rows, a.rows);
    const auto v = vectors(r.data + a.batch * r.batch_stride, a.batch, a.rows);
    const auto w = scalars(v.data + a.batch * v.batch_stride, a.batch);
    qr_r(on, a, r, scalars(status_.data(), a.batch));
    power_iteration(on, a, w, v, scalars(status_.data(), a.batch));
    const auto basis = row_major(w.data + a.batch, a.batch, a.rows, a.rows);
    const auto values = vectors(basis.data + a.batch * basis.batch_stride, a.batch, a.rows);
    eigh(on, a, values, basis, scalars(status_.data(), a.batch));
  }

  /// Returns the outputs, and zeroes them.
  std::vector<float> take(CUstream_st* stream = nullptr) {
    std::vector<float> results = outputs_.download(stream);
    outputs_.upload(std::vector<float>(results.size()), stream);
    return results;
  }

 private:
  Batch<float> host_;
  DeviceBuffer<float> a_;
  DeviceBuffer<float> outputs_;
  DeviceBuffer<Status> status_;
  DeviceBuffer<std::byte> scratch_;
};

}  // namespace covey::testing
