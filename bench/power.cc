// Fifty steps of power iteration, beside fifty of cuBLAS's gemvStridedBatched and a normalising
// kernel.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/device.h"
#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "tests/support/matrices.h"
#include "tests/support/vendor.h"

namespace covey::bench {
namespace {

constexpr int steps = 50;

template <class T>
class PowerTrial : public Trial {
  using R = Real<T>;

 public:
  explicit PowerTrial(const Cell& cell)
      : cell_(cell),
        n_(cell.shape.rows),
        a_(batch_of<T>(cell), n_, cell.shape.columns, cell.row_major),
        values_(a_.batch(), 1),
        x_(a_.batch(), n_),
        y_(a_.batch(), n_),
        status_(a_.batch(), 1) {}

  Work work() const override { return work_of<T>(n_ * n_, n_ + 1, 2.0 * steps * n_ * n_); }

  void refill(std::uint64_t seed) override {
    a_.fill(seed);
    x_.fill(~seed);
  }

  Contender covey() override {
    return on_gpu(cell_, a_.batch(), [this](const auto& on) {
      power_iteration(on, a_.view(), values_.view(), x_.view(), status_.view(), options);
    });
  }

  std::vector<Contender> rivals() override {
    return {{a_.batch(), [this] {
               for (int step = 0; step < steps; ++step) vendor_step();
             }}};
  }

  /// Random matrices have not converged by now, so the check is that Eigen took the same path.
  /// A path's rounding errors can grow; one step more or less differs in the first digit.
  void verify(std::uint64_t /*seed*/) override {
    const auto a = a_.sample();
    testing::Batch<T> values(a.count(), 1, 1);
    testing::Batch<T> x(a.count(), n_, 1);
    testing::Batch<Status> status(a.count(), 1, 1);
    power_iteration(Reference{}, a.view(), values.view(), x.view(), status.view(), options);
    require(status_.all_are(Status::ok), "a status is not ok");
    require(testing::difference(x_.sample(), x) < limit * steps, "a vector is not Eigen's");
    require(testing::difference(values_.sample(), values) < limit * steps,
            "a value is not Eigen's");
  }

 private:
  static constexpr PowerOptions<T> options{.tolerance = 0, .max_iterations = steps};

  void vendor_step() {
    const auto gemv = vendor::pick<T>(cublasSgemvStridedBatched, cublasDgemvStridedBatched,
                                      cublasCgemvStridedBatched, cublasZgemvStridedBatched);
    T one = 1;
    T zero = 0;
    vendor::check(gemv(vendor::blas(), cell_.row_major ? CUBLAS_OP_T : CUBLAS_OP_N, n_, n_,
                       vendor::cast(&one), vendor::cast(a_.data()), n_, n_ * n_,
                       vendor::cast(x_.data()), 1, n_, vendor::cast(&zero), vendor::cast(y_.data()),
                       1, n_, static_cast<int>(a_.batch())));
    const auto lanes = static_cast<int>(std::bit_floor(std::min<unsigned>(n_, 32)));
    normalise(reinterpret_cast<const R*>(y_.data()), reinterpret_cast<R*>(x_.data()),
              detail::is_complex<T> ? 2 * n_ : n_, lanes, a_.batch());
  }

  Cell cell_;
  int n_;
  Matrices<T> a_;
  Matrices<T> values_;
  Matrices<T> x_;
  Matrices<T> y_;
  Matrices<Status> status_;
};

}  // namespace

std::unique_ptr<Trial> power_trial(const Cell& cell) { return for_type<PowerTrial>(cell); }

}  // namespace covey::bench
