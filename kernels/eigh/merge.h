// One step of divide and conquer: from the eigenpairs of two halves of a real tridiagonal matrix
// to those of the whole, which is a change of rank one. All the merges of a level run at once,
// with a thread for each eigenpair.
//
// The method is Gu and Eisenstat's, with one change. Equal poles are moved apart by a rounding
// error each, in parallel, where LAPACK deflates them by a serial chain of rotations. The vectors
// are orthogonal either way, since they are exact for the weights that the computed roots imply.
#pragma once

#include <cmath>

#include "kernels/eigh/ordering.h"
#include "kernels/group/crew.h"
#include "kernels/math/roots.h"
#include "kernels/math/scaling.h"
#include "kernels/math/secular.h"

namespace covey::kernels {

/// The block that holds a position, at the level that merges halves of `half` positions. The last
/// block ends at n, and may have no second half.
struct Halves {
  int begin;
  int middle;
  int end;

  COVEY_DEVICE Halves(int position, int half, int n)
      : begin(position & -(2 * half)),
        middle(min(begin + half, n)),
        end(min(begin + 2 * half, n)) {}
};

/// How to mix the halves' eigenvectors into one of the whole.
template <class R>
struct Recipe {
  SecularRoot<R> root;
  R inverse_norm;  ///< 0 for a pair that has deflated, whose vector stays as it is.
  int position;

  /// The share of the vector that goes with `term`, but for the norm.
  COVEY_DEVICE R amount(Pole<R> term) const {
    return term.weight * quick_reciprocal(root.distance_to(term.value));
  }
};

/// The arrays through which a crew's threads talk, of `capacity` entries each.
template <class R>
struct MergeBoard {
  static constexpr int reals_per_entry = 12;
  static_assert(sizeof(Recipe<R>) == 4 * sizeof(R));

  Recipe<R>* recipes;
  Pole<R>* poles;         ///< Those that have not deflated, rising.
  SecularRoot<R>* roots;  ///< In the same order.
  Pole<R>* terms;         ///< By position: the pole, and the signed root of its implied weight.
  R* keys;                ///< By position: what is being ranked, and then an end of each vector.
  R* ordered;

  COVEY_DEVICE MergeBoard(R* memory, int capacity)
      : recipes(reinterpret_cast<Recipe<R>*>(memory)),
        poles(reinterpret_cast<Pole<R>*>(memory + 4 * capacity)),
        roots(reinterpret_cast<SecularRoot<R>*>(memory + 6 * capacity)),
        terms(reinterpret_cast<Pole<R>*>(memory + 8 * capacity)),
        keys(memory + 10 * capacity),
        ordered(memory + 11 * capacity) {}
};

/// One thread's part in a merge. Its steps come in the order below, and all threads take each.
template <Group G, class R>
class Merge {
 public:
  /// `e` is the off-diagonal, whose entry at the block's middle joins the halves.
  COVEY_DEVICE Merge(Crew<G> crew, MergeBoard<R> board, const R* e, int n, int half,
                     const Eigenpair<R>& pair)
      : crew_(crew), board_(board), block_(crew.rank(), half, n), present_(crew.rank() < n) {
    const R joint = block_.middle < block_.end ? e[block_.middle - 1] : 0;
    const R rho = std::abs(joint);
    z_ = in_first_half() ? pair.last : pair.first * std::copysign(R{1}, joint);
    active_ = present_ && !deflates(pair.value, z_, rho);
    // In units of rho, no gap, weight or offset can underflow.
    scaling_ = Scaling<R>(magnitude(rho));
    rho_ = rho * scaling_.factor();
    pole_ = active_ ? pair.value * scaling_.factor() : far_away();
  }

  /// Returns this thread's eigenvalue of the whole, given that of its half.
  COVEY_DEVICE R solve(R value, bool& converged) {
    rank_poles();
    if (active_) {
      pole_ = separated_pole();
      board_.poles[place()] = {pole_, rho_ * z_ * z_};
    }
    crew_.sync();  // The poles are written before any thread sums over them.
    if (!active_) return value;
    converged &=
        secular_root(board_.poles + block_.begin, count_, rank_, secular_reach(rho_), root_);
    board_.roots[place()] = root_;
    return (root_.origin + root_.offset) * scaling_.inverse();
  }

  /// Brings the ends of the vector up to date, and returns the recipe for the rest.
  COVEY_DEVICE Recipe<R> mix(Eigenpair<R>& pair) const {
    crew_.sync();  // The roots are written before any thread multiplies over them.
    if (present_) {
      board_.terms[crew_.rank()] = {pole_,
                                    active_ ? std::copysign(root(implied_weight()).value, z_) : 0};
      board_.keys[crew_.rank()] = in_first_half() ? pair.first : pair.last;
    }
    crew_.sync();  // The terms and the ends are written before any thread sums over them.

    Recipe<R> recipe{root_, 0, crew_.rank()};
    if (active_) {
      R norm2 = 0;
      const R first = mixed_end(recipe, block_.begin, block_.middle, norm2);
      const R last = mixed_end(recipe, block_.middle, block_.end, norm2);
      recipe.inverse_norm = root(norm2).inverse;
      pair.first = first * recipe.inverse_norm;
      pair.last = last * recipe.inverse_norm;
    } else if (block_.middle < block_.end) {
      (in_first_half() ? pair.last : pair.first) = 0;
    }
    return recipe;
  }

 private:
  COVEY_DEVICE static R far_away() { return 1 / Format<R>::least_square; }
  COVEY_DEVICE bool in_first_half() const { return crew_.rank() < block_.middle; }
  COVEY_DEVICE int place() const { return block_.begin + rank_; }

  COVEY_DEVICE void rank_poles() {
    if (present_) board_.keys[crew_.rank()] = pole_;
    crew_.sync();  // The keys are written before any thread ranks its own among them.
    if (active_) {
      COVEY_UNROLL_BY(4)
      for (int k = block_.begin; k < block_.end; ++k) {
        if (precedes(board_.keys[k], k, pole_, crew_.rank())) ++rank_;
        if (board_.keys[k] < far_away()) ++count_;
      }
      board_.ordered[place()] = pole_;
    }
    crew_.sync();  // The poles are in order before any thread looks at its neighbours.
  }

  /// This thread's pole, raised to leave room for each one below.
  COVEY_DEVICE R separated_pole() const {
    const R out_of_reach = pole_ - 2 * static_cast<R>(rank_) * pole_spacing(pole_, rho_);
    R raised = pole_;
    COVEY_UNROLL_BY(1)
    for (int below = 1; below <= rank_; ++below) {
      const R other = board_.ordered[place() - below];
      if (other < out_of_reach) break;
      raised = max(raised, other + static_cast<R>(below) * pole_spacing(other, rho_));
    }
    return raised;
  }

  /// The weight of this thread's pole for which the computed roots are exact, by Loewner's formula.
  COVEY_DEVICE R implied_weight() const {
    R weight = -root_.distance_to(pole_);
    COVEY_UNROLL_BY(4)
    for (int i = block_.begin; i < block_.begin + count_ - 1; ++i) {
      const int k = i < place() ? i : i + 1;
      weight *=
          board_.roots[k].distance_to(pole_) * quick_reciprocal(pole_ - board_.poles[k].value);
    }
    return weight;
  }

  COVEY_DEVICE R mixed_end(const Recipe<R>& recipe, int begin, int end, R& norm2) const {
    R sum = 0;
    COVEY_UNROLL_BY(2)
    for (int k = begin; k < end; ++k) {
      const R amount = recipe.amount(board_.terms[k]);
      sum += amount * board_.keys[k];
      norm2 += amount * amount;
    }
    return sum;
  }

  Crew<G> crew_;
  MergeBoard<R> board_;
  Halves block_;
  bool present_;
  bool active_;
  Scaling<R> scaling_;
  R rho_;
  R z_;
  R pole_;
  int rank_ = 0;
  int count_ = 0;
  SecularRoot<R> root_{};
};

}  // namespace covey::kernels
