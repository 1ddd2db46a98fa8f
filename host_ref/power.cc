// Power iteration in a wider type, whose range needs no scaling, and whose rounding errors are far
// below the tolerance.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <limits>
#include <random>
#include <utility>

#include "host_ref/backend.h"
#include "host_ref/eigen_views.h"
#include "host_ref/phase.h"
#include "host_ref/wider.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/power.h"

namespace covey::host_ref {
namespace {

template <class T>
bool has_direction(const Vector<T>& x) {
  return x.allFinite() && (x.array() != T(0)).any();
}

template <class T>
Vector<Wider<T>> start_vector(const detail::PowerProblem<T>& problem, std::int64_t matrix) {
  using W = Wider<T>;
  if (problem.start.rows > 0) {
    const Vector<W> given = read_wider(problem.start, matrix);
    if (has_direction(given)) return given.normalized();
  }
  const auto entry = [](Eigen::Index i) { return W(detail::default_start(static_cast<int>(i))); };
  return Vector<W>(Vector<W>::NullaryExpr(problem.a.rows, entry)).normalized();
}

template <class T>
class PowerIteration {
  using W = Wider<T>;
  using R = WiderReal<T>;

 public:
  PowerIteration(const detail::PowerProblem<T>& problem, const Matrix<T>& a, Vector<W> start)
      : vector(std::move(start)),
        problem_(problem),
        a_(a),
        shift_(problem.shift),
        norm_(a.template cast<W>().norm()),
        shifted_norm_(
            (a.template cast<W>() - shift_ * Matrix<W>::Identity(a.rows(), a.rows())).norm()) {
    multiply();
  }

  /// Returns whether it has found the dominant pair.
  bool run() {
    // A disturbance misses the dominant pair by chance alone. The caller's start can by design.
    int disturbances_left = problem_.start.rows > 0 ? 2 : 1;
    R greatest = 0;
    while (iterations < problem_.max_iterations) {
      step();
      if (problem_.tolerance == 0 || residual > problem_.tolerance * norm_) continue;
      const R size = std::abs(value - shift_);
      if (std::sqrt(R{2}) * size >= shifted_norm_) return true;
      if (!has_settled()) continue;
      if (disturbances_left <= 0) {
        if (iterations - last_unrest_ < memory) continue;
        if (size >= greatest - 100 * std::max<R>(allowed_error(), 1e-10 * greatest)) return true;
      }
      if (problem_.max_iterations - iterations <= memory) continue;
      greatest = std::max(greatest, size);
      disturb();
      --disturbances_left;
    }
    return problem_.tolerance == 0;
  }

  Vector<W> vector;
  W value{};
  R residual = 0;
  int iterations = 0;

 private:
  /// So many values in a row must agree.
  static constexpr int memory = 12;

  /// Column by column, since a wider copy of the largest matrix would take half a gigabyte.
  void multiply() {
    image_ = Vector<W>::Zero(a_.rows());
    for (Eigen::Index j = 0; j < a_.cols(); ++j) image_ += a_.col(j).template cast<W>() * vector(j);
  }

  void step() {
    detail::checkpoint();
    if (const Vector<W> next = image_ - shift_ * vector; has_direction(next)) vector = unit(next);
    multiply();
    value = vector.dot(image_);
    residual = (image_ - value * vector).norm();
    recent_.push_back(value);
    if (std::ssize(recent_) > memory) recent_.pop_front();
    ++iterations;
    if (residual < least_residual_) {
      least_residual_ = residual;
      last_progress_ = iterations;
    }
    if (problem_.tolerance > 0 && has_restless_entry()) last_unrest_ = iterations;
  }

  /// A stronger pair can hide in entries with small units, the more so the further A's entries
  /// exceed its eigenvalue.
  bool has_restless_entry() const {
    const R size = std::max(std::abs(value), std::abs(value - shift_));
    const R share = std::min<R>(size * std::sqrt(static_cast<R>(a_.rows())) / norm_, 1);
    const auto sizes = [](const Vector<W>& x) -> Vector<R> { return x.cwiseAbs2().cwiseSqrt(); };
    const Vector<R> steady = sizes(vector) * size;
    const R faint = std::max<R>(problem_.tolerance, 1e-6) * size * share;
    return (sizes(image_ - value * vector) - R{1e-3} * steady).maxCoeff() > faint ||
           (sizes(image_ - shift_ * vector) - R{1.001} * steady).maxCoeff() >
               faint * std::pow(share, 4);
  }

  /// Long double has only a few bits more than double. So an iteration whose residual has stopped
  /// falling is allowed the rounding errors of a matrix that is far from normal.
  R allowed_error() const {
    const R least = iterations - last_progress_ > 4 * memory ? 1e-10 : 0;
    return std::max<R>(problem_.tolerance, least) *
           std::max(std::abs(value), std::abs(value - shift_));
  }

  bool has_settled() const {
    const auto agrees = [&](W earlier) { return std::abs(earlier - value) <= allowed_error(); };
    return std::ssize(recent_) == memory && residual <= allowed_error() &&
           std::ranges::all_of(recent_, agrees);
  }

  void disturb() {
    std::minstd_rand random(iterations);
    std::normal_distribution<double> part;
    for (W& entry : vector) entry += static_cast<R>(part(random));
    multiply();
    recent_.clear();
    least_residual_ = std::numeric_limits<R>::infinity();
  }

  const detail::PowerProblem<T>& problem_;
  const Matrix<T>& a_;
  W shift_;
  R norm_;
  R shifted_norm_;
  Vector<W> image_;
  std::deque<W> recent_;
  int last_unrest_ = 0;
  R least_residual_ = std::numeric_limits<R>::infinity();  ///< Of this trial.
  int last_progress_ = 0;
};

template <class T>
Status find_pair(const detail::PowerProblem<T>& problem, std::int64_t matrix) {
  const Matrix<T> a = read(problem.a, matrix);
  if (!a.allFinite()) return Status::non_finite;
  PowerIteration<T> iteration(problem, a, start_vector(problem, matrix));
  const bool is_found = iteration.run();
  const auto value = static_cast<T>(iteration.value);
  if (!Eigen::numext::isfinite(value)) return Status::overflow;

  problem.eigenvalues(matrix) = value;
  // Rounding comes first, since an entry that rounds to zero cannot be the phase's reference.
  const Vector<T> vector = rounded<T>(iteration.vector);
  write(problem.eigenvectors, matrix, with_fixed_phase(vector, problem.phase_reference));
  fill(problem.iterations, matrix, iteration.iterations);
  fill(problem.residual_norms, matrix, static_cast<Real<T>>(iteration.residual));
  return is_found ? Status::ok : Status::not_converged;
}

}  // namespace
}  // namespace covey::host_ref

namespace covey::detail {

template <class T>
static Status solve(Reference /*executor*/, const PowerProblem<T>& problem, std::int64_t matrix) {
  const Status status = host_ref::find_pair(problem, matrix);
  if (status != Status::ok && status != Status::not_converged) {
    host_ref::fill(problem.eigenvalues, matrix, host_ref::not_a_number<T>());
    host_ref::fill(problem.eigenvectors, matrix, host_ref::not_a_number<T>());
    host_ref::fill(problem.iterations, matrix, 0);
    host_ref::fill(problem.residual_norms, matrix, host_ref::not_a_number<Real<T>>());
  }
  return status;
}

}  // namespace covey::detail

COVEY_REFERENCE_BACKEND(PowerProblem);
