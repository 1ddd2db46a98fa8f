// What divide and conquer does for the eigensolver and the SVD alike: it solves the secular
// equations of all the merges of a level at once, with a thread for each position.
//
// The method is Gu and Eisenstat's, as in LAPACK's laed1 and lasd1, with one change. Equal poles
// are moved apart by a rounding error each, in parallel, where LAPACK deflates them by a serial
// chain of rotations. The vectors are orthogonal either way, since they are exact for the weights
// that the computed roots imply.
#pragma once

#include "kernels/math/secular.h"
#include "kernels/primitives/gpu/sorted_index.h"
#include "kernels/runtime/arena.h"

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

/// What the threads of a subgroup pass to each other.
template <class R>
struct SecularScratch {
  Pole<R>* poles;         ///< Those that have not deflated, rising.
  SecularRoot<R>* roots;  ///< In the same order.
  R* keys;     ///< By position: what is being sorted. It is free once the roots are found.
  R* ordered;  ///< It is free until the first barrier of `solve`.

  COVEY_HOST_DEVICE constexpr SecularScratch(Arena& arena, int capacity)
      : poles(arena.take<Pole<R>>(capacity)),
        roots(arena.take<SecularRoot<R>>(capacity)),
        keys(arena.take<R>(capacity)),
        ordered(arena.take<R>(capacity)) {}
};

/// One thread's pole and root.
template <Group G, class R>
class SecularMerge {
 public:
  COVEY_DEVICE SecularMerge(Subgroup<G> group, SecularScratch<R> scratch, int n, int half)
      : group_(group),
        scratch_(scratch),
        rows_(group.thread_rank(), half, n),
        is_present_(group.thread_rank() < n) {}

  COVEY_DEVICE const Subproblem& rows() const { return rows_; }
  COVEY_DEVICE bool is_present() const { return is_present_; }
  COVEY_DEVICE bool in_first_half() const { return group_.thread_rank() < rows_.middle; }

  /// Finds the root above this thread's pole, if that `is_active`, and returns whether it has
  /// converged. The weights add up to less than `reach`. Poles below `unit` are kept as far apart
  /// as those of that size. All threads call it.
  COVEY_DEVICE bool solve(bool is_active, Pole<R> own, R unit, R reach) {
    pole_ = is_active ? own.value : far_away();
    sort_poles(is_active);
    if (is_active) {
      pole_ = separated_pole(unit);
      scratch_.poles[place()] = {pole_, own.weight};
    }
    group_.sync();  // The poles are written before any thread sums over them.
    if (!is_active) return true;
    const bool converged = secular_root(scratch_.poles + rows_.begin, count_, index_, reach, root_);
    scratch_.roots[place()] = root_;
    return converged;
  }

  /// These three hold after `solve`. A pole that has deflated lies far from every root.
  COVEY_DEVICE R pole() const { return pole_; }
  COVEY_DEVICE SecularRoot<R> root() const { return root_; }
  COVEY_DEVICE int active_poles() const { return count_; }

  /// The weight of this thread's pole for which the computed roots are exact, by Loewner's formula.
  /// The caller has a barrier between `solve` and this.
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

  /// Gives a pair's vector the ends of the merged one, and returns the reciprocal of the norm that
  /// it had. `coefficient(k)` is that of position k's vector, whose outer end is in `keys`.
  template <class Coefficient>
  COVEY_DEVICE R mix_ends(Eigenpair<R>& pair, Coefficient coefficient) const {
    R norm2 = 0;
    const auto mixed = [&](int begin, int end) {
      R sum = 0;
      COVEY_UNROLL_BY(2)
      for (int k = begin; k < end; ++k) {
        const R own = coefficient(k);
        sum += own * scratch_.keys[k];
        norm2 += own * own;
      }
      return sum;
    };
    const R first = mixed(rows_.begin, rows_.middle);
    const R last = mixed(rows_.middle, rows_.end);
    const R inverse_norm = kernels::root(norm2).inverse;
    pair.first = first * inverse_norm;
    pair.last = last * inverse_norm;
    return inverse_norm;
  }

 private:
  COVEY_DEVICE static R far_away() { return 1 / Format<R>::least_square; }
  COVEY_DEVICE int place() const { return rows_.begin + index_; }

  COVEY_DEVICE void sort_poles(bool is_active) {
    if (is_present_) scratch_.keys[group_.thread_rank()] = pole_;
    group_.sync();  // The keys are written before any thread counts those below its own.
    if (is_active) {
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
  COVEY_DEVICE R separated_pole(R unit) const {
    const R out_of_reach = pole_ - 2 * static_cast<R>(index_) * pole_spacing(pole_, unit);
    R raised = pole_;
    COVEY_UNROLL_BY(1)
    for (int below = 1; below <= index_; ++below) {
      const R other = scratch_.ordered[place() - below];
      if (other < out_of_reach) break;
      raised = max(raised, other + static_cast<R>(below) * pole_spacing(other, unit));
    }
    return raised;
  }

  Subgroup<G> group_;
  SecularScratch<R> scratch_;
  Subproblem rows_;
  bool is_present_;
  R pole_ = 0;
  int index_ = 0;
  int count_ = 0;
  SecularRoot<R> root_{};
};

}  // namespace covey::kernels
