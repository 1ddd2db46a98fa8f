// A batch in the machine's memory, as the trials use it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "covey/covey.h"
#include "tests/support/batch.h"

namespace covey::bench {

/// For matrices of the cell's shape, with `more_rows`.
template <class T>
std::int64_t batch_of(const Cell& cell, int more_rows = 0) {
  if (cell.batch != large) return cell.batch;
  const std::int64_t bytes =
      std::int64_t{sizeof(T)} * (cell.shape.rows + more_rows) * cell.shape.columns;
  return machine::is_gpu() ? std::max<std::int64_t>((128 << 20) / bytes, 1)
                           : std::clamp<std::int64_t>((8 << 20) / bytes, 1, 16384);
}

template <class T>
class Matrices {
 public:
  Matrices(std::int64_t batch, std::int64_t rows, std::int64_t columns = 1, bool by_rows = false)
      : memory_(machine::allocate(batch * rows * columns * sizeof(T))),
        view_(by_rows ? row_major(data(), batch, rows, columns)
                      : column_major(data(), batch, rows, columns)) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  View<T> view() const { return view_; }
  std::int64_t batch() const { return view_.batch; }
  std::size_t bytes() const { return batch() * view_.rows * view_.columns * sizeof(T); }

  void fill(std::uint64_t seed) const {
    using R = Real<T>;
    machine::fill_with_noise(reinterpret_cast<R*>(data()), bytes() / sizeof(R), seed);
  }

  /// The first matrix, the last, and some at even steps between.
  testing::Batch<T> sample() const {
    const std::int64_t count = std::min<std::int64_t>(batch(), 8);
    const bool by_rows = view_.row_stride > 1;
    testing::Batch<T> host(count, view_.rows, view_.columns,
                           by_rows ? testing::Layout::row_major : testing::Layout::column_major);
    for (std::int64_t b = 0; b < count; ++b) {
      const std::int64_t number = b * (batch() - 1) / std::max<std::int64_t>(count - 1, 1);
      machine::copy(&host(b), &view_(number), bytes() / batch());
    }
    return host;
  }

  std::vector<T> download() const {
    std::vector<T> host(bytes() / sizeof(T));
    machine::copy(host.data(), data(), bytes());
    return host;
  }

  bool all_are(T value) const {
    return std::ranges::all_of(download(), [&](T x) { return x == value; });
  }

 private:
  std::shared_ptr<void> memory_;
  View<T> view_;
};

}  // namespace covey::bench
