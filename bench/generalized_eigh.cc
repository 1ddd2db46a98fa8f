// The generalized eigenproblem, with every pair.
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
class GeneralizedTrial : public Trial {
 public:
  explicit GeneralizedTrial(const Cell& cell)
      : cell_(cell),
        n_(cell.shape.rows),
        a_(batch_of<T>(cell), n_, n_, cell.row_major),
        b_(a_.batch(), n_, n_, cell.row_major),
        given_a_(a_.batch(), n_, n_),
        given_b_(a_.batch(), n_, n_),
        values_(a_.batch(), n_),
        vectors_(a_.batch(), n_, n_, cell.row_major),
        status_(a_.batch(), 1) {
    auto some =
        hermitian_part(fixtures::noise<T>(std::min<std::int64_t>(a_.batch(), 1024), n_, n_));
    given_a_.repeat(some);
    some = hermitian_part(product(some, some));
    given_b_.repeat(
        some.assign([&](auto k, auto i, auto j) { return some(k, i, j) + T(i == j ? n_ : 0); }));
  }

  /// Those of the standard problem, of B's Cholesky factor, and of three solves with that.
  Work work() const override { return work_of<T>(2 * n_ * n_, n_ * n_, n_ * n_ * n_ * 17.0 / 3); }

  /// The rivals need whole Hermitian matrices, and overwrite them.
  void refill(std::uint64_t /*seed*/) override {
    machine::copy(a_.data(), given_a_.data(), a_.bytes());
    machine::copy(b_.data(), given_b_.data(), b_.bytes());
  }

  Contender covey() override {
    return on_machine(cell_, a_.batch(), [this](const auto& on) {
      eigh(on, a_.view(), values_.view(), vectors_.view(), status_.view(), {.b = b_.view()});
    });
  }

  std::vector<Contender> rivals() override {
    return Rivals<T>::generalized_eigh(cell_, a_.view(), b_.view(), values_.view());
  }

  void verify(std::uint64_t /*seed*/) override {
    require(status_.all_are(Status::ok), "a status is not ok");
    const auto v = vectors_.sample(cell_);
    auto bv = product(b_.sample(cell_), v);
    require(fixtures::difference(product(adjoint(v), bv),
                                 fixtures::identity<T>(v.count(), n_, n_)) < limit * n_,
            "V is not orthonormal through B");
    bv.assign(
        [&, w = values_.sample(cell_)](auto k, auto i, auto j) { return bv(k, i, j) * w(k, j); });
    require(fixtures::difference(bv, product(a_.sample(cell_), v)) < limit * n_, "AV is not BVW");
  }

 private:
  Cell cell_;
  int n_;
  Matrices<T> a_;
  Matrices<T> b_;
  Matrices<T> given_a_;
  Matrices<T> given_b_;
  Matrices<Real<T>> values_;
  Matrices<T> vectors_;
  Matrices<Status> status_;
};

const Registration registration("eigh", {"eigh-b"}, for_type<GeneralizedTrial>);

}  // namespace
}  // namespace covey::bench
