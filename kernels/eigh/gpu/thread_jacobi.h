// The eigenpairs of a tiny Hermitian matrix in one thread's registers, by Jacobi's two-sided
// method.
//
// An entry is rotated away until it is negligible beside its own two on the diagonal. A graded
// matrix thus keeps its least eigenvalues' digits with no path of its own. No entry is ever squared
// at its own scale, so the entries may span the type's whole range.
#pragma once

#include "kernels/eigh/grading.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"

namespace covey::kernels {

/// Up to this order, one kernel finds eigenvalues with their vectors or without. Beyond, the
/// vectors' registers would slow a call that has no use for them.
inline constexpr int most_sharing_a_kernel = 4;

/// Calls `visit(i, j)` for the entries on and below the diagonal.
template <int N, class Visit>
COVEY_DEVICE void for_each_lower(Visit visit) {
  unrolled<N>(0, [&](int j) { unrolled<N>(j, [&](int i) { visit(i, j); }); });
}

/// Only the lower triangle is ever touched, and so takes registers.
template <class T, int N>
struct HeldHermitian {
  T lower[N][N];

  COVEY_DEVICE T get(int i, int j) const {
    if (i == j) return real(lower[i][i]);
    return i > j ? lower[i][j] : conj(lower[j][i]);
  }
  COVEY_DEVICE void set(int i, int j, T x) { lower[max(i, j)][min(i, j)] = i >= j ? x : conj(x); }
  COVEY_DEVICE Real<T> diagonal(int i) const { return real(lower[i][i]); }

  COVEY_DEVICE Magnitude peak() const {
    Magnitude largest = 0;
    for_each_lower<N>([&](int i, int j) { largest = max(largest, magnitude(get(i, j))); });
    return largest;
  }
};

template <class T, int N>
class ThreadJacobi {
  using R = Real<T>;

 public:
  /// A matrix is scaled to 2^exponent. That leaves room for the eigenvalues of one of order 8.
  static constexpr int exponent = Format<R>::bias - 5;

  /// Leaves the eigenvalues on the diagonal, in no order, and returns whether they have converged.
  /// If `with_vectors`, the rotations are also applied to the `vectors`.
  COVEY_DEVICE static bool diagonalise(HeldHermitian<T, N>& a, T (&vectors)[N][N],
                                       bool with_vectors) {
    COVEY_UNROLL_BY(1)
    for (int done = 0; done < most_jacobi_sweeps; ++done) {
      bool is_diagonal = true;
      for_each_pair([&](int p, int q) { is_diagonal &= is_negligible(a, p, q); });
      if (is_diagonal) return true;

      sweep(a, vectors, with_vectors);
    }
    return false;
  }

 private:
  struct Rotation {
    R cosine;
    T sine;

    COVEY_DEVICE void apply(T& x, T& y) const {
      const T old_x = x;
      x = add_product(x * cosine, -sine, y);
      y = add_product(y * cosine, conj(sine), old_x);
    }
  };

  /// Where registers allow, the rotations wait for the sweep's end, so that no branch parts them.
  COVEY_DEVICE static void sweep(HeldHermitian<T, N>& a, T (&vectors)[N][N], bool with_vectors) {
    constexpr bool wait = N <= most_sharing_a_kernel;
    Rotation rotations[N][N];
    const auto rotate_vectors = [&](int p, int q) {
      unrolled<N>(0, [&](int i) { rotations[q][p].apply(vectors[p][i], vectors[q][i]); });
    };
    for_each_pair([&](int p, int q) {
      rotations[q][p] = annul(a, p, q);
      if (!wait && with_vectors) rotate_vectors(p, q);
    });
    if (wait && with_vectors) for_each_pair(rotate_vectors);
  }

  /// Calls `visit(p, q)`, with p < q, in the order of a round-robin tournament. The pairs of a
  /// round share no row, so their roots and quotients can overlap.
  template <class Visit>
  COVEY_DEVICE static void for_each_pair(Visit visit) {
    constexpr int last = (N - 1) | 1;
    unrolled<last>(0, [&](int round) {
      if (last < N) visit(round, min(last, N - 1));
      unrolled<(last + 1) / 2>(1, [&](int offset) {
        const int first = (round + offset) % last;
        const int second = (round + last - offset) % last;
        visit(min(first, second), max(first, second));
      });
    });
  }

  /// Whether |a_qp| <= eps sqrt|a_pp a_qq| / 2, or so: magnitudes are all but logarithms.
  COVEY_DEVICE static bool is_negligible(const HeldHermitian<T, N>& a, int p, int q) {
    constexpr int margin = Format<R>::digits << Format<R>::exponent_shift;
    const auto beside = static_cast<int>((magnitude(a.diagonal(p)) + magnitude(a.diagonal(q))) / 2);
    return static_cast<int>(magnitude(a.lower[q][p])) <= max(beside - margin, 0);
  }

  /// Takes the lesser of the two angles that annul a_qp, in a form that does not cancel.
  COVEY_DEVICE static Rotation annul(HeldHermitian<T, N>& a, int p, int q) {
    const T coupling = is_negligible(a, p, q) ? T{0} : a.lower[q][p];
    const R gap = (a.diagonal(q) - a.diagonal(p)) * R{0.5};
    const R unit = Scaling<R>(max(magnitude(gap), magnitude(coupling))).factor();
    const R spread = gap * unit;
    const T near_one = coupling * unit;
    const R radius = root(add_abs2(spread * spread + Format<R>::least_square, near_one)).value;
    const T tangent = near_one * reciprocal(spread + copysign(radius, spread));
    const R cosine = root(add_abs2(R{1}, tangent)).inverse;
    const Rotation rotation{cosine, tangent * cosine};

    const R move = real(conj(tangent) * coupling);
    a.lower[p][p] = a.diagonal(p) - move;
    a.lower[q][q] = a.diagonal(q) + move;
    a.lower[q][p] = 0;
    unrolled<N>(0, [&](int i) {
      if (i == p || i == q) return;
      T x = a.get(i, p);
      T y = a.get(i, q);
      rotation.apply(x, y);
      a.set(i, p, x);
      a.set(i, q, y);
    });
    return rotation;
  }
};

}  // namespace covey::kernels
