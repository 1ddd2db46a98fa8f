// One step of divide and conquer: from the eigenpairs of two halves of a real tridiagonal matrix
// to those of the whole, which is a change of rank one. All the merges of a level run at once,
// with a thread for each eigenpair.
//
// The method is Gu and Eisenstat's, as in LAPACK's laed1, with one change. Equal poles are moved
// apart by a rounding error each, in parallel, where LAPACK deflates them by a serial chain of
// rotations. The vectors are orthogonal either way, since they are exact for the weights that the
// computed roots imply.
#pragma once

#include <cmath>

#include "kernels/eigh/gpu/ordering.h"
#include "kernels/eigh/secular.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"
#include "kernels/runtime/cuda/subgroup.h"

namespace covey::kernels {

/// The rows of the merge that includes a position, at the level that merges halves of `half` rows.
/// The last subproblem ends at n, and may have no second half.
struct Subproblem {
  int begin;
  int middle;
  int end;

  COVEY_DEVICE Subproblem(int position, int half, int n)
      : begin(position & -(2 * half)),
        middle(min(begin + half, n)),
        end(min(begin + 2 * half, n)) {}
};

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

/// What the threads of a subgroup pass to each other.
template <class R>
struct MergeScratch {
  MergedVector<R>* vectors;
  Pole<R>* poles;         ///< Those that have not deflated, rising.
  SecularRoot<R>* roots;  ///< In the same order.
  Pole<R>* terms;         ///< By position: the pole, and the signed root of its implied weight.
  R* keys;                ///< By position: what is being sorted, and later an end of each vector.
  R* ordered;

  COVEY_HOST_DEVICE constexpr MergeScratch(Arena& arena, int capacity)
      : vectors(arena.take<MergedVector<R>>(capacity)),
        poles(arena.take<Pole<R>>(capacity)),
        roots(arena.take<SecularRoot<R>>(capacity)),
        terms(arena.take<Pole<R>>(capacity)),
        keys(arena.take<R>(capacity)),
        ordered(arena.take<R>(capacity)) {}
};

/// One thread's part in a merge. Its steps come in the order below, and all threads take each.
template <Group G, class R>
class Merge {
 public:
  /// `e` is the off-diagonal, whose entry at the subproblem's middle joins the halves.
  COVEY_DEVICE Merge(Subgroup<G> group, MergeScratch<R> scratch, const R* e, int n, int half,
                     const Eigenpair<R>& pair)
      : group_(group),
        scratch_(scratch),
        rows_(group.thread_rank(), half, n),
        present_(group.thread_rank() < n) {
    const R coupling = rows_.middle < rows_.end ? e[rows_.middle - 1] : 0;
    const R rho = std::abs(coupling);
    z_ = in_first_half() ? pair.last : pair.first * std::copysign(R{1}, coupling);
    active_ = present_ && !deflates(pair.value, z_, rho);
    // In units of rho, no gap, weight or offset can underflow.
    scaling_ = Scaling<R>(magnitude(rho));
    rho_ = rho * scaling_.factor();
    pole_ = active_ ? pair.value * scaling_.factor() : far_away();
  }

  /// Returns this thread's eigenvalue of the whole, given that of its half.
  COVEY_DEVICE R solve(R value, bool& converged) {
    sort_poles();
    if (active_) {
      pole_ = separated_pole();
      scratch_.poles[place()] = {pole_, rho_ * z_ * z_};
    }
    group_.sync();  // The poles are written before any thread sums over them.
    if (!active_) return value;
    converged &=
        secular_root(scratch_.poles + rows_.begin, count_, index_, secular_reach(rho_), root_);
    scratch_.roots[place()] = root_;
    return (root_.origin + root_.offset) * scaling_.inverse();
  }

  /// Updates both end entries of this thread's eigenvector, and returns how to form the rest.
  COVEY_DEVICE MergedVector<R> mix(Eigenpair<R>& pair) const {
    group_.sync();  // The roots are written before any thread multiplies over them.
    if (present_) {
      scratch_.terms[group_.thread_rank()] = {
          pole_, active_ ? std::copysign(root(implied_weight()).value, z_) : 0};
      scratch_.keys[group_.thread_rank()] = in_first_half() ? pair.first : pair.last;
    }
    group_.sync();  // The terms and the ends are written before any thread sums over them.

    MergedVector<R> merged{root_, 0, group_.thread_rank()};
    if (active_) {
      R norm2 = 0;
      const R first = mixed_end(merged, rows_.begin, rows_.middle, norm2);
      const R last = mixed_end(merged, rows_.middle, rows_.end, norm2);
      merged.inverse_norm = root(norm2).inverse;
      pair.first = first * merged.inverse_norm;
      pair.last = last * merged.inverse_norm;
    } else if (rows_.middle < rows_.end) {
      (in_first_half() ? pair.last : pair.first) = 0;
    }
    return merged;
  }

 private:
  COVEY_DEVICE static R far_away() { return 1 / Format<R>::least_square; }
  COVEY_DEVICE bool in_first_half() const { return group_.thread_rank() < rows_.middle; }
  COVEY_DEVICE int place() const { return rows_.begin + index_; }

  COVEY_DEVICE void sort_poles() {
    if (present_) scratch_.keys[group_.thread_rank()] = pole_;
    group_.sync();  // The keys are written before any thread counts those below its own.
    if (active_) {
      COVEY_UNROLL_BY(4)
      for (int k = rows_.begin; k < rows_.end; ++k) {
        if (precedes(scratch_.keys[k], k, pole_, group_.thread_rank())) ++index_;
        if (scratch_.keys[k] < far_away()) ++count_;
      }
      scratch_.ordered[place()] = pole_;
    }
    group_.sync();  // The poles are in order before any thread looks at its neighbours.
  }

  /// This thread's pole, raised to leave room for each one below.
  COVEY_DEVICE R separated_pole() const {
    const R out_of_reach = pole_ - 2 * static_cast<R>(index_) * pole_spacing(pole_, rho_);
    R raised = pole_;
    COVEY_UNROLL_BY(1)
    for (int below = 1; below <= index_; ++below) {
      const R other = scratch_.ordered[place() - below];
      if (other < out_of_reach) break;
      raised = max(raised, other + static_cast<R>(below) * pole_spacing(other, rho_));
    }
    return raised;
  }

  /// The weight of this thread's pole for which the computed roots are exact, by Loewner's formula.
  COVEY_DEVICE R implied_weight() const {
    R weight = -root_.distance_to(pole_);
    COVEY_UNROLL_BY(4)
    for (int i = rows_.begin; i < rows_.begin + count_ - 1; ++i) {
      const int k = i < place() ? i : i + 1;
      weight *=
          scratch_.roots[k].distance_to(pole_) * quick_reciprocal(pole_ - scratch_.poles[k].value);
    }
    return weight;
  }

  COVEY_DEVICE R mixed_end(const MergedVector<R>& merged, int begin, int end, R& norm2) const {
    R sum = 0;
    COVEY_UNROLL_BY(2)
    for (int k = begin; k < end; ++k) {
      const R coefficient = merged.coefficient(scratch_.terms[k]);
      sum += coefficient * scratch_.keys[k];
      norm2 += coefficient * coefficient;
    }
    return sum;
  }

  Subgroup<G> group_;
  MergeScratch<R> scratch_;
  Subproblem rows_;
  bool present_;
  bool active_;
  Scaling<R> scaling_;
  R rho_;
  R z_;
  R pole_;
  int index_ = 0;
  int count_ = 0;
  SecularRoot<R> root_{};
};

}  // namespace covey::kernels
