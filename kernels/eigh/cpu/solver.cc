// The Hermitian eigenproblem: reflectors to a real tridiagonal matrix, QL or divide and conquer on
// that, and the same reflectors back for the selected vectors. Graded matrices go their own way.
#include <type_traits>

#include "kernels/eigh/cpu/divide_and_conquer.h"
#include "kernels/eigh/cpu/graded.h"
#include "kernels/eigh/cpu/pencil.h"
#include "kernels/eigh/cpu/ql.h"
#include "kernels/math/phase.h"
#include "kernels/primitives/cpu/phase.h"
#include "kernels/primitives/cpu/ranking.h"
#include "kernels/primitives/cpu/reflector.h"
#include "kernels/runtime/cpu/solver.h"
#include "lib/operations/eigh.h"

namespace covey::kernels::cpu {

template <class T>
inline constexpr bool waits_on_roots<detail::EighProblem<T>> = true;

template <class T, class S, int Span>
class Solver<detail::EighProblem<T>, S, Span> {
  using V = Real<S>;
  using Mask = typename V::Mask;
  using Reduced = typename Pencil<S, Span>::Reduced;

 public:
  /// The vectors always count, so that values alone take the same way and get the same bits. The
  /// graded solver's memory does not, since few matrices touch it.
  static PackingCosts costs(const detail::EighProblem<T>& problem) {
    const std::size_t side = problem.a.rows + 4;
    const std::size_t each = sizeof(V) + sizeof(S) * (problem.is_generalized() ? 2 : 1);
    const std::size_t most = sizeof(S) / sizeof(typename V::Entry) * zen::eigh_max_bytes_per_real;
    return {.rows = problem.a.rows, .max_pack_bytes = most, .pack_bytes = side * side * each};
  }

  Solver(const detail::EighProblem<T>& problem, ChunkArena<Span>& arena)
      : problem_(problem),
        n_(static_cast<int>(problem.a.rows)),
        a_(arena.template matrix<S>(n_, n_)),
        spare_(arena.template matrix<S>(n_, 3)),
        tridiagonal_(arena, n_, problem.eigenvectors.columns > 0),
        ranking_(arena, n_),
        values_(arena.template matrix<V>(problem.eigenvalues.rows, 1)),
        panel_(arena.template panel<S>(n_, problem.eigenvectors.columns)),
        pencil_(arena, static_cast<int>(problem.b.rows)),
        graded_(arena, n_) {}

  void solve(Pack<V, Span> pack) const {
    Verdict<V> verdict;
    V peak = load(pack, problem_.a, a_);
    Reduced reduced;
    verdict.flag(is_beyond_range(peak), Status::non_finite);
    if (problem_.is_generalized()) {
      verdict.flag(is_beyond_range(load(pack, problem_.b, pencil_.b())), Status::non_finite);
      const V loading = loading_of(pack, problem_.loading);
      verdict.flag(is_beyond_range(magnitude_of(loading)), Status::non_finite);
      reduced = pencil_.reduce(a_, loading);
      verdict.flag(!reduced.is_definite, Status::not_positive_definite);
      peak = a_.largest();
      verdict.flag(is_beyond_range(peak), Status::overflow);
    }

    const Mask is_graded = solve_graded(verdict);

    // A lane that is flagged or solved goes on with zeros, which converge at once.
    const Mask goes_on = verdict.is_ok() && !is_graded;
    const V shift = select(goes_on, shift_for(peak), 0);
    for (int j = 0; j < n_; ++j)
      a_.column(j).update(0, n_,
                          [&](S x, int) { return select(goes_on, x * power_of_two(shift), S{}); });
    tridiagonalise(pack.prefetch_next(problem_.a, n_));
    verdict.flag(tridiagonal_.diagonalise(), Status::not_converged);
    for (int k = 0; simd::any(is_graded) && k < n_; ++k)
      tridiagonal_.d[k] = select(is_graded, graded_.values[k], tridiagonal_.d[k]);
    ranking_.sort(tridiagonal_.d, problem_.first);
    peak = max(store_values(pack, AnyPowerOfTwo(reduced.exponent - shift)),
               store_vectors(pack, reduced, is_graded));
    verdict.flag(is_beyond_range(peak), Status::overflow);
    pack.report(verdict, problem_.status, problem_.eigenvalues, problem_.eigenvectors);
  }

 private:
  Column<S, Span> tau() const { return spare_.column(0); }

  /// Returns the matrix's largest magnitude.
  static V load(Pack<V, Span> pack, View<const T> from, Matrix<S, Span> to) {
    pack.load(from, to, Entries::lower);
    mirror_lower(to);
    return to.largest();
  }

  /// Returns the lanes that it has solved.
  Mask solve_graded(Verdict<V>& verdict) const {
    Mask is_graded =
        has_wide_diagonal<V>(n_, [&](int i) { return real(a_.get(i, i)); }) && verdict.is_ok();
    if (!simd::any(is_graded)) return is_graded;
    // One minor spares most small indefinite matrices the attempt to factor them.
    is_graded = is_graded && !(abs2(a_.get(1, 0)) > real(a_.get(0, 0)) * real(a_.get(1, 1)));
    if (simd::any(is_graded)) is_graded = graded_.factor(a_, is_graded);
    if (simd::any(is_graded)) verdict.flag(graded_.diagonalise(is_graded), Status::not_converged);
    return is_graded;
  }

  /// A complex matrix has one more reflector, which only makes the last off-diagonal entry real.
  int reflector_count() const { return max(n_ - (is_complex<S> ? 1 : 2), 0); }

  void tridiagonalise(Prefetch next_pack) const {
    for (int k = 0; k < n_; ++k) {
      next_pack.take_turn();
      if (k < reflector_count()) {
        const S own = make_reflector(a_.column(k), k + 1, n_);
        tau().set(k, own);
        if (k < n_ - 2) reflect_both_sides(k, own);
      }
      tridiagonal_.d[k] = real(a_.get(k, k));
      tridiagonal_.e[k] = k < n_ - 1 ? real(a_.get(k + 1, k)) : 0;
    }
  }

  /// A = H^H A H = A + v w^H + w v^H, for the image p = -tau A v and w = p - conj(tau) (v^H p) v
  /// / 2. A is Hermitian, so its columns give p with sums down them.
  COVEY_ROUTINE void reflect_both_sides(int k, const S& tau) const {
    const Matrix<S, Span> a = a_;
    const Column<S, Span> v = spare_.column(1);
    const Column<S, Span> w = spare_.column(2);
    const int top = v.chunk_of(k + 1);
    const int end = a.chunks();
    for (int c = top; c < end; ++c) {
      v[c] = c == top ? a.column(k).headed(k + 1, c) : a.column(k)[c];
      w[c] = S{};
    }
    in_blocks<4>(k + 1, n_, [&]<int Count>(int first) {
      S dots[Count]{};
      add_dots(v, a.columns_from(first, Count), top, end, dots);
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) w.set(first + j, -tau * conj(total<Span>(dots[j])));
    });
    S dot[1]{};
    add_dots(v, spare_.columns_from(2), top, end, dot);
    const V gamma = real(conj(tau) * total<Span>(dot[0])) * -0.5;
    for (int c = top; c < end; ++c) w[c] = w[c] + v[c] * gamma;

    in_blocks<is_complex<S> ? 2 : 4>(k + 1, n_, [&]<int Count>(int first) {
      S of_v[Count];
      S of_w[Count];
      COVEY_UNROLLED
      for (int j = 0; j < Count; ++j) {
        of_v[j] = conj(w.get(first + j));
        of_w[j] = conj(v.get(first + j));
      }
      for (int c = top; c < end; ++c) {
        const S from_v = v[c];
        const S from_w = w[c];
        COVEY_UNROLLED
        for (int j = 0; j < Count; ++j) {
          S& entry = a.column(first + j)[c];
          entry = add_product(add_product(entry, from_v, of_v[j]), from_w, of_w[j]);
        }
      }
    });
  }

  /// This and the next return the largest magnitude of what they stored.
  V store_values(Pack<V, Span> pack, const AnyPowerOfTwo<V>& factor) const {
    ranking_.pick_values(tridiagonal_.d, factor, values_);
    pack.store(values_, problem_.eigenvalues);
    return values_.column(0).largest(0, values_.rows);
  }

  V store_vectors(Pack<V, Span> pack, const Reduced& reduced, Mask is_graded) const {
    const auto count = static_cast<int>(problem_.eigenvectors.columns);
    Prefetch next_pack = pack.prefetch_next(problem_.eigenvectors, count);
    V largest = 0;
    for (int first = 0; first < count; first += panel_.columns) {
      const Matrix<S, Span> v = panel_.columns_from(0, count - first);
      for (int j = 0; j < v.columns; ++j) {
        next_pack.take_turn();
        ranking_.pick_vector(tridiagonal_.z, first + j, v.column(j));
      }
      Reflectors<S, Span>{a_.columns_from(0, reflector_count()), tau(), 1}.multiply(v, false);
      for (int j = 0; simd::any(is_graded) && j < v.columns; ++j)
        graded_.pick_vector(ranking_.indices, first + j, is_graded, v.column(j));
      if (problem_.phase_reference != detail::no_phase_reference)
        drop_noise(v, pencil_.place_of(problem_.phase_reference, reduced));
      if (problem_.is_generalized()) pencil_.restore(v, reduced);
      for (int j = 0; j < v.columns; ++j) {
        const V peak = problem_.is_generalized() ? v.column(j).largest(0, n_) : 1;
        fix_phase(v.column(j), n_, problem_.phase_reference,
                  problem_.is_generalized() ? power_of_two(shift_for(peak)) : 1);
        largest = max(largest, peak);
        if (is_complex<S> && problem_.conjugated)
          v.column(j).update(0, n_, [](S x, int) { return conj(x); });
      }
      pack.store(v, columns_of(problem_.eigenvectors, first, v.columns));
    }
    return largest;
  }

  /// Applies `zero_if_noise` to the row that is to be the phase's reference.
  COVEY_ROUTINE void drop_noise(const Matrix<S, Span>& v, const V& row) const {
    for (int c = 0; c < v.chunks(); ++c) {
      const Mask is_reference = Column<S, Span>::rows_of(c) == row;
      for (int j = 0; simd::any(is_reference) && j < v.columns; ++j)
        v.column(j)[c] = select(is_reference, zero_if_noise(v.column(j)[c], n_), v.column(j)[c]);
    }
  }

  const detail::EighProblem<T>& problem_;
  int n_;
  Matrix<S, Span> a_;
  Matrix<S, Span> spare_;
  std::conditional_t<Span == 1, TridiagonalQl<V>, DivideAndConquer<V>> tridiagonal_;
  Ranking<V, Span> ranking_;
  Matrix<V, Span> values_;
  Matrix<S, Span> panel_;  ///< Of eigenvectors.
  Pencil<S, Span> pencil_;
  GradedSolver<S, Span> graded_;
};

}  // namespace covey::kernels::cpu

COVEY_CPU_BACKEND(EighProblem);
