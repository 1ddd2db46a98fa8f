// A batch in the machine's memory, as the trials use it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "covey/covey.h"
#include "fixtures/batch.h"
#include "fixtures/matrices.h"

namespace covey::bench {

/// For matrices of this shape.
template <class T>
std::int64_t batch_of(const Cell& cell, Extents shape) {
  if (cell.batch != large) return cell.batch;
  const std::int64_t bytes = std::int64_t{sizeof(T)} * shape.rows * shape.columns;
  return machine::is_gpu() ? std::max<std::int64_t>((128 << 20) / bytes, 1)
                           : std::clamp<std::int64_t>((8 << 20) / bytes, 1, 16384);
}

template <class T>
std::int64_t batch_of(const Cell& cell) {
  return batch_of<T>(cell, cell.shape);
}

/// How many matrices of a batch have their results checked. The host is slow to check a large one.
inline std::int64_t sample_size(Extents shape) {
  return shape.rows * shape.columns <= 4096 ? 8 : 2;
}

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
    if (batch() > 0)
      machine::fill_with_noise(reinterpret_cast<R*>(data()), bytes() / sizeof(R), seed);
  }

  /// Fills the batch with copies of these, which are column-major.
  void repeat(const fixtures::Batch<T>& some) const {
    const std::size_t each = bytes() / batch();
    machine::copy(data(), some.view().data, some.count() * each);
    for (std::int64_t done = some.count(); done < batch(); done *= 2)
      machine::copy(&view_(done), data(), std::min(done, batch() - done) * each);
  }

  /// Copies of up to 64. If definite, their diagonal is about twice the norm of the rest.
  void fill_with_hermitian(bool is_definite) const {
    const std::int64_t n = view_.rows;
    auto some = hermitian_part(fixtures::noise<T>(std::min<std::int64_t>(batch(), 64), n, n));
    const auto weight = static_cast<Real<T>>(is_definite ? 1.5 + 2 * std::sqrt(n) : 0);
    repeat(some.assign(
        [&](auto k, auto i, auto j) { return some(k, i, j) + T(i == j ? weight : 0); }));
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

  fixtures::Batch<T> sample(const Cell& cell) const {
    return select(spread_over(batch(), sample_size(cell.shape)));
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
