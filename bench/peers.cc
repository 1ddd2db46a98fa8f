// The peers' data, and a check that each was called as it expects.
#include "bench/peers.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "bench/condition.h"
#include "bench/matrices.h"
#include "bench/trial.h"
#include "fixtures/matrices.h"

namespace covey::bench {
namespace {

/// In bytes. A GPU's last block solves whatever matrices follow the batch.
constexpr std::size_t most_of_a_block = 256 << 10;

template <class T>
class PeerData {
 public:
  explicit PeerData(const Cell& cell)
      : operation_(cell.operation),
        m_(cell.shape.rows),
        n_(cell.shape.columns),
        batch_(batch_of<T>(cell)),
        given_(batch_ + most_of_a_block / (sizeof(T) * m_ * n_), m_, n_),
        a_(given_.batch(), m_, n_),
        b_(a_.batch(), m_),
        tau_(a_.batch(), n_),
        values_(a_.batch(), n_),
        u_(operation_ == "svd" ? a_.batch() : 0, m_, n_),
        vh_(u_.batch(), n_, n_) {
    given_.fill(1);
    const bool is_definite = operation_ == "cholesky" || operation_ == "solve-pos";
    if (is_definite || operation_.starts_with("eig")) given_.fill_with_hermitian(is_definite);
  }

  PeerArrays<T> arrays() const {
    return {
        a_.view().slice(0, batch_), b_.view(), tau_.view(), values_.view(), u_.view(), vh_.view()};
  }

  void refill() const {
    machine::copy(a_.data(), given_.data(), a_.bytes());
    b_.fill(2);
  }

  /// Half of the digits will do, since the peer's accuracy is not on trial.
  void verify(const Contender& peer) const {
    refill();
    values_.fill(3);
    const auto b = b_.select({0});
    peer.run();
    require(error_in_eps(b) * std::sqrt(fixtures::eps<T>) < 1, "the peer's, for its first matrix");
  }

 private:
  double error_in_eps(const fixtures::Batch<T>& b) const {
    const auto a = given_.select({0});
    const auto found = a_.select({0});
    if (operation_ == "qr") {
      const auto q = product_of_reflectors(found, tau_.select({0}));
      return difference(product(q, upper_triangle(found, n_)), a);
    }
    if (operation_ == "cholesky") {
      const auto r = upper_triangle(adjoint(found), n_);
      return difference(product(adjoint(r), r), a);
    }
    const auto values = values_.select({0});
    const auto times_values = [&](auto x) {
      return x.assign([&](auto k, auto i, auto j) { return x(k, i, j) * values(k, j); });
    };
    if (operation_ == "eigh") return difference(product(times_values(found), adjoint(found)), a);
    if (operation_ == "svd")
      return difference(product(times_values(u_.select({0})), vh_.select({0})), a);
    if (operation_ == "eigvalsh" || operation_ == "svdvals")
      return std::abs(norm_of(values) / norm_of(a) - 1) / fixtures::eps<T>;
    const auto x = fixtures::Batch<T>(1, n_, 1).assign(b_.select({0}));
    auto residual = product(a, x);
    residual.assign([&](auto... at) { return residual(at...) - b(at...); });
    return norm_of(product(adjoint(a), residual)) /
           (norm_of(a) * (norm_of(a) * norm_of(x) + norm_of(b)) * fixtures::eps<T>);
  }

  std::string operation_;
  int m_;
  int n_;
  std::int64_t batch_;
  Matrices<T> given_;
  Matrices<T> a_;
  Matrices<T> b_;
  Matrices<T> tau_;
  Matrices<Real<T>> values_;
  Matrices<T> u_;
  Matrices<T> vh_;
};

template <class T>
Peers typed_peers(const Cell& cell, const std::filesystem::path& folder) {
  const auto data = std::make_shared<PeerData<T>>(cell);
  const auto contenders = data->arrays().contenders(cell, folder);
  for (const Contender& peer : contenders) data->verify(peer);
  return contenders.empty() ? Peers{} : Peers{contenders, [data] { data->refill(); }};
}

}  // namespace

Peers peers_of(const Cell& cell, const std::filesystem::path& folder) {
  const bool is_plain = cell.posing == Posing{} && !cell.row_major && cell.threads == 1;
  if (folder.empty() || !is_plain || cell.shape.rows < cell.shape.columns) return {};
  return with_type(cell, [&]<class T>() { return typed_peers<T>(cell, folder); });
}

}  // namespace covey::bench
