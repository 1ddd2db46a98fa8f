// One step of divide and conquer, by the method of `kernels/eigh/gpu/merge.h`: from the eigenpairs
// of two halves of one real tridiagonal matrix to those of the whole. Each SIMD lane finds one root
// of the secular equation, and its eigenvector.
#pragma once

#include <cmath>

#include "kernels/eigh/cpu/secular.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// The rows of one merge. `begin` and `middle` start chunks, unless they are its end.
struct Subproblem {
  int begin;
  int middle;
  int end;
};

/// The eigenpairs of a level's blocks. Their values never depend on `vectors`, which may have no
/// rows. A vector is written only in the rows of its block.
template <class V>
struct Level {
  Eigenpair<typename V::Entry>* pairs;
  Matrix<V, V::size> vectors;
};

template <class V>
class Merger {
  using R = typename V::Entry;
  static constexpr int lanes = V::size;

 public:
  Merger(ChunkArena<lanes>& arena, int n)
      : active_(arena.template take<Active>(n)),
        poles_(arena.template take<Pole<R>>(n)),
        roots_(arena.template take<SecularRoot<R>>(n + lanes)),
        implied_(arena.template take<R>(n + lanes)),
        coefficients_(arena.template take<V>(n)) {}

  /// `coupling` is the off-diagonal entry between the halves. Returns whether all roots converged.
  COVEY_ROUTINE bool merge(Subproblem block, R coupling, const Level<V>& from,
                           const Level<V>& to) const {
    // In units of rho, no gap, weight or offset can underflow.
    const Scaling<R> scaling(magnitude(coupling));
    const R rho = std::abs(coupling) * scaling.factor();
    const Counts count = deflate(block, coupling, from, to);
    order_poles(count.all, from, scaling.factor(), rho);

    bool converged = true;
    for (int first = 0; first < count.all; first += lanes) {
      SecularRoot<V> x;
      converged &= secular_roots(poles_, count.all, first, secular_reach(rho), x);
      scatter(x.origin, [&](int lane, R origin) { roots_[first + lane].origin = origin; });
      scatter(x.offset, [&](int lane, R offset) { roots_[first + lane].offset = offset; });
    }
    for (int first = 0; first < count.all; first += lanes) imply_weights(first, count.all);
    for (int first = 0; first < count.all; first += lanes)
      mix(block, count, first, scaling.inverse(), from, to);
    return converged;
  }

 private:
  /// A pair that has not deflated. They are listed by position.
  struct Active {
    int position;
    int index;  ///< Of its pole, in ascending order.
    R z;
  };

  struct Counts {
    int in_first_half;
    int all;
  };

  /// Lists the pairs that take part, and passes the others on to the block's last positions.
  Counts deflate(Subproblem block, R coupling, const Level<V>& from, const Level<V>& to) const {
    Counts count{0, 0};
    int place = block.end;
    for (int k = block.begin; k < block.end; ++k) {
      const bool in_first_half = k < block.middle;
      Eigenpair<R> pair = from.pairs[k];
      const R z = in_first_half ? pair.last : pair.first * std::copysign(R{1}, coupling);
      if (!deflates(pair.value, z, std::abs(coupling))) {
        active_[count.all++] = {k, 0, z};
        if (in_first_half) count.in_first_half = count.all;
        continue;
      }
      if (block.begin < block.middle && block.middle < block.end)
        (in_first_half ? pair.last : pair.first) = 0;
      to.pairs[--place] = pair;
      for (int c = chunk_at(block.begin, to); c < chunk_at(block.end, to); ++c) {
        const bool is_own = in_first_half == (c * lanes < block.middle);
        to.vectors.column(place)[c] = is_own ? from.vectors.column(k)[c] : 0;
      }
    }
    return count;
  }

  /// Sorts the poles by counting, with ties by position, and moves equal ones apart.
  void order_poles(int count, const Level<V>& from, R factor, R rho) const {
    const auto value = [&](int k) { return from.pairs[active_[k].position].value; };
    for (int first = 0; first < count; first += lanes) {
      const V own = gather<V>([&](int lane) { return value(min(first + lane, count - 1)); });
      const V places = Column<V, lanes>::rows_of(first / lanes);
      V indices = 0;
      for (int k = 0; k < count; ++k)
        indices += select(value(k) < own || (value(k) == own && k < places), V{1}, V{0});
      scatter(indices, [&](int lane, R index) {
        if (first + lane < count) active_[first + lane].index = static_cast<int>(index);
      });
    }
    for (int k = 0; k < count; ++k)
      poles_[active_[k].index] = {value(k) * factor, rho * active_[k].z * active_[k].z};
    for (int k = 1; k < count; ++k) {
      const R below = poles_[k - 1].value;
      poles_[k].value = max(poles_[k].value, below + pole_spacing(below, rho));
    }
  }

  /// The roots of the weights for which the computed eigenvalues are exact, by Loewner's formula.
  void imply_weights(int first, int count) const {
    const V own = gather<V>([&](int lane) { return poles_[min(first + lane, count - 1)].value; });
    V weight = 1;
    for (int k = 0; k < count; ++k) {
      const V gap = own - poles_[k].value;
      const SecularRoot<V> x{roots_[k].origin, roots_[k].offset};
      weight = weight * (x.distance_to(own) / select(gap == 0, -1, gap));
    }
    sqrt(weight).all.store_unaligned(implied_ + first);
  }

  /// Writes the new pairs from number `first` on.
  void mix(Subproblem block, Counts count, int first, R unit, const Level<V>& from,
           const Level<V>& to) const {
    const SecularRoot<V> x{gather<V>([&](int lane) { return roots_[first + lane].origin; }),
                           gather<V>([&](int lane) { return roots_[first + lane].offset; })};
    V norm2 = 0;
    V top = 0;
    V bottom = 0;
    for (int k = 0; k < count.all; ++k) {
      const auto [position, index, z] = active_[k];
      const V coefficient = std::copysign(implied_[index], z) / x.distance_to(poles_[index].value);
      coefficients_[k] = coefficient;
      norm2 += coefficient * coefficient;
      if (k < count.in_first_half) {
        top += coefficient * from.pairs[position].first;
      } else {
        bottom += coefficient * from.pairs[position].last;
      }
    }
    const V inverse_norm = root(norm2).inverse;
    const int columns = min(lanes, count.all - first);
    Eigenpair<R>* const pairs = to.pairs + block.begin + first;
    const auto set = [&](R Eigenpair<R>::* part, V each) {
      scatter(each, [&](int lane, R entry) {
        if (lane < columns) pairs[lane].*part = entry;
      });
    };
    set(&Eigenpair<R>::value, (x.origin + x.offset) * unit);
    set(&Eigenpair<R>::first, top * inverse_norm);
    set(&Eigenpair<R>::last, bottom * inverse_norm);
    if (to.vectors.rows == 0) return;

    for (int k = 0; k < count.all; ++k) coefficients_[k] = coefficients_[k] * inverse_norm;
    const Matrix<V, lanes> made = to.vectors.columns_from(block.begin + first, columns);
    const int middle = chunk_at(block.middle, to);
    multiply(from.vectors, 0, count.in_first_half, made, chunk_at(block.begin, to), middle);
    multiply(from.vectors, count.in_first_half, count.all, made, middle, chunk_at(block.end, to));
  }

  /// Sets the chunks from `top` to `bottom` of `made` to their mix of one half's vectors, which are
  /// the active ones from `begin` to `end`.
  COVEY_ROUTINE void multiply(const Matrix<V, lanes>& old, int begin, int end,
                              const Matrix<V, lanes>& made, int top, int bottom) const {
    // Only AVX-512 has the registers for sixteen sums.
    in_blocks<sizeof(V) < 64 ? 2 : 4>(top, bottom, [&]<int Chunks>(int chunk) {
      in_blocks<min(lanes, 4)>(0, made.columns, [&]<int Columns>(int column) {
        V sums[Columns][Chunks]{};
        for (int k = begin; k < end; ++k) {
          const V* const source = &old.column(active_[k].position)[chunk];
          COVEY_UNROLLED
          for (int j = 0; j < Columns; ++j) {
            const V coefficient = reinterpret_cast<const R*>(coefficients_ + k)[column + j];
            COVEY_UNROLLED
            for (int c = 0; c < Chunks; ++c) sums[j][c] += source[c] * coefficient;
          }
        }
        COVEY_UNROLLED
        for (int j = 0; j < Columns; ++j) {
          COVEY_UNROLLED
          for (int c = 0; c < Chunks; ++c) made.column(column + j)[chunk + c] = sums[j][c];
        }
      });
    });
  }

  /// The chunk of the vectors at which a half begins or ends.
  static int chunk_at(int position, const Level<V>& level) {
    return Column<V, lanes>::chunks_for(min(position, level.vectors.rows));
  }

  Active* active_;
  Pole<R>* poles_;         ///< Rising.
  SecularRoot<R>* roots_;  ///< In the same order.
  R* implied_;             ///< The same.
  V* coefficients_;        ///< Of each active vector, in the new vector of each lane.
};

}  // namespace covey::kernels::cpu
