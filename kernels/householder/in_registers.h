// A reflector's vector in registers, and its action on a fragment.
#pragma once

#include <limits>

#include "kernels/group/fragment.h"
#include "kernels/group/group.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

/// As the first column to reflect, this leaves the compiler no test to make.
inline constexpr int every_column = std::numeric_limits<int>::min();

/// This thread's rows of a vector that is zero above row k. k is one of `Shape::column_lanes` rows
/// from `top` on, and `top` is known when compiling, so the rows above it cost nothing.
template <class T, class Shape>
class ReflectorRows {
  using Part = Fragment<T, Shape>;
  using Column = typename Part::Column;

 public:
  /// Takes what lies below row k of `column`, and zeros above.
  COVEY_DEVICE ReflectorRows(const Part& a, const T* column, int top, int k)
      : top_(top), k_(k), v_(a.read(column, top)) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) > k ? v_.row[r] : T{0}; });
  }

  /// Takes all of `column`, whose head lies above the fragment.
  COVEY_DEVICE ReflectorRows(const Part& a, const T* column)
      : top_(-1), k_(-1), v_(a.read(column)) {}

  COVEY_DEVICE int top() const { return top_; }
  COVEY_DEVICE const Column& rows() const { return v_; }

  /// Of what lies below row k.
  template <Group G>
  COVEY_DEVICE Real<T> norm2(G group) const {
    Real<T> sum = 0;
    Part::for_each_row(top_ + 1, [&](int r) { sum = add_abs2(sum, v_.row[r]); });
    return team_sum(group, Shape::row_lanes, sum);
  }

  COVEY_DEVICE void set_head(const Part& a, T head) {
    for_each_edge_row([&](int r) { v_.row[r] = a.row(r) == k_ ? head : v_.row[r]; });
  }

  /// v^H x. It goes bottom up, so that only its end has to wait for the head.
  template <Group G>
  COVEY_DEVICE T dot(G group, const Column& x) const {
    T sum = 0;
    Part::for_each_row(top_, [&](int r) { sum = add_product(sum, conj(v_.row[r]), x.row[r]); });
    return team_sum(group, Shape::row_lanes, sum);
  }

  /// x += weight v.
  COVEY_DEVICE void add_to(Column& x, T weight) const {
    Part::for_each_row(top_, [&](int r) { x.row[r] = add_product(x.row[r], v_.row[r], weight); });
  }

  /// a += gain v (v^H a) for the columns from `first_column` on. None lies before `first_slot`,
  /// and every column of a later slot is among them.
  template <Group G>
  COVEY_DEVICE void apply(G group, T gain, Part& a, int first_slot, int first_column) const {
    T weight[Part::column_slots];
    Part::for_each_column(first_slot, [&](int c) { weight[c] = gain * dot(group, a[c]); });
    Part::for_each_column(first_slot, [&](int c) {
      if (c > first_slot || a.column(c) >= first_column) add_to(a[c], weight[c]);
    });
  }

 private:
  /// The slots that can hold row k.
  template <class Visit>
  COVEY_DEVICE void for_each_edge_row(Visit visit) const {
    Part::for_each_row(top_, [&](int r) {
      if (Part::first_row(r) < top_ + Shape::column_lanes) visit(r);
    });
  }

  int top_;
  int k_;
  Column v_;
};

}  // namespace covey::kernels
