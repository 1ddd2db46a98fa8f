// A trial holds the data of one cell, and makes covey's call and its rivals' on them.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/cell.h"
#include "bench/machine.h"
#include "bench/rivals.h"
#include "bench/subject.h"
#include "covey/covey.h"

namespace covey::bench {

/// The least that any implementation must do for one matrix.
struct Work {
  double input_bytes;
  double output_bytes;
  double flops;
  bool double_precision;
};

template <class T>
Work work_of(double entries_read, double entries_written, double real_flops) {
  return {entries_read * sizeof(T), entries_written * sizeof(T),
          (detail::is_complex<T> ? 4 : 1) * real_flops, sizeof(Real<T>) == sizeof(double)};
}

inline double qr_flops(int m, int n) {
  const double k = std::min(m, n);
  return 2 * k * k * (std::max(m, n) - k / 3);
}

inline void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("wrong result: ") + what);
}

class Trial {
 public:
  virtual ~Trial() = default;

  virtual Work work() const = 0;
  /// Overwrites the inputs with random data.
  virtual void refill(std::uint64_t seed) = 0;
  virtual Contender covey() = 0;
  /// The baseline is the fastest of these.
  virtual std::vector<Contender> rivals() = 0;
  /// Throws unless the outputs are right for the inputs that `seed` gives.
  virtual void verify(std::uint64_t seed) = 0;

 protected:
  /// `call(executor)`, with the workspace that it needs.
  template <class Call>
  static Contender on_machine(const Cell& cell, std::int64_t matrices, Call call) {
    Subject subject(cell);
    const std::size_t bytes = workspace_bytes(subject, call);
    const auto scratch = machine::allocate(bytes);
    subject.gpu.workspace = subject.cpu.workspace = {static_cast<std::byte*>(scratch.get()), bytes};
    return {matrices, [call, subject, scratch] { call(subject); }};
  }

  /// LAPACK's own limit on its residual ratios.
  static constexpr double limit = 30;
};

/// Returns `call.operator()<T>()` for the cell's scalar type.
template <class Call>
auto with_type(const Cell& cell, const Call& call) {
  if (cell.type == "f32") return call.template operator()<float>();
  if (cell.type == "f64") return call.template operator()<double>();
  if (cell.type == "c64") return call.template operator()<std::complex<float>>();
  return call.template operator()<std::complex<double>>();
}

template <template <class> class Typed>
std::unique_ptr<Trial> for_type(const Cell& cell) {
  return with_type(
      cell, [&]<class T>() -> std::unique_ptr<Trial> { return std::make_unique<Typed<T>>(cell); });
}

}  // namespace covey::bench
