// A pipeline's frame, made through the public GPU executor alone.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/target.h"

namespace covey::testing {

/// Every operation, on `count` matrices of order `n`.
class Frame {
 public:
  static constexpr int calls = 26;

  Frame(int count, int n)
      : host_(sound_matrices(count, n)),
        a_(host_.storage()),
        identities_(identity<float>(count, n, n).storage()),
        outputs_(std::vector<float>(static_cast<std::size_t>(count) * (14 * n * n + 18 * n + 7))),
        ranks_(count),
        status_(count),
        scratch_(workspace_bytes(Cuda{.kernel = target().kernel}, *this)) {}

  Cuda executor(CUstream_st* stream = nullptr) const {
    return {.stream = stream, .workspace = scratch_, .kernel = target().kernel};
  }

  template <class Executor>
  void operator()(const Executor& on) const {
    const View<float> a = host_.view_of(a_.data());
    const auto status = scalars(status_.data(), a.batch);
    float* unused = outputs_.data();
    const auto output = [&](std::int64_t rows, std::int64_t columns) {
      return row_major(std::exchange(unused, unused + a.batch * rows * columns), a.batch, rows,
                       columns);
    };
    const std::int64_t n = a.rows;
    // These come first, where they are aligned.
    const auto complex_output = [&](std::int64_t columns) {
      return row_major(reinterpret_cast<std::complex<float>*>(output(2 * n, columns).data), a.batch,
                       n, columns);
    };
    const auto eigenvalues = complex_output(1);
    const auto eigenvectors = complex_output(n);
    const auto values_alone = complex_output(1);
    const auto r = output(n, n);
    const auto v = output(n, 1);
    qr_r(on, a, r, status);
    qr_update(on, a, r, status);
    power_iteration(on, a, output(1, 1), v, status);
    eigh(on, a, output(n, 1), output(n, n), status);
    eig(on, a, eigenvalues, eigenvectors, status);
    eigvals(on, a, values_alone, status);
    lstsq(on, a, v, output(n, 1), output(1, 1), status, {.ridge = 1});
    lstsq(on, a, v, output(n, 1), output(1, 1), status);
    gram_solve(on, a, v, output(n, 1), status, {.ridge = 1});
    eigvalsh(on, a, output(n, 1), status, {.b = host_.view_of(identities_.data())});
    const auto factors = output(n, n);
    const auto tau = output(n, 1);
    qr(on, a, factors, output(n, n), status);
    qr_in_place(on, factors, tau, status);
    apply_q(on, factors, tau, v, output(n, 1), status);
    form_q(on, factors, tau, output(n, n), status);
    const auto identities = host_.view_of(identities_.data());
    const auto l = output(n, n);
    solve(on, a, v, output(n, 1), status);
    inv(on, a, output(n, n), status);
    cholesky(on, identities, l, status, {.loading = 1});
    cholesky_solve(on, l, v, output(n, 1), status);
    solve_triangular(on, r, v, output(n, 1), status);
    det(on, identities, output(1, 1), status);
    const auto signs = output(1, 1);
    slogdet(on, a, signs, output(1, 1), status);
    const auto u = output(n, n);
    const auto s = output(n, 1);
    svd(on, a, u, s, output(n, n), status);
    svdvals(on, a, output(n, 1), status);
    pinv(on, a, output(n, n), status);
    const auto unitary = output(n, n);
    polar(on, a, unitary, output(n, n), status);
    const auto least_norm = output(n, 1);
    lstsq(on, a, v, least_norm, output(1, 1), scalars(ranks_.data(), a.batch), status);
  }

  void fill_workspace(std::byte value) { scratch_.upload(std::vector(scratch_.size(), value)); }

  /// Returns the outputs, and zeroes them.
  std::vector<float> take(CUstream_st* stream = nullptr) {
    std::vector<float> results = outputs_.download(stream);
    outputs_.upload(std::vector<float>(results.size()), stream);
    return results;
  }

 private:
  /// They have a dominant eigenvalue and are far from singular, so no result is NaN.
  static Batch<float> sound_matrices(int count, int n) {
    const Batch<float> a = with_clear_gap<float>(count, n);
    return Batch<float>(a).assign(
        [&](auto b, auto i, auto j) { return a(b, i, j) + (i == j ? 0.5F : 0); });
  }

  Batch<float> host_;
  DeviceBuffer<float> a_;
  DeviceBuffer<float> identities_;
  DeviceBuffer<float> outputs_;
  DeviceBuffer<std::int32_t> ranks_;
  DeviceBuffer<Status> status_;
  DeviceBuffer<std::byte> scratch_;
};

}  // namespace covey::testing
