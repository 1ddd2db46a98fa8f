// cuBLAS and cuSOLVER.
#include "bench/rivals.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "bench/gpu/device.h"
#include "fixtures/vendor.h"
#include "fixtures/vendor_eig.h"
#include "fixtures/vendor_eigh.h"
#include "fixtures/vendor_solve.h"
#include "fixtures/vendor_svd.h"

namespace covey::bench {
namespace {

template <class T>
auto each_of(View<T> view) {
  return std::make_shared<vendor::Each<T>>(view);
}

}  // namespace

template <class T>
auto Rivals<T>::qr(const Cell& /*cell*/, View<T> a, View<T> tau) -> Contenders {
  return {{a.batch, [a, as = each_of(a), taus = each_of(tau)] {
             vendor::geqrf_batched(a, as->matrices, taus->matrices);
           }}};
}

template <class T>
auto Rivals<T>::lstsq(const Cell& /*cell*/, View<T> a, View<T> b) -> Contenders {
  const auto infos = std::make_shared<DeviceBuffer<int>>(a.batch);
  return {{a.batch, [=, as = each_of(a), bs = each_of(b)] {
             vendor::gels_batched(a, as->matrices, b, bs->matrices, *infos);
           }}};
}

template <class T>
auto Rivals<T>::gram_solve(const Cell& /*cell*/, View<T> a, View<T> tau, View<T> b) -> Contenders {
  const auto run = [a, as = each_of(a), taus = each_of(tau), bs = each_of(b)] {
    vendor::geqrf_batched(a, as->matrices, taus->matrices);
    for (const cublasOperation_t form : {vendor::adjoint<T>, CUBLAS_OP_N})
      vendor::trsm_batched(CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, form, *as, *bs);
  };
  return {{a.batch, run}};
}

template <class T>
auto Rivals<T>::product(const Cell& /*cell*/, View<T> a, View<T> b, View<T> x) -> Contenders {
  const auto run = [=] {
    const auto gemm = vendor::pick<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm);
    T one = 1;
    T zero = 0;
    vendor::check(gemm(vendor::blas(), CUBLAS_OP_N, CUBLAS_OP_N, x.rows, b.batch * b.columns,
                       b.rows, vendor::cast(&one), vendor::cast(a.data), x.rows,
                       vendor::cast(b.data), b.rows, vendor::cast(&zero), vendor::cast(x.data),
                       x.rows));
  };
  return {{b.batch, run}};
}

/// There is no batched call, so this is a loop.
template <class T>
auto Rivals<T>::apply_q(const Cell& /*cell*/, View<T> factors, View<T> tau, View<T> c)
    -> Contenders {
  const std::int64_t batch = std::min<std::int64_t>(c.batch, 16);
  return {{batch, vendor::unmqr_loop(factors, tau, c.slice(0, batch), CUBLAS_OP_N)}};
}

template <class T>
auto Rivals<T>::power(const Cell& cell, View<T> a, View<T> x, View<T> y, int steps) -> Contenders {
  const auto run = [=, form = cell.row_major ? CUBLAS_OP_T : CUBLAS_OP_N] {
    const auto gemv = vendor::pick<T>(cublasSgemvStridedBatched, cublasDgemvStridedBatched,
                                      cublasCgemvStridedBatched, cublasZgemvStridedBatched);
    const auto n = static_cast<int>(a.rows);
    const auto lanes = static_cast<int>(std::bit_floor(std::min<unsigned>(n, 32)));
    T one = 1;
    T zero = 0;
    for (int step = 0; step < steps; ++step) {
      vendor::check(gemv(vendor::blas(), form, n, n, vendor::cast(&one), vendor::cast(a.data), n,
                         n * n, vendor::cast(x.data), 1, n, vendor::cast(&zero),
                         vendor::cast(y.data), 1, n, a.batch));
      normalise(reinterpret_cast<const Real<T>*>(y.data), reinterpret_cast<Real<T>*>(x.data),
                detail::is_complex<T> ? 2 * n : n, lanes, a.batch);
    }
  };
  return {{a.batch, run}};
}

/// XsyevBatched asks for gigabytes of workspace at this batch, and refuses much more.
template <class T>
auto Rivals<T>::eigh(const Cell& /*cell*/, View<T> a, View<Real<T>> values, bool with_vectors)
    -> Contenders {
  const auto batch = static_cast<int>(std::min<std::int64_t>(a.batch, 16384));
  const vendor::EighBatch<T> call{a.data, values.data, static_cast<int>(a.rows), batch,
                                  with_vectors};
  return {{batch, vendor::jacobi_solver(call)}, {batch, vendor::tridiagonal_solver(call)}};
}

/// There is no batched call, so this takes the steps of LAPACK's hegv around each eigensolver.
template <class T>
auto Rivals<T>::generalized_eigh(const Cell& cell, View<T> a, View<T> b, View<Real<T>> values)
    -> Contenders {
  Contenders all = eigh(cell, a, values, true);
  a.batch = b.batch = all[0].matrices;
  const auto of_b = std::make_shared<vendor::Factored<T>>(b);
  for (Contender& rival : all) {
    rival.run = [of_b, as = each_of(a), solve = rival.run] {
      of_b->potrf();
      of_b->trsm(CUBLAS_OP_N, *as);
      of_b->trsm(vendor::adjoint<T>, *as, CUBLAS_SIDE_RIGHT);
      solve();
      of_b->trsm(vendor::adjoint<T>, *as);
    };
  }
  return all;
}

/// They are spared the product of U's diagonal, and the identity that a definite inverse starts
/// from.
template <class T>
std::vector<Contender> SolveRivals<T>::of(const Cell& /*cell*/, detail::SolveForm form, View<T> a,
                                          View<T> b, View<T> x) {
  using enum detail::SolveForm;
  const bool inverts = b.columns == 0;
  const auto factors = std::make_shared<vendor::Factored<T>>(a);
  const auto sides = each_of(inverts ? x : b);
  const auto run = [=] {
    if (form == general || form == determinant) factors->getrf();
    if (form == cholesky || form == positive_definite) factors->potrf();
    if (form == general) inverts ? factors->getri(*sides) : factors->getrs(*sides);
    if (form == positive_definite || form == factored) factors->potrs(*sides);
    if (form == triangle) factors->trsm(CUBLAS_OP_N, *sides);
  };
  std::vector<Contender> all{{a.batch, run}};
  if (form == general && inverts && a.rows <= 32)
    all.push_back({a.batch, [=] { factors->matinv(*sides); }});
  return all;
}

/// They are spared the products that make a pseudo-inverse or polar factors from an SVD. Both are
/// so slow that a part of the batch will do.
template <class T>
std::vector<Contender> SvdRivals<T>::of(const Cell& /*cell*/, detail::SvdForm form, View<T> a,
                                        View<T> u, View<Real<T>> values, View<T> v) {
  const bool is_small = a.rows <= 32;
  const auto batch = static_cast<int>(std::min<std::int64_t>(a.batch, is_small ? 16384 : 1024));
  const vendor::SvdBatch<T> call{a.data,
                                 values.data,
                                 static_cast<int>(a.rows),
                                 static_cast<int>(a.columns),
                                 batch,
                                 form != detail::SvdForm::values};
  return {
      {batch, is_small ? vendor::jacobi_svd(call) : vendor::approximate_svd(call, u.data, v.data)}};
}

/// cuSOLVER has no batched form, and a few matrices take it milliseconds.
template <class T>
std::vector<Contender> EigRivals<T>::of(const Cell& /*cell*/, View<T> a, View<Result> values,
                                        View<Result> vectors) {
  const std::int64_t batch = std::min<std::int64_t>(a.batch, 4);
  return {{batch, vendor::geev_loop(a.slice(0, batch), values, vectors.batch > 0)}};
}

template struct Rivals<float>;
template struct Rivals<double>;
template struct Rivals<std::complex<float>>;
template struct Rivals<std::complex<double>>;
template struct SolveRivals<float>;
template struct SolveRivals<double>;
template struct SolveRivals<std::complex<float>>;
template struct SolveRivals<std::complex<double>>;
template struct EigRivals<float>;
template struct EigRivals<double>;
template struct EigRivals<std::complex<float>>;
template struct EigRivals<std::complex<double>>;
template struct SvdRivals<float>;
template struct SvdRivals<double>;
template struct SvdRivals<std::complex<float>>;
template struct SvdRivals<std::complex<double>>;

}  // namespace covey::bench
