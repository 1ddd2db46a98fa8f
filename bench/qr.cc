// Every form of QR. The rivals only factor, so for the forms that pivot or make Q they do less than
// covey.
#include <algorithm>
#include <cmath>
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
class QrTrial : public Trial {
 public:
  explicit QrTrial(const Cell& cell)
      : cell_(cell),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        k_(std::min(m_, n_)),
        with_q_(cell.operation == "qr-q" || cell.operation == "qr-positive"),
        r_alone_(cell.operation == "qr-r"),
        a_(batch_of<T>(cell), m_, n_, cell.row_major),
        q_(with_q_ ? a_.batch() : 0, m_, k_, cell.row_major),
        r_(with_q_ || r_alone_ ? a_.batch() : 0, k_, n_, cell.row_major),
        tau_(a_.batch(), k_),
        pivots_(cell.operation == "qr-pivoted" ? a_.batch() : 0, n_),
        status_(a_.batch(), 1) {}

  Work work() const override {
    if (r_alone_) return work_of<T>(m_ * n_, k_ * n_, qr_flops(m_, n_));
    return with_q_ ? work_of<T>(m_ * n_, k_ * (m_ + n_), qr_flops(m_, n_) + qr_flops(m_, k_))
                   : work_of<T>(m_ * n_, m_ * n_ + k_, qr_flops(m_, n_));
  }

  void refill(std::uint64_t seed) override { a_.fill(seed); }

  Contender covey() override {
    QrOptions options{.positive_diagonal = cell_.operation == "qr-positive"};
    if (pivots_.batch() > 0) options.pivots = pivots_.view();
    return on_machine(cell_, a_.batch(), [options, this](const auto& on) {
      if (with_q_) {
        qr(on, a_.view(), q_.view(), r_.view(), status_.view(), options);
      } else if (r_alone_) {
        qr_r(on, a_.view(), r_.view(), status_.view(), options);
      } else {
        qr_in_place(on, a_.view(), tau_.view(), status_.view(), options);
      }
    });
  }

  std::vector<Contender> rivals() override { return Rivals<T>::qr(cell_, a_.view(), tau_.view()); }

  void verify(std::uint64_t seed) override {
    require(status_.all_are(Status::ok), "a status is not ok");
    if (r_alone_) {
      const auto gram_of = [](const fixtures::Batch<T>& x) { return product(adjoint(x), x); };
      const auto r = fixtures::upper_triangle(r_.sample(cell_), k_);
      require(fixtures::difference(gram_of(r), gram_of(a_.sample(cell_))) < limit * std::sqrt(m_),
              "R^H R is not A^H A");
      return;
    }
    const auto q = with_q_ ? q_.sample(cell_)
                           : fixtures::product_of_reflectors(a_.sample(cell_), tau_.sample(cell_));
    const auto r = with_q_ ? r_.sample(cell_) : fixtures::upper_triangle(a_.sample(cell_), k_);
    refill(seed);
    auto a = a_.sample(cell_);
    if (pivots_.batch() > 0) {
      a.assign([given = a, order = pivots_.sample(cell_)](auto b, auto i, auto j) {
        return given(b, i, order(b, j));
      });
    }
    require(qr_residual(a.view(), q.view(), r.view()).ratio < limit, "QR is not A");
    require(orthogonality_loss(q.view()).ratio < limit, "Q is not orthogonal");
  }

 private:
  Cell cell_;
  int m_;
  int n_;
  int k_;
  bool with_q_;
  bool r_alone_;
  Matrices<T> a_;
  Matrices<T> q_;
  Matrices<T> r_;
  Matrices<T> tau_;
  Matrices<std::int32_t> pivots_;
  Matrices<Status> status_;
};

const Registration registration("qr", {"qr", "qr-r", "qr-q", "qr-positive", "qr-pivoted"},
                                for_type<QrTrial>);

}  // namespace
}  // namespace covey::bench
