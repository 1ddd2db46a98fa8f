// Least squares and the Gram solve, with one right-hand side.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

using fixtures::Wide;
using WideMatrix = fixtures::Batch<Wide>;

template <class T>
double norm_of(const fixtures::Batch<T>& a) {
  double sum = 0;
  a.for_each([&](auto... at) { sum += std::norm(Wide(a(at...))); });
  return std::sqrt(sum);
}

/// Gives column `j` unit length, and returns the length that it had.
double normalize_column(View<Wide> a, std::int64_t j) {
  double sum = 0;
  for (std::int64_t i = 0; i < a.rows; ++i) sum += std::norm(a(0, i, j));
  const double length = std::sqrt(sum);
  for (std::int64_t i = 0; length > 0 && i < a.rows; ++i) a(0, i, j) /= length;
  return length;
}

/// The R of `a` with unit columns, by modified Gram-Schmidt, whose R is as accurate as
/// Householder's.
WideMatrix triangle_of_unit_columns(WideMatrix a) {
  const View<Wide> q = a.view();
  WideMatrix r = fixtures::identity<Wide>(1, q.columns, q.columns);
  for (std::int64_t j = 0; j < q.columns; ++j) {
    normalize_column(q, j);
    for (std::int64_t k = 0; k < j; ++k) {
      Wide dot = 0;
      for (std::int64_t i = 0; i < q.rows; ++i) dot += std::conj(q(0, i, k)) * q(0, i, j);
      for (std::int64_t i = 0; i < q.rows; ++i) q(0, i, j) -= dot * q(0, i, k);
      r(0, k, j) = dot;
    }
    r(0, j, j) = normalize_column(q, j);
  }
  return r;
}

WideMatrix inverse_of_triangle(const WideMatrix& r) {
  WideMatrix inverse = fixtures::identity<Wide>(1, r.rows(), r.rows());
  const View<const Wide> u = r.view();
  const View<Wide> x = inverse.view();
  for (std::int64_t j = 0; j < u.rows; ++j) {
    for (std::int64_t k = j; k >= 0; --k) {
      x(0, k, j) /= u(0, k, k);
      for (std::int64_t i = 0; i < k; ++i) x(0, i, j) -= u(0, i, k) * x(0, k, j);
    }
  }
  return inverse;
}

/// The 2-norm by power iteration, which approaches it from below.
double two_norm(const WideMatrix& a) {
  const WideMatrix a_adjoint = adjoint(a);
  WideMatrix x = fixtures::noise<Wide>(1, a.columns(), 1);
  for (int step = 0; step < 10; ++step) {
    x = product(a_adjoint, product(a, x));
    normalize_column(x.view(), 0);
  }
  return norm_of(product(a, x));
}

/// The 2-norm condition number with unit columns, or a little less. It shares no code with covey's
/// solvers, and so can disagree with them.
template <class T>
double condition_of(const fixtures::Batch<T>& a) {
  const WideMatrix r = triangle_of_unit_columns(WideMatrix(1, a.rows(), a.columns()).assign(a));
  for (std::int64_t k = 0; k < r.rows(); ++k) {
    if (r(0, k, k) == 0.0) return std::numeric_limits<double>::infinity();
  }
  return two_norm(r) * two_norm(inverse_of_triangle(r));
}

/// The numbers of the matrices with this status: all, or `most` that are spread over the batch.
std::vector<std::int64_t> some_with(Status wanted, const std::vector<Status>& statuses,
                                    std::int64_t most) {
  std::vector<std::int64_t> all;
  for (std::int64_t i = 0; i < std::ssize(statuses); ++i) {
    if (statuses[i] == wanted) all.push_back(i);
  }
  std::vector<std::int64_t> some = spread_over(std::ssize(all), most);
  for (std::int64_t& number : some) number = all[number];
  return some;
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

  void verify(std::uint64_t /*seed*/) override {
    const std::vector<Status> statuses = status_.download();
    const std::int64_t flagged = std::ranges::count(statuses, Status::rank_deficient);
    require(flagged + std::ranges::count(statuses, Status::ok) == a_.batch(),
            "a status is neither ok nor rank_deficient");
    require(flagged <= most_flagged(), "more matrices are rank_deficient than chance allows");
    for (const std::int64_t number : some_with(Status::rank_deficient, statuses, 32)) {
      require(condition_of(a_.select({number})) >= always_solved_below,
              "a sound matrix is rank_deficient");
    }
    for (const std::int64_t number : some_with(Status::ok, statuses, sample_size))
      verify_solution(number);
  }

 private:
  /// The condition number, with unit columns, that covey promises to solve.
  static constexpr double always_solved_below = 0.002 / fixtures::eps<T>;

  /// With unit columns, a random real square matrix has a norm of about 2, and a singular value
  /// below t with a probability of about n t. Complex entries or more rows at least square that.
  /// Chance passes the limit in fewer than one batch in 10^8.
  std::int64_t most_flagged() const {
    const double share = 2 * n_ / always_solved_below;
    const double mean = a_.batch() * (detail::is_complex<T> || m_ > n_ ? share * share : share);
    return static_cast<std::int64_t>(mean + 6 * std::sqrt(mean) + 6);
  }

  /// Random square matrices are ill-conditioned, so x itself may be far from another solver's. The
  /// check is that x solves normal equations within rounding of the given ones.
  void verify_solution(std::int64_t number) const {
    const auto a = a_.select({number});
    const auto b = b_.select({number});
    const auto x = x_.select({number});
    const auto given = gram_ ? b : product(adjoint(a), b);
    auto error = product(adjoint(a), product(a, x));
    error.assign([&](auto... at) { return error(at...) - given(at...); });
    const double size = norm_of(a) * (norm_of(a) * norm_of(x) + norm_of(b));
    require(norm_of(error) < limit * fixtures::eps<T> * size, "x is not the solution");
  }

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

const Registration registration("lstsq", {"lstsq", "gram_solve"}, for_type<LstsqTrial>);

}  // namespace
}  // namespace covey::bench
