// The eigenproblem of any square matrix.
#include <complex>
#include <cstdint>
#include <vector>

#include "bench/matrices.h"
#include "bench/operations.h"
#include "bench/trial.h"
#include "covey/covey.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

template <class T>
class EigTrial : public Trial {
  using C = std::complex<Real<T>>;

 public:
  explicit EigTrial(const Cell& cell)
      : cell_(cell),
        n_(cell.shape.columns),
        has_vectors_(cell.operation == "eig"),
        a_(batch_of<T>(cell), cell.shape.rows, n_, cell.row_major),
        values_(a_.batch(), n_),
        vectors_(has_vectors_ ? a_.batch() : 0, n_, n_, cell.row_major),
        status_(a_.batch(), 1) {}

  /// Those of the Hessenberg form, and of taking the vectors back through it.
  Work work() const override {
    const double results = n_ + (has_vectors_ ? n_ * n_ : 0);
    return work_of<T>(n_ * n_, results * sizeof(C) / sizeof(T),
                      (has_vectors_ ? 16.0 : 10.0) / 3 * n_ * n_ * n_);
  }

  void refill(std::uint64_t seed) override { a_.fill(seed); }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      has_vectors_ ? eig(on, a_.view(), values_.view(), vectors_.view(), status_.view())
                   : eigvals(on, a_.view(), values_.view(), status_.view());
    });
  }

  std::vector<Contender> rivals() override {
    return EigRivals<T>::of(cell_, column_major(a_.data(), a_.batch(), n_, n_), values_.view(),
                            column_major(vectors_.data(), vectors_.batch(), n_, n_));
  }

  void verify(std::uint64_t /*seed*/) override {
    require(status_.all_are(Status::ok), "a status is not ok");
    const auto a = a_.sample(cell_);
    const auto values = values_.sample(cell_);
    fixtures::Batch<C> eigens(a.count(), n_, 1);
    fixtures::Batch<Status> status(a.count(), 1, 1);
    eigvals(Reference{}, a.view(), eigens.view(), status.view());
    // Rounding may exchange two values of nearly one modulus.
    require(difference(moduli_of(values), moduli_of(eigens)) < limit * n_,
            "the values are not Eigen's");
    if (!has_vectors_) return;
    const auto v = vectors_.sample(cell_);
    const auto scaled = fixtures::Batch<C>(v).assign(
        [&](auto b, auto i, auto j) { return v(b, i, j) * values(b, j); });
    require(have_standard_phase(v) &&
                difference(product(fixtures::Batch<C>(v).assign(a), v), scaled) < limit * n_,
            "those are not eigenvectors");
  }

 private:
  static fixtures::Batch<C> moduli_of(fixtures::Batch<C> values) {
    return values.assign([&](auto... at) { return std::abs(values(at...)); });
  }

  Cell cell_;
  int n_;
  bool has_vectors_;
  Matrices<T> a_;
  Matrices<C> values_;
  Matrices<C> vectors_;
  Matrices<Status> status_;
};

const Registration registration("eig", {"eig", "eigvals"}, for_type<EigTrial>);

}  // namespace
}  // namespace covey::bench
