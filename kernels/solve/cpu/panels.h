// Right-hand sides, a few at a time.
#pragma once

#include <cstdint>

#include "kernels/runtime/cpu/pack.h"
#include "kernels/solve/scaling.h"
#include "lib/call/checkpoint.h"
#include "lib/operations/solve.h"

namespace covey::kernels::cpu {

/// How b and x are scaled for one matrix.
template <class V, int Span>
struct Units {
  Column<V, Span> of_b;  ///< The exponent by which each row is multiplied.
  Column<V, Span> of_x;
  Window<V> window;
};

template <class T, class S, int Span>
class Panels {
  using V = Real<S>;

 public:
  Panels(ChunkArena<Span>& arena, const detail::SolveProblem<T>& problem)
      : problem_(problem),
        panel_(arena.template panel<S>(problem.a.rows, problem.right_hand_sides())),
        shifts_(arena.template take<V>(panel_.columns)) {}

  /// Stores x. `solve(panel, top)` overwrites scaled right-hand sides, which are zero above row
  /// `top`.
  void solve_all(Pack<V, Span> pack, const Units<V, Span>& units, Verdict<V>& verdict,
                 const auto& solve) const {
    V largest_input = 0;
    V largest_output = 0;
    for (std::int64_t first = 0; first < problem_.right_hand_sides(); first += panel_.columns) {
      if (first > 0) detail::checkpoint();
      const View<T> x = columns_of(problem_.x, first, panel_.columns);
      const Matrix<S, Span> b = panel_.columns_from(0, static_cast<int>(x.columns));
      const int top = problem_.inverts ? static_cast<int>(first) : 0;
      if (problem_.inverts) {
        set_to_identity(b, top, units);
      } else {
        pack.load(columns_of(problem_.b, first, b.columns), b);
        largest_input = max(largest_input, scale(b, units));
      }
      solve(b, top);
      for (int j = 0; j < b.columns; ++j) {
        shift_rows(b.column(j), units.of_x, -shifts_[j]);
        largest_output = max(largest_output, b.column(j).largest(0, b.rows));
      }
      pack.store(b, x);
    }
    verdict.flag(is_beyond_range(largest_input), Status::non_finite);
    verdict.flag(is_beyond_range(largest_output), Status::overflow);
  }

 private:
  /// Its columns from `first` on, scaled.
  void set_to_identity(Matrix<S, Span> b, int first, const Units<V, Span>& units) const {
    b.clear();
    for (int j = 0; j < b.columns; ++j) {
      const V own = units.of_b.get(first + j);
      shifts_[j] = units.window.shift(own);
      b.set(first + j, j, power_of_two(own + shifts_[j]));
    }
  }

  /// Returns the largest magnitude that it saw.
  V scale(Matrix<S, Span> b, const Units<V, Span>& units) const {
    const V peak = b.largest();
    for (int j = 0; j < b.columns; ++j) {
      shifts_[j] = units.window.shift(
          greatest_exponent(b.column(j), b.rows, [&](int c) { return units.of_b[c]; }));
      shift_rows(b.column(j), units.of_b, shifts_[j]);
    }
    return peak;
  }

  void shift_rows(Column<S, Span> x, Column<V, Span> own, V shift) const {
    x.update(0, panel_.rows, [&](S entry, int c) {
      return AnyPowerOfTwo(own[c] + shift).times(problem_.conjugated ? conj(entry) : entry);
    });
  }

  const detail::SolveProblem<T>& problem_;
  Matrix<S, Span> panel_;
  V* shifts_;
};

}  // namespace covey::kernels::cpu
