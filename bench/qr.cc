// QR in place, beside cuBLAS's geqrfBatched.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/matrices.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "tests/support/matrices.h"
#include "tests/support/vendor.h"

namespace covey::bench {
namespace {

template <class T>
class QrTrial : public Trial {
 public:
  explicit QrTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        a_(batch_of<T>(cell), m_, n_, cell.row_major),
        tau_(a_.batch(), std::min(m_, n_)),
        status_(a_.batch(), 1) {}

  Work work() const override {
    const double k = std::min(m_, n_);
    return work_of<T>(m_ * n_, m_ * n_ + k, 2 * k * k * (std::max(m_, n_) - k / 3));
  }

  void refill(std::uint64_t seed) override { a_.fill(seed); }

  Contender covey() override {
    return on_gpu(cell_, a_.batch(), [this](const auto& on) {
      qr_in_place(on, a_.view(), tau_.view(), status_.view());
    });
  }

  std::vector<Contender> rivals() override {
    const auto geqrf = vendor::pick<T>(cublasSgeqrfBatched, cublasDgeqrfBatched,
                                       cublasCgeqrfBatched, cublasZgeqrfBatched);
    return {{a_.batch(), [geqrf, this] {
               int info = 0;
               vendor::check(geqrf(vendor::blas(), m_, n_, each_a_.data(), m_, each_tau_.data(),
                                   &info, static_cast<int>(a_.batch())));
               vendor::check(info);
             }}};
  }

  void verify(std::uint64_t seed) override {
    const auto packed = a_.sample();
    const auto q = testing::product_of_reflectors(packed, tau_.sample());
    const auto r = testing::upper_triangle(packed, q.columns());
    refill(seed);
    require(status_.all_are(Status::ok), "a status is not ok");
    require(qr_residual(a_.sample().view(), q.view(), r.view()).ratio < limit, "QR is not A");
    require(orthogonality_loss(q.view()).ratio < limit, "Q is not orthogonal");
  }

 private:
  Cell cell_;
  int m_;
  int n_;
  Matrices<T> a_;
  Matrices<T> tau_;
  Matrices<Status> status_;
  DeviceBuffer<vendor::Scalar<T>*> each_a_ = a_.pointers();
  DeviceBuffer<vendor::Scalar<T>*> each_tau_ = tau_.pointers();
};

}  // namespace

std::unique_ptr<Trial> qr_trial(const Cell& cell) { return for_type<QrTrial>(cell); }

}  // namespace covey::bench
