// The 2 x 2 blocks on the diagonal of a Hessenberg matrix, and their eigenvalues.
//
// LAPACK's lanv2 also rotates a block with complex eigenvalues to a standard form. Here it stays
// as it is, since the back substitution has no need of that form.
#pragma once

#include "kernels/eig/arithmetic.h"
#include "kernels/eig/short_reflector.h"

namespace covey::kernels {

/// [a b; c d].
template <class T>
struct TwoByTwo {
  T a;
  T b;
  T c;
  T d;

  /// The one whose first row and column are number k.
  template <class Matrix>
  COVEY_DEVICE static TwoByTwo of(const Matrix& h, int k) {
    return {h.get(k, k), h.get(k, k + 1), h.get(k + 1, k), h.get(k + 1, k + 1)};
  }
};

/// With p = (a - d) / 2, the eigenvalues are d + p +- s, where s^2 = p^2 + bc.
template <class T, class Mask>
struct BlockRoots {
  using R = Real<T>;

  COVEY_DEVICE explicit BlockRoots(const TwoByTwo<T>& block) : is_pair(false) {
    const T p = unsigned_zeros((block.a - block.d) * R(0.5));
    const T bc = block.b * block.c;
    const T s2 = add_product(bc, p, p);
    if constexpr (is_complex<T>) {
      const T s = complex_root(s2);
      z = select(real(conj(p) * s) < 0, p - s, p + s);
    } else {
      const R s = root_or_zero(abs(s2)).value;
      is_pair = s2 < 0 && s > 0;
      upper = {block.d + p, s};
      z = p + copysign(s, p);
    }
    const Mask is_double = abs1(z) < negligible<R>;
    const T correction = select(is_double, T{}, bc * reciprocal(select(is_double, T{1}, z)));
    near_a = block.a + correction;
    near_d = block.d - correction;
  }

  /// Whether a real block has complex eigenvalues. If so, `upper` is the one above the real axis,
  /// and the members after it have no meaning.
  Mask is_pair;
  Complex<R> upper{};
  /// p +- s, whichever suffers no cancellation. (z, c) is the eigenvector for `near_a`.
  T z;
  T near_a;
  T near_d;
};

/// Finds the `values` of a matrix whose diagonal blocks are 1 x 1 or 2 x 2. For the eigenvectors it
/// also makes each block triangular, unless that would take a real one into the complex numbers.
/// The caller has a barrier before, and needs one after.
template <class Worker>
COVEY_DEVICE void solve_blocks(Worker& w, typename Worker::Mask has_converged) {
  using T = typename Worker::Scalar;
  using C = Complex<Real<T>>;
  using Mask = typename Worker::Mask;
  w.for_columns(0, w.n(), [&](int k) { w.values.set(k, C(w.h.get(k, k))); });
  w.in_order(0, w.n() - 1, [&](int k) {
    const Mask is_block = has_converged && !is_zero(w.h.get(k + 1, k));
    if (!w.any_in_lockstep(is_block)) return;
    const auto block = TwoByTwo<T>::of(w.h, k);
    const BlockRoots<T, Mask> roots(block);
    w.sync();  // The block has been read, and the diagonal copied, before either is overwritten.
    w.once([&] {
      const C first = select(roots.is_pair, roots.upper, C(roots.near_a));
      const C second = select(roots.is_pair, conj(roots.upper), C(roots.near_d));
      w.values.set(k, select(is_block, first, w.values.get(k)));
      w.values.set(k + 1, select(is_block, second, w.values.get(k + 1)));
    });
    if (!w.has_vectors()) return;
    const T eigenvector[]{roots.z, block.c};
    transform<2>(w, k, eigenvector, is_block && !roots.is_pair, {0, w.n() - 1});
    w.sync();  // The rows are reflected before the next block is read.
  });
}

}  // namespace covey::kernels
