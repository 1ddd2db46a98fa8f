// An update of R by the cell's rows, beside a QR of R stacked over those.
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

template <class T>
class UpdateTrial : public Trial {
 public:
  explicit UpdateTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        stack_(batch_of<T>(cell, {m_ + n_, n_}), m_ + n_, n_),
        rows_(stack_.batch(), m_, n_, cell.row_major),
        r_(stack_.batch(), n_, n_, cell.row_major),
        tau_(stack_.batch(), n_),
        status_(stack_.batch(), 1) {}

  Work work() const override {
    const double triangle = n_ * (n_ + 1) / 2.0;
    return work_of<T>(m_ * n_ + triangle, triangle, 2.0 * (m_ + 1) * n_ * n_);
  }

  void refill(std::uint64_t seed) override {
    rows_.fill(seed);
    r_.fill(~seed);
    stack_.fill(seed);
  }

  Contender covey() override {
    return on_machine(cell_, r_.batch(), [this](const auto& on) {
      qr_update(on, rows_.view(), r_.view(), status_.view(), options);
    });
  }

  std::vector<Contender> rivals() override {
    return Rivals<T>::qr(cell_, stack_.view(), tau_.view());
  }

  /// A random triangle is ill-conditioned, so the check is on R^H R.
  void verify(std::uint64_t seed) override {
    const auto gram_of = [&](const fixtures::Batch<T>& held) {
      const auto r = fixtures::upper_triangle(held, n_);
      return product(adjoint(r), r);
    };
    const auto found = gram_of(r_.sample(cell_));
    refill(seed);
    auto r = r_.sample(cell_);
    fixtures::Batch<Status> status(r.count(), 1, 1);
    qr_update(Reference{}, rows_.sample(cell_).view(), r.view(), status.view(), options);
    require(status_.all_are(Status::ok), "a status is not ok");
    require(fixtures::difference(found, gram_of(r)) < limit, "R is not Eigen's");
  }

 private:
  static constexpr QrUpdateOptions options{.forget = 0.99};

  Cell cell_;
  int m_;
  int n_;
  Matrices<T> stack_;
  Matrices<T> rows_;
  Matrices<T> r_;
  Matrices<T> tau_;
  Matrices<Status> status_;
};

const Registration registration("qr_update", {"qr_update"}, for_type<UpdateTrial>);

}  // namespace
}  // namespace covey::bench
