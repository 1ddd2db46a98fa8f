// Eigenpairs. No rival can select some of them.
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
class EighTrial : public Trial {
  using R = Real<T>;

 public:
  explicit EighTrial(const Cell& cell)
      : cell_(cell),
        n_(cell.shape.rows),
        values_count_(cell.operation.starts_with("eigh-largest")
                          ? std::min(n_, cell.operation.back() - '0')
                          : n_),
        vector_count_(cell.operation == "eigvalsh" ? 0 : values_count_),
        a_(batch_of<T>(cell), n_, n_, cell.row_major),
        values_(a_.batch(), n_),
        vectors_(a_.batch(), n_, vector_count_, cell.row_major),
        status_(a_.batch(), 1) {}

  /// The reduction to tridiagonal form, and the way back for each vector.
  Work work() const override {
    return work_of<T>(n_ * n_, n_ * vector_count_, n_ * n_ * (4.0 * n_ / 3 + 2 * vector_count_));
  }

  /// Every solver reads the lower triangle alone, so noise will do.
  void refill(std::uint64_t seed) override { a_.fill(seed); }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      View<R> values = values_.view();
      values.rows = values_count_;
      if (vector_count_ == 0) {
        eigvalsh(on, a_.view(), values, status_.view());
      } else {
        eigh(on, a_.view(), values, vectors_.view(), status_.view(),
             {.select = largest(vector_count_)});
      }
    });
  }

  std::vector<Contender> rivals() override {
    return Rivals<T>::eigh(cell_, a_.view(), values_.view(), vector_count_ > 0);
  }

  void verify(std::uint64_t /*seed*/) override {
    const auto a = a_.sample(cell_);
    const auto found =
        fixtures::Batch<R>(a.count(), values_count_, 1).assign(values_.sample(cell_));
    fixtures::Batch<R> expected(a.count(), values_count_, 1);
    fixtures::Batch<Status> status(a.count(), 1, 1);
    eigvalsh(Reference{}, a.view(), expected.view(), status.view(),
             {.select = largest(values_count_)});
    require(status_.all_are(Status::ok), "a status is not ok");
    require(fixtures::difference(found, expected) < limit * n_, "an eigenvalue is not Eigen's");
    if (vector_count_ == 0) return;
    const auto v = vectors_.sample(cell_);
    require(eigh_residual(a.view(), found.view(), v.view()).ratio < limit, "AV is not VW");
    require(orthogonality_loss(v.view()).ratio < limit, "V is not orthogonal");
  }

 private:
  Cell cell_;
  int n_;
  int values_count_;
  int vector_count_;
  Matrices<T> a_;
  Matrices<R> values_;
  Matrices<T> vectors_;
  Matrices<Status> status_;
};

const Registration registration("eigh", {"eigh", "eigvalsh", "eigh-largest1", "eigh-largest2"},
                                for_type<EighTrial>);

}  // namespace
}  // namespace covey::bench
