// Q from stored reflectors: applied to as many columns as there are reflectors, or formed.
#include <algorithm>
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
class ApplyTrial : public Trial {
 public:
  explicit ApplyTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        k_(std::min(m_, cell.shape.columns)),
        forms_(cell.operation == "form_q"),
        factors_(batch_of<T>(cell), m_, k_, cell.row_major),
        tau_(factors_.batch(), k_),
        c_(factors_.batch(), m_, k_, cell.row_major),
        status_(factors_.batch(), 1) {
    factors_.fill(1);
    on_machine({}, c_.batch(), [this](const auto& on) {
      qr_in_place(on, factors_.view(), tau_.view(), status_.view());
    }).run();
  }

  Work work() const override {
    return forms_ ? work_of<T>(m_ * k_, m_ * k_, qr_flops(m_, k_))
                  : work_of<T>(2 * m_ * k_, m_ * k_, k_ * k_ * (4.0 * m_ - 2 * k_));
  }

  void refill(std::uint64_t seed) override { c_.fill(~seed); }

  Contender covey() override {
    return on_machine(cell_, c_.batch(), [this](const auto& on) {
      forms_ ? form_q(on, factors_.view(), tau_.view(), c_.view(), status_.view())
             : apply_q(on, factors_.view(), tau_.view(), c_.view(), c_.view(), status_.view());
    });
  }

  std::vector<Contender> rivals() override {
    return Rivals<T>::apply_q(cell_, factors_.view(), tau_.view(), c_.view());
  }

  void verify(std::uint64_t seed) override {
    const auto found = c_.sample(cell_);
    refill(seed);
    auto expected = forms_ ? fixtures::identity<T>(found.count(), m_, k_) : c_.sample(cell_);
    fixtures::Batch<Status> status(found.count(), 1, 1);
    apply_q(Reference{}, factors_.sample(cell_).view(), tau_.sample(cell_).view(), expected.view(),
            expected.view(), status.view());
    require(status_.all_are(Status::ok), "a status is not ok");
    require(fixtures::difference(found, expected) < limit, "the product is not Eigen's");
  }

 private:
  Cell cell_;
  int m_;
  int k_;
  bool forms_;
  Matrices<T> factors_;
  Matrices<T> tau_;
  Matrices<T> c_;
  Matrices<Status> status_;
};

const Registration registration("qr", {"apply_q", "form_q"}, for_type<ApplyTrial>);

}  // namespace
}  // namespace covey::bench
