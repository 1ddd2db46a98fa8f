// One step of divide and conquer: from the eigenpairs of two halves of a real tridiagonal matrix
// to those of the whole, which is a change of rank one. See `secular_merge.h`.
#pragma once

#include <cmath>

#include "kernels/primitives/gpu/row_bands.h"
#include "kernels/primitives/gpu/secular_merge.h"

namespace covey::kernels {

/// An eigenvector of a merge, as a combination of the halves' eigenvectors.
template <class R>
struct MergedVector {
  SecularRoot<R> root;
  R inverse_norm;  ///< 0 for a pair that has deflated, whose vector stays as it is.
  int position;

  /// Of the half's eigenvector whose pole is `term`, before normalising.
  COVEY_DEVICE R coefficient(Pole<R> term) const {
    return term.weight * quick_reciprocal(root.distance_to(term.value));
  }
};

template <class R>
struct MergeScratch {
  MergedVector<R>* vectors;
  Pole<R>* terms;  ///< By position: the pole, and the signed root of its implied weight.
  SecularScratch<R> secular;

  COVEY_HOST_DEVICE constexpr MergeScratch(Arena& arena, int capacity)
      : vectors(arena.take<MergedVector<R>>(capacity)),
        terms(arena.take<Pole<R>>(capacity)),
        secular(arena, capacity) {}
};

/// The same rows of neighbouring vectors.
template <class R, int Rows, int Abreast>
struct NeighbourBands {
  RowBand<R, Rows> bands[Abreast];

  COVEY_DEVICE void store(Tile<R> z, int top, int first) const {
    unrolled<Abreast>(0, [&](int c) {
      if (c == 0 || first + c < z.columns) bands[c].store(z, top, first + c);
    });
  }
};

/// See `mix_vectors`. Only one half's vectors are non-zero in a band.
template <class R>
struct EigenvectorMixer {
  const Pole<R>* terms;
  Tile<R> z;  ///< It has as many columns as there are merged vectors.

  template <int Rows, int Abreast>
  COVEY_DEVICE auto band(const MergedVector<R> (&merged)[Abreast], int top, int half) const {
    using Band = RowBand<R, Rows>;
    const int begin = top & -half;
    const auto has_deflated = [&](int c) { return merged[c].inverse_norm == 0; };
    bool mixes = false;
    unrolled<Abreast>(0, [&](int c) { mixes |= !has_deflated(c); });
    const int end = mixes ? min(begin + half, z.rows) : begin;
    NeighbourBands<R, Rows, Abreast> sums{};
    COVEY_UNROLL_BY((2 * Abreast))
    for (int k = begin; k < end; ++k) {
      const Band old = Band::at(z, top, k);
      unrolled<Abreast>(0, [&](int c) {
        sums.bands[c].add(merged[c].coefficient(terms[k]) * merged[c].inverse_norm, old);
      });
    }
    unrolled<Abreast>(0, [&](int c) {
      if (!has_deflated(c)) return;
      const int position = merged[c].position;
      sums.bands[c] = (position & -half) == begin ? Band::at(z, top, position) : Band{};
    });
    return sums;
  }
};

/// One thread's part in a merge. Its steps come in the order below, and all threads take each.
template <Group G, class R>
class Merge {
 public:
  /// `e` is the off-diagonal, whose entry at the subproblem's middle joins the halves.
  COVEY_DEVICE Merge(Subgroup<G> group, MergeScratch<R> scratch, const R* e, int n, int half,
                     const Eigenpair<R>& pair)
      : group_(group), scratch_(scratch), secular_(group, scratch.secular, n, half) {
    const Subproblem& rows = secular_.rows();
    const R coupling = rows.middle < rows.end ? e[rows.middle - 1] : 0;
    rho_ = std::abs(coupling);
    z_ = secular_.in_first_half() ? pair.last : pair.first * std::copysign(R{1}, coupling);
    is_active_ = secular_.is_present() && !deflates(pair.value, z_, rho_);
  }

  /// Returns this thread's eigenvalue of the whole, given that of its half.
  COVEY_DEVICE R solve(R value, bool& converged) {
    // In units of rho, no gap, weight or offset can underflow.
    const Scaling<R> scaling(magnitude(rho_));
    const R rho = rho_ * scaling.factor();
    converged &= secular_.solve(is_active_, {value * scaling.factor(), rho * z_ * z_}, rho,
                                secular_reach(rho));
    return is_active_ ? (secular_.root().origin + secular_.root().offset) * scaling.inverse()
                      : value;
  }

  /// Updates both end entries of this thread's eigenvector, and returns how to form the rest.
  COVEY_DEVICE MergedVector<R> mix(Eigenpair<R>& pair) const {
    const int position = group_.thread_rank();
    group_.sync();  // The roots are written before any thread multiplies over them.
    if (secular_.is_present()) {
      scratch_.terms[position] = {
          secular_.pole(),
          is_active_ ? std::copysign(root(secular_.implied_weight()).value, z_) : 0};
      scratch_.secular.keys[position] = secular_.in_first_half() ? pair.first : pair.last;
    }
    group_.sync();  // The terms and the ends are written before any thread sums over them.

    MergedVector<R> merged{secular_.root(), 0, position};
    if (is_active_) {
      merged.inverse_norm =
          secular_.mix_ends(pair, [&](int k) { return merged.coefficient(scratch_.terms[k]); });
    } else if (secular_.rows().middle < secular_.rows().end) {
      (secular_.in_first_half() ? pair.last : pair.first) = 0;
    }
    return merged;
  }

 private:
  Subgroup<G> group_;
  MergeScratch<R> scratch_;
  SecularMerge<G, R> secular_;
  bool is_active_;
  R rho_;
  R z_;
};

}  // namespace covey::kernels
