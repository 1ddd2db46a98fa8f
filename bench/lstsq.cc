// Least squares and the Gram solve. In "lstsq-shared" the whole batch has one matrix.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/condition.h"
#include "bench/flags.h"
#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

template <class T>
class LstsqTrial : public Trial {
 public:
  explicit LstsqTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        k_(cell.posing.right_hand_sides),
        gram_(cell.operation == "gram_solve"),
        shared_(cell.operation == "lstsq-shared"),
        b_(batch_of<T>(cell, {m_, shared_ ? k_ : n_ + k_ - 1}), gram_ ? n_ : m_, k_,
           cell.row_major),
        a_(shared_ ? 1 : b_.batch(), m_, n_, cell.row_major),
        x_(b_.batch(), n_, k_, cell.row_major),
        norms_(b_.batch(), k_),
        status_(b_.batch(), 1),
        stack_(is_stacked() ? b_.batch() : 0, long_side() + (has_ridge() ? short_side() : 0),
               short_side()),
        stacked_b_(gram_ || m_ < n_ ? 0 : stack_.batch(), stack_.view().rows, k_),
        tau_(a_.batch(), n_) {}

  Work work() const override {
    const double each = short_side() * (gram_ ? 2.0 * n_ : 4.0 * long_side() - short_side());
    return work_of<T>((shared_ ? 0 : m_ * n_) + b_.view().rows * k_, n_ * k_,
                      (shared_ ? 0 : qr_flops(m_, n_)) + k_ * each);
  }

  void refill(std::uint64_t seed) override {
    a_.fill(seed);
    b_.fill(~seed);
    stack_.fill(seed);
    stacked_b_.fill(~seed);
  }

  Contender covey() override {
    View<const T> a = a_.view().slice(0, b_.batch());
    if (shared_) a.batch_stride = 0;
    return on_machine(cell_, b_.batch(), [a, this](const auto& on) {
      const LstsqOptions<T> options{.ridge = cell_.posing.ridge};
      gram_ ? gram_solve(on, a, b_.view(), x_.view(), status_.view(), options)
            : lstsq(on, a, b_.view(), x_.view(), norms_.view(), status_.view(), options);
    });
  }

  /// For a ridge they are given the matrix with n more rows. None takes a wide matrix. There
  /// they solve with A A^H from the QR of the transpose, and are spared the last product, with A^H.
  std::vector<Contender> rivals() override {
    if (shared_) return Rivals<T>::product(cell_, a_.view(), b_.view(), x_.view());
    const View<T> a = (is_stacked() ? stack_ : a_).view();
    return gram_ || m_ < n_ ? Rivals<T>::gram_solve(cell_, a, tau_.view(), b_.view())
                            : Rivals<T>::lstsq(cell_, a, (is_stacked() ? stacked_b_ : b_).view());
  }

  void verify(std::uint64_t /*seed*/) override {
    const std::vector<Status> statuses = status_.download();
    require_flags_deserved<T>(statuses, n_, m_ == n_, [&](std::int64_t number) {
      return m_ < n_ ? adjoint(matrix(number)) : matrix(number);
    });
    for (const std::int64_t number : some_with(Status::ok, statuses, sample_size(cell_.shape)))
      verify_solution(number);
  }

 private:
  int long_side() const { return gram_ ? m_ : std::max(m_, n_); }
  int short_side() const { return gram_ ? n_ : std::min(m_, n_); }
  bool has_ridge() const { return cell_.posing.ridge > 0; }
  bool is_stacked() const { return !shared_ && (has_ridge() || m_ < n_); }
  fixtures::Batch<T> matrix(std::int64_t number) const { return a_.select({shared_ ? 0 : number}); }

  /// Random square matrices are ill-conditioned, so x itself may be far from another solver's. The
  /// check is that x solves normal equations within rounding of the given ones.
  void verify_solution(std::int64_t number) const {
    const auto a = matrix(number);
    const auto b = b_.select({number});
    const auto x = x_.select({number});
    const auto given = gram_ ? b : product(adjoint(a), b);
    auto error = product(adjoint(a), product(a, x));
    const auto ridge = static_cast<Real<T>>(cell_.posing.ridge);
    error.assign([&](auto... at) { return error(at...) + ridge * x(at...) - given(at...); });
    const double size = norm_of(a) * (norm_of(a) * norm_of(x) + norm_of(b)) + ridge * norm_of(x);
    require(norm_of(error) < limit * fixtures::eps<T> * size, "x is not the solution");
  }

  Cell cell_;
  int m_;
  int n_;
  int k_;
  bool gram_;
  bool shared_;
  Matrices<T> b_;
  Matrices<T> a_;
  Matrices<T> x_;
  Matrices<Real<T>> norms_;
  Matrices<Status> status_;
  // For the rivals.
  Matrices<T> stack_;
  Matrices<T> stacked_b_;
  Matrices<T> tau_;
};

const Registration registration("lstsq", {"lstsq", "lstsq-shared", "gram_solve"},
                                for_type<LstsqTrial>);

}  // namespace
}  // namespace covey::bench
