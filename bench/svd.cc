// The SVD, the pseudo-inverse and the polar decomposition.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

using detail::SvdForm;

SvdForm form_named(std::string_view operation) {
  if (operation == "svdvals") return SvdForm::values;
  if (operation == "pinv") return SvdForm::pseudo_inverse;
  return operation == "polar" ? SvdForm::polar : SvdForm::factors;
}

template <class T>
class SvdTrial : public Trial {
 public:
  explicit SvdTrial(const Cell& cell)
      : cell_(cell),
        form_(form_named(cell.operation)),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        k_(std::min(m_, n_)),
        a_(batch_of<T>(cell), m_, n_, cell.row_major),
        left_(a_.batch(), inverts() ? n_ : m_, inverts() ? m_ : k_, cell.row_major),
        right_(a_.batch(), k_, n_, cell.row_major),
        values_(a_.batch(), k_),
        status_(a_.batch(), 1) {}

  /// Those of the bidiagonal form, and of taking both sets of vectors back.
  Work work() const override {
    const bool with_vectors = form_ != SvdForm::values;
    const double reduction = 2 * qr_flops(m_, n_);
    const double written = with_vectors ? m_ * n_ + (inverts() ? 0 : k_ * k_) : 0;
    return work_of<T>(m_ * n_, written, with_vectors ? 2.5 * reduction : reduction);
  }

  void refill(std::uint64_t seed) override { a_.fill(seed); }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      const View<const T> a = a_.view();
      if (form_ == SvdForm::values) svdvals(on, a, values_.view(), status_.view());
      if (form_ == SvdForm::factors)
        svd(on, a, left_.view(), values_.view(), right_.view(), status_.view());
      if (form_ == SvdForm::polar) polar(on, a, left_.view(), right_.view(), status_.view());
      if (inverts()) pinv(on, a, left_.view(), status_.view());
    });
  }

  /// They take a wide matrix's transpose.
  std::vector<Contender> rivals() override {
    const int longer = std::max(m_, n_);
    const bool swaps = m_ < n_ && !inverts();
    return SvdRivals<T>::of(cell_, form_, column_major(a_.data(), a_.batch(), longer, k_),
                            column_major((swaps ? right_ : left_).data(), a_.batch(), longer, k_),
                            values_.view(),
                            column_major((swaps ? left_ : right_).data(), a_.batch(), k_, k_));
  }

  void verify(std::uint64_t /*seed*/) override {
    require(status_.all_are(Status::ok), "a status is not ok");
    const auto a = a_.sample(cell_);
    const double bound = limit * std::max(m_, n_);
    if (form_ == SvdForm::values) return verify_values(a, bound);
    auto left = left_.sample(cell_);
    if (inverts()) {
      const double size = largest_entry(left) * largest_entry(a) * k_;
      return require(difference(product(a, product(left, a)), a) < bound * size,
                     "that is not the pseudo-inverse");
    }
    require(
        difference(product(adjoint(left), left), fixtures::identity<T>(a.count(), k_, k_)) < bound,
        "U is not orthonormal");
    if (form_ == SvdForm::factors) {
      verify_values(a, bound);
      const auto values = values_.sample(cell_);
      left.assign([&](auto b, auto i, auto j) { return left(b, i, j) * values(b, j); });
    }
    require(difference(product(left, right_.sample(cell_)), a) < bound, "the product is not A");
  }

 private:
  bool inverts() const { return form_ == SvdForm::pseudo_inverse; }

  static double largest_entry(const fixtures::Batch<T>& a) {
    double largest = 0;
    a.for_each([&](auto... at) { largest = std::max<double>(largest, std::abs(a(at...))); });
    return largest;
  }

  void verify_values(const fixtures::Batch<T>& a, double bound) const {
    fixtures::Batch<Real<T>> eigens(a.count(), k_, 1);
    fixtures::Batch<Status> status(a.count(), 1, 1);
    svdvals(Reference{}, a.view(), eigens.view(), status.view());
    require(difference(values_.sample(cell_), eigens) < bound, "the values are not Eigen's");
  }

  Cell cell_;
  SvdForm form_;
  int m_;
  int n_;
  int k_;
  Matrices<T> a_;
  Matrices<T> left_;   ///< U, or the pseudo-inverse.
  Matrices<T> right_;  ///< Vh, or H.
  Matrices<Real<T>> values_;
  Matrices<Status> status_;
};

const Registration registration("svd", {"svd", "svdvals", "pinv", "polar"}, for_type<SvdTrial>);

}  // namespace
}  // namespace covey::bench
