// A SIMD vector as a real number, so that `kernels/math/` serves a matrix in each lane.
//
// The solvers are compiled once for each instruction set. This type's name includes the set, and so
// does the symbol of every routine that takes it. Everything else is inlined into those routines,
// so the linker cannot give one set's code to another.
#pragma once

#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "kernels/math/roots.h"
#include "kernels/math/scalar.h"
#include "kernels/math/scaling.h"
#include "kernels/runtime/cpu/twin.h"

// An array stays in registers only while every loop that indexes it is unrolled.
#define COVEY_UNROLLED _Pragma("GCC unroll 16")

// A vector that crosses a call goes through memory, which costs more than most of the functions
// here do. So everything that a routine calls is inlined into it, except other routines.
#define COVEY_ROUTINE [[gnu::noinline, gnu::flatten]]

namespace covey::kernels {
namespace cpu {

template <class Batch>
struct Lanes {
  using Entry = typename Batch::value_type;
  using Mask = typename Batch::batch_bool_type;
  static constexpr int size = Batch::size;

  Lanes() = default;
  Lanes(Batch lanes) : all(lanes) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Lanes(Number each) : all(static_cast<Entry>(each)) {}

  friend Lanes operator-(Lanes a) { return -a.all; }
  friend Lanes operator+(Lanes a, Lanes b) { return a.all + b.all; }
  friend Lanes operator-(Lanes a, Lanes b) { return a.all - b.all; }
  friend Lanes operator*(Lanes a, Lanes b) { return a.all * b.all; }
  friend Lanes operator/(Lanes a, Lanes b) { return a.all / b.all; }
  friend Lanes& operator+=(Lanes& a, Lanes b) { return a = a + b; }

  friend Mask operator==(Lanes a, Lanes b) { return a.all == b.all; }
  friend Mask operator!=(Lanes a, Lanes b) { return a.all != b.all; }
  friend Mask operator<(Lanes a, Lanes b) { return a.all < b.all; }
  friend Mask operator<=(Lanes a, Lanes b) { return a.all <= b.all; }
  friend Mask operator>(Lanes a, Lanes b) { return a.all > b.all; }
  friend Mask operator>=(Lanes a, Lanes b) { return a.all >= b.all; }

  friend Lanes select(Mask holds, Lanes x, Lanes otherwise) {
    return simd::select(holds, x.all, otherwise.all);
  }
  friend Lanes min(Lanes a, Lanes b) { return simd::min(a.all, b.all); }
  friend Lanes max(Lanes a, Lanes b) { return simd::max(a.all, b.all); }
  friend Lanes abs(Lanes a) { return simd::abs(a.all); }
  friend Lanes copysign(Lanes a, Lanes sign) { return simd::copysign(a.all, sign.all); }
  friend Lanes sqrt(Lanes a) { return simd::sqrt(a.all); }
  friend Lanes reciprocal(Lanes a) { return 1 / a; }
  friend Lanes quick_reciprocal(Lanes a) { return 1 / a; }
  friend Root<Lanes> root(Lanes a) { return {sqrt(a), 1 / sqrt(a)}; }

  Batch all;
};

/// The vector of `value(lane)`.
template <class V, class Value>
V gather(const Value& value) {
  typename V::Entry entries[V::size];
  for (int lane = 0; lane < V::size; ++lane) entries[lane] = value(lane);
  return decltype(V::all)::load_unaligned(entries);
}

/// Calls `use(lane, its entry)`.
template <class V, class Use>
void scatter(V each, const Use& use) {
  typename V::Entry entries[V::size];
  each.all.store_unaligned(entries);
  for (int lane = 0; lane < V::size; ++lane) use(lane, entries[lane]);
}

template <class Mask, class S>
void exchange_where(Mask moves, S& x, S& y) {
  const S kept = x;
  x = select(moves, y, x);
  y = select(moves, kept, y);
}

/// What holds a scalar of the caller's in each lane, for the instruction set being compiled.
template <class T, class V = Lanes<xsimd::batch<Real<T>>>>
using Wide = std::conditional_t<is_complex<T>, Complex<V>, V>;

}  // namespace cpu

template <class Batch>
struct Format<cpu::Lanes<Batch>> : Format<typename Batch::value_type> {};

}  // namespace covey::kernels
