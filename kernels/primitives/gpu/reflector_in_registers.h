// A reflector's vector in registers, and its action on a fragment.
#pragma once

#include <limits>

#include "kernels/math/scalar.h"
#include "kernels/primitives/gpu/product.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/group.h"

namespace covey::kernels {

/// As the `first_column` of `ReflectorRows::apply`, this lets the compiler drop the test of
/// columns.
inline constexpr int every_column = std::numeric_limits<int>::min();

/// This thread's rows of a vector that is zero above row k. k is one of `Class::column_lanes` rows
/// from `top` on, and `top` is known when compiling, so the rows above it cost nothing.
template <class T, class Class>
class ReflectorRows {
  using Frag = Fragment<T, Class>;
  using Column = typename Frag::Column;

 public:
  /// Takes what lies below row k of `column`, and zeros above.
  COVEY_DEVICE ReflectorRows(const Frag& a, const T* column, int top, int k)
      : top_(top), k_(k), v_(a.read(column, top)) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) > k ? v_.row[r] : T{0}; });
  }

  /// Takes all of `column`, whose head lies above the fragment.
  COVEY_DEVICE ReflectorRows(const Frag& a, const T* column)
      : top_(-1), k_(-1), v_(a.read(column)) {}

  COVEY_DEVICE int top() const { return top_; }
  COVEY_DEVICE const Column& rows() const { return v_; }

  /// The squared norm of the entries below row k.
  template <Group G>
  COVEY_DEVICE Real<T> norm2(G group) const {
    Real<T> sum = 0;
    Frag::for_each_row(top_ + 1, [&](int r) { sum = add_abs2(sum, v_.row[r]); });
    return team_sum(group, Class::row_lanes, sum);
  }

  COVEY_DEVICE void set_head(const Frag& a, T head) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) == k_ ? head : v_.row[r]; });
  }

  /// v^H x.
  template <Group G>
  COVEY_DEVICE T dot(G group, const Column& x) const {
    return dot_product<Frag, true>(group, v_, x, top_);
  }

  /// x += weight v.
  COVEY_DEVICE void add_to(Column& x, T weight) const {
    Frag::for_each_row(top_, [&](int r) { x.row[r] = add_product(x.row[r], v_.row[r], weight); });
  }

  /// a += sigma v (v^H a) for the columns from `first_column` on. `first_column` lies in
  /// `first_slot`, so only that slot needs a test.
  template <Group G>
  COVEY_DEVICE void apply(G group, T sigma, Frag& a, int first_slot, int first_column) const {
    T weight[Frag::column_slots];
    Frag::for_each_column(first_slot, [&](int c) { weight[c] = sigma * dot(group, a[c]); });
    Frag::for_each_column(first_slot, [&](int c) {
      if (c > first_slot || a.column(c) >= first_column) add_to(a[c], weight[c]);
    });
  }

 private:
  /// The slots that can hold row k.
  template <class Visit>
  COVEY_DEVICE void for_each_edge_row(Visit visit) const {
    Frag::for_each_row(top_, [&](int r) {
      if (Frag::first_row(r) < top_ + Class::column_lanes) visit(r);
    });
  }

  int top_;
  int k_;
  Column v_;
};

}  // namespace covey::kernels
