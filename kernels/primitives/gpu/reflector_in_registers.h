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

/// Where row 0 of reflector k would be. The reflectors are packed as a lower triangle, except that
/// each column starts with the whole packet that holds its diagonal entry.
template <class T, class Class>
COVEY_HOST_DEVICE constexpr int reflector_offset(int k) {
  constexpr int packet = Fragment<T, Class>::packet;
  const int packets = k / packet;
  return k * Class::rows - packet * packets * (k + 1) +
         packet * packet * (packets * (packets + 1) / 2);
}

/// This thread's rows of a vector that is zero above row k. k is one of `span` rows from `top` on.
/// Those two are known when compiling, so the rows above cost nothing, and those below need no
/// test.
template <class T, class Class>
class ReflectorRows {
  using Frag = Fragment<T, Class>;
  using Column = typename Frag::Column;

 public:
  /// Takes what lies below row k of `column`, and zeros above.
  COVEY_DEVICE ReflectorRows(const Frag& a, const T* column, int top, int k,
                             int span = Class::column_lanes)
      : width_(a.width()), top_(top), span_(span), k_(k), v_(a.read(column, top)) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) > k ? v_.row[r] : T{0}; });
  }

  COVEY_DEVICE int top() const { return top_; }
  COVEY_DEVICE const Column& rows() const { return v_; }

  /// The squared norm of the entries below row k.
  template <Group G>
  COVEY_DEVICE Real<T> norm2(G group) const {
    return Frag::sum_over_team(group, width_, partial_norm2<Frag>(v_, top_ + 1));
  }

  COVEY_DEVICE void set_head(const Frag& a, T head) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) == k_ ? head : v_.row[r]; });
  }

  /// v^H x.
  template <Group G>
  COVEY_DEVICE T dot(G group, const Column& x) const {
    return Frag::sum_over_team(group, width_, partial_dot<Frag, true>(v_, x, top_));
  }

  /// x += weight v.
  COVEY_DEVICE void add_to(Column& x, T weight) const { add_multiple<Frag>(x, v_, weight, top_); }

  /// a += sigma v (v^H a) for the columns from `first_column` on. `first_column` lies in
  /// `first_slot`, so only that slot needs a test.
  template <Group G>
  COVEY_DEVICE void apply(G group, T sigma, Frag& a, int first_slot, int first_column) const {
    T weight[Frag::column_slots];
    Frag::for_each_column(first_slot,
                          [&](int c) { weight[c] = partial_dot<Frag, true>(v_, a[c], top_); });
    a.reduce_columns(group, first_slot, Plus{}, weight);
    Frag::for_each_column(first_slot, [&](int c) { weight[c] = sigma * weight[c]; });
    Frag::for_each_column(first_slot, [&](int c) {
      if (c > first_slot || a.column(c) >= first_column) add_to(a[c], weight[c]);
    });
  }

 private:
  /// The slots that can hold row k.
  template <class Visit>
  COVEY_DEVICE void for_each_edge_row(Visit visit) const {
    Frag::for_each_row(top_, [&](int r) {
      if (Frag::first_row(r) < top_ + span_) visit(r);
    });
  }

  int width_;
  int top_;
  int span_;
  int k_;
  Column v_;
};

}  // namespace covey::kernels
