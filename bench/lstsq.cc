// Least squares and the Gram solve, with one right-hand side.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "tests/support/matrices.h"

namespace covey::bench {
namespace {

template <class T>
double norm_of(const testing::Batch<T>& a) {
  double sum = 0;
  a.for_each([&](auto... at) { sum += std::norm(testing::Wide(a(at...))); });
  return std::sqrt(sum);
}

template <class T>
class LstsqTrial : public Trial {
 public:
  explicit LstsqTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        gram_(cell.operation == "gram_solve"),
        a_(batch_of<T>(cell), m_, n_, cell.row_major),
        b_(a_.batch(), gram_ ? n_ : m_),
        x_(a_.batch(), n_),
        tau_(a_.batch(), n_),
        norms_(a_.batch(), 1),
        status_(a_.batch(), 1) {
    if (m_ < n_) throw std::invalid_argument("the rivals take no wide matrices");
  }

  Work work() const override {
    return work_of<T>(m_ * n_ + b_.view().rows, n_,
                      qr_flops(m_, n_) + n_ * (gram_ ? 2.0 * n_ : 4.0 * m_ - n_));
  }

  void refill(std::uint64_t seed) override {
    a_.fill(seed);
    b_.fill(~seed);
  }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      gram_ ? gram_solve(on, a_.view(), b_.view(), x_.view(), status_.view())
            : lstsq(on, a_.view(), b_.view(), x_.view(), norms_.view(), status_.view());
    });
  }

  std::vector<Contender> rivals() override {
    return gram_ ? Rivals<T>::gram_solve(cell_, a_.view(), tau_.view(), b_.view())
                 : Rivals<T>::lstsq(cell_, a_.view(), b_.view());
  }

  /// Random square matrices are ill-conditioned, and a few in a million singular to working
  /// precision. So the check is that x solves normal equations within rounding of the given ones.
  void verify(std::uint64_t /*seed*/) override {
    const std::vector<Status> all = status_.download();
    const std::int64_t solved = std::ranges::count(all, Status::ok);
    require(solved + std::ranges::count(all, Status::rank_deficient) == a_.batch(),
            "a status is neither ok nor rank_deficient");
    require(2 * solved > a_.batch(), "most matrices are rank_deficient");
    const auto as = a_.sample();
    const auto bs = b_.sample();
    const auto xs = x_.sample();
    const auto status = status_.sample();
    for (std::int64_t i = 0; i < as.count(); ++i) {
      if (status(i) != Status::ok) continue;
      const auto a = as.select({i});
      const auto x = xs.select({i});
      const auto given = gram_ ? bs.select({i}) : product(adjoint(a), bs.select({i}));
      auto error = product(adjoint(a), product(a, x));
      error.assign([&](auto... at) { return error(at...) - given(at...); });
      const double size = norm_of(a) * (norm_of(a) * norm_of(x) + norm_of(bs.select({i})));
      require(norm_of(error) < limit * testing::eps<T> * size, "x is not the solution");
    }
  }

 private:
  Cell cell_;
  int m_;
  int n_;
  bool gram_;
  Matrices<T> a_;
  Matrices<T> b_;
  Matrices<T> x_;
  Matrices<T> tau_;
  Matrices<Real<T>> norms_;
  Matrices<Status> status_;
};

}  // namespace

std::unique_ptr<Trial> lstsq_trial(const Cell& cell) { return for_type<LstsqTrial>(cell); }

}  // namespace covey::bench
