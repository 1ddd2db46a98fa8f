// Fifty steps of power iteration.
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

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
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      power_iteration(on, a_.view(), values_.view(), x_.view(), status_.view(), options);
    });
  }

  std::vector<Contender> rivals() override {
    return Rivals<T>::power(cell_, a_.view(), x_.view(), y_.view(), steps);
  }

  /// Random matrices have not converged by now, so the check is that Eigen took the same path. One
  /// step more or less differs in the first digit. A start that is all but orthogonal to the
  /// dominant vector magnifies every rounding, so Eigen's path from a nudged start is the measure.
  void verify(std::uint64_t /*seed*/) override {
    require(status_.all_are(Status::ok), "a status is not ok");
    const auto a = a_.sample(cell_);
    const auto x = x_.sample(cell_);
    const auto values = values_.sample(cell_);
    for (std::int64_t b = 0; b < a.count(); ++b) {
      const auto [value, vector] = eigens_pair(a.select({b}), 0);
      const auto [other_value, other_vector] = eigens_pair(a.select({b}), fixtures::eps<T>);
      require(fixtures::difference(x.select({b}), vector) <
                  limit * (steps + fixtures::difference(other_vector, vector)),
              "a vector is not Eigen's");
      require(fixtures::difference(values.select({b}), value) <
                  limit * (steps + fixtures::difference(other_value, value)),
              "a value is not Eigen's");
    }
  }

 private:
  static constexpr PowerOptions<T> options{.tolerance = 0, .max_iterations = steps};

  auto eigens_pair(const fixtures::Batch<T>& a, double nudge) const {
    auto x = fixtures::Batch<T>(1, n_, 1).assign([&](auto, auto i, auto) {
      return static_cast<R>(detail::default_start(i) * (1 + (i % 2 == 0 ? nudge : -nudge)));
    });
    fixtures::Batch<T> value(1, 1, 1);
    Status status{};
    PowerOptions<T> from_x = options;
    from_x.start = x.view();
    power_iteration(Reference{}, a.view(), value.view(), x.view(), scalars(&status, 1), from_x);
    return std::pair(value, x);
  }

  Cell cell_;
  int n_;
  Matrices<T> a_;
  Matrices<T> values_;
  Matrices<T> x_;
  Matrices<T> y_;
  Matrices<Status> status_;
};

const Registration registration("power", {"power"}, for_type<PowerTrial>);

}  // namespace
}  // namespace covey::bench
