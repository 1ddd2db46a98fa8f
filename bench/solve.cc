// Square systems, inverses, Cholesky factors, triangles and determinants.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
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

using detail::SolveForm;

SolveForm form_named(std::string_view operation) {
  if (operation.ends_with("-pos")) return SolveForm::positive_definite;
  if (operation == "cholesky") return SolveForm::cholesky;
  if (operation == "cholesky_solve") return SolveForm::factored;
  if (operation == "solve_triangular") return SolveForm::triangle;
  return operation == "det" ? SolveForm::determinant : SolveForm::general;
}

template <class T>
class SolveTrial : public Trial {
 public:
  explicit SolveTrial(const Cell& cell)
      : cell_(cell),
        form_(form_named(cell.operation)),
        inverts_(cell.operation.starts_with("inv")),
        n_(cell.shape.columns),
        k_(cell.operation.find("solve") == std::string::npos ? 0 : cell.posing.right_hand_sides),
        a_(batch_of<T>(cell, {n_, n_ + std::max(k_ - 1, 0)}), n_, n_, cell.row_major),
        given_(is_general() ? 0 : a_.batch(), n_, n_, cell.row_major),
        b_(a_.batch(), n_, k_, cell.row_major),
        x_(form_ == SolveForm::cholesky
               ? a_
               : Matrices<T>(a_.batch(), x_rows(), k_ > 0 ? k_ : x_rows(), cell.row_major)),
        logarithms_(a_.batch(), 1),
        status_(a_.batch(), 1) {
    if (!is_general()) given_.fill_with_hermitian(/*is_definite=*/true);
  }

  /// Those of an LU or of Cholesky's method, and of the substitutions.
  Work work() const override {
    const double n = n_;
    const double read = is_general() ? n * n : n * (n + 1) / 2;
    const double factoring = (has_factor() ? 0 : 1) * (is_general() ? 2 : 1) * n * n * n / 3;
    const double each = form_ == SolveForm::triangle ? n * n : 2 * n * n;
    return work_of<T>(read + n * k_, x_.view().rows * x_.view().columns,
                      inverts_ ? 3 * factoring : factoring + k_ * each);
  }

  void refill(std::uint64_t seed) override {
    is_general() ? a_.fill(seed) : machine::copy(a_.data(), given_.data(), a_.bytes());
    if (k_ > 0) b_.fill(~seed);
  }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) { call(on); });
  }

  std::vector<Contender> rivals() override {
    return SolveRivals<T>::of(cell_, form_, a_.view(), b_.view(), x_.view());
  }

  void verify(std::uint64_t /*seed*/) override {
    const std::vector<Status> statuses = status_.download();
    if (form_ == SolveForm::general) {
      require_flags_deserved<T>(statuses, n_, /*is_square=*/true,
                                [&](std::int64_t number) { return a_.select({number}); });
    } else {
      require(std::ranges::count(statuses, Status::ok) == a_.batch(), "a status is not ok");
    }
    for (const std::int64_t number : some_with(Status::ok, statuses, sample_size(cell_.shape)))
      form_ == SolveForm::determinant ? verify_determinant(number) : verify_solution(number);
  }

 private:
  bool is_general() const { return form_ <= SolveForm::determinant; }
  bool has_factor() const { return form_ >= SolveForm::factored; }

  template <class Executor>
  void call(const Executor& on) const {
    const View<const T> a = a_.view();
    const View<Status> status = status_.view();
    const SolveOptions<T> options{is_general() ? Assume::general : Assume::positive_definite};
    if (inverts_) return inv(on, a, x_.view(), status, options);
    switch (form_) {
      case SolveForm::determinant:
        return slogdet(on, a, x_.view(), logarithms_.view(), status);
      case SolveForm::cholesky:
        return cholesky(on, a, x_.view(), status);
      case SolveForm::factored:
        return cholesky_solve(on, a, b_.view(), x_.view(), status);
      case SolveForm::triangle:
        return solve_triangular(on, a, b_.view(), x_.view(), status, {Triangle::lower});
      default:
        return solve(on, a, b_.view(), x_.view(), status, options);
    }
  }

  std::int64_t x_rows() const { return form_ == SolveForm::determinant ? 1 : n_; }

  void verify_solution(std::int64_t number) const {
    auto a = (is_general() ? a_ : given_).select({number});
    auto x = x_.select({number});
    auto b = k_ > 0 ? b_.select({number}) : a;
    if (inverts_) b = fixtures::identity<T>(1, n_, n_);
    if (has_factor()) a = adjoint(upper_triangle(adjoint(a), n_));
    if (form_ == SolveForm::factored) a = product(a, adjoint(a));
    if (form_ == SolveForm::cholesky) {
      a = x;
      x = adjoint(x);
    }
    auto error = product(a, x);
    error.assign([&](auto... at) { return error(at...) - b(at...); });
    require(norm_of(error) < limit * fixtures::eps<T> * norm_of(a) * norm_of(x),
            "x is not the solution");
  }

  /// An error of eps in A changes the determinant by as much, times A's condition.
  void verify_determinant(std::int64_t number) const {
    const auto a = a_.select({number});
    T sign = 0;
    Real<T> logarithm = 0;
    Status status{};
    slogdet(Reference{}, a.view(), scalars(&sign, 1), scalars(&logarithm, 1), scalars(&status, 1));
    const double error = std::abs(x_.select({number})(0) - sign) +
                         std::abs(logarithms_.select({number})(0) - logarithm);
    require(error < limit * fixtures::eps<T> * (n_ * condition_of(a) + std::abs(logarithm)),
            "the determinant is not Eigen's");
  }

  Cell cell_;
  SolveForm form_;
  bool inverts_;
  int n_;
  int k_;
  Matrices<T> a_;
  Matrices<T> given_;  ///< The rivals overwrite `a_`.
  Matrices<T> b_;
  Matrices<T> x_;  ///< Cholesky's factor overwrites `a_`, as it does for every peer.
  Matrices<Real<T>> logarithms_;
  Matrices<Status> status_;
};

const Registration registration("solve",
                                {"solve", "solve-pos", "inv", "inv-pos", "cholesky",
                                 "cholesky_solve", "solve_triangular", "det"},
                                for_type<SolveTrial>);

}  // namespace
}  // namespace covey::bench
