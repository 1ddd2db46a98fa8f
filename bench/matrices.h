// A batch on the GPU, as the trials use it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bench/cell.h"
#include "bench/device.h"
#include "covey/covey.h"
#include "tests/support/batch.h"
#include "tests/support/vendor.h"

namespace covey::bench {

/// For matrices of the cell's shape, with `more_rows`.
template <class T>
std::int64_t batch_of(const Cell& cell, int more_rows = 0) {
  constexpr std::int64_t large_bytes = std::int64_t{128} << 20;
  const std::int64_t bytes =
      std::int64_t{sizeof(T)} * (cell.shape.rows + more_rows) * cell.shape.columns;
  return cell.batch == large ? std::max<std::int64_t>(large_bytes / bytes, 1) : cell.batch;
}

template <class T>
class Matrices {
 public:
  Matrices(std::int64_t batch, std::int64_t rows, std::int64_t columns = 1, bool by_rows = false)
      : memory_(batch * rows * columns),
        view_(by_rows ? row_major(data(), batch, rows, columns)
                      : column_major(data(), batch, rows, columns)) {}

  T* data() const { return memory_.data(); }
  View<T> view() const { return view_; }
  std::int64_t batch() const { return view_.batch; }
  std::size_t bytes() const { return memory_.size() * sizeof(T); }

  void fill(std::uint64_t seed) const {
    using R = Real<T>;
    fill_with_noise(reinterpret_cast<R*>(data()), bytes() / sizeof(R), seed);
  }

  /// A pointer to each matrix, as cuBLAS wants them. The first call, which is a warm-up, makes
  /// them.
  const auto& each() {
    if (!each_) each_ = vendor::pointers(view_);
    return *each_;
  }

  /// The first matrix, the last, and some at even steps between.
  testing::Batch<T> sample() const {
    const std::int64_t count = std::min<std::int64_t>(batch(), 8);
    const bool by_rows = view_.row_stride > 1;
    testing::Batch<T> host(count, view_.rows, view_.columns,
                           by_rows ? testing::Layout::row_major : testing::Layout::column_major);
    for (std::int64_t b = 0; b < count; ++b) {
      const std::int64_t number = b * (batch() - 1) / std::max<std::int64_t>(count - 1, 1);
      vendor::check(
          cudaMemcpy(&host(b), &view_(number), bytes() / batch(), cudaMemcpyDeviceToHost));
    }
    return host;
  }

  std::vector<T> download() const { return memory_.download(); }
  bool all_are(T value) const {
    return std::ranges::count(download(), value) == std::ssize(memory_);
  }

 private:
  DeviceBuffer<T> memory_;
  View<T> view_;
  std::optional<vendor::Pointers<T>> each_;
};

}  // namespace covey::bench
