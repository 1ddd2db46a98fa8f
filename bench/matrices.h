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
#include "fixtures/batch.h"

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

/// How many matrices of a batch have their results checked.
inline constexpr std::int64_t sample_size = 8;

/// At most `most` of the numbers below `count`: the first, the last, and some at even steps
/// between.
inline std::vector<std::int64_t> spread_over(std::int64_t count, std::int64_t most) {
  std::vector<std::int64_t> numbers(std::min(count, most));
  const std::int64_t steps = std::max<std::int64_t>(std::ssize(numbers) - 1, 1);
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) numbers[i] = i * (count - 1) / steps;
  return numbers;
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

  /// A host copy of the matrices with these numbers.
  fixtures::Batch<T> select(const std::vector<std::int64_t>& numbers) const {
    const bool by_rows = view_.row_stride > 1;
    fixtures::Batch<T> host(std::ssize(numbers), view_.rows, view_.columns,
                            by_rows ? fixtures::Layout::row_major : fixtures::Layout::column_major);
    for (std::int64_t b = 0; b < host.count(); ++b)
      machine::copy(&host(b), &view_(numbers[b]), bytes() / batch());
    return host;
  }

  fixtures::Batch<T> sample() const { return select(spread_over(batch(), sample_size)); }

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
