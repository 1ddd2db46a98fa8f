// Moves a row of chunks to or from the caller's memory, in the widest accesses that its strides
// allow.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "kernels/runtime/cpu/lanes.h"

namespace covey::kernels::cpu {

constexpr std::uint32_t lowest_bits(int count) { return (std::uint64_t{1} << count) - 1; }

/// Lane l of chunk k goes with `global[l * lane_stride + k * step]`. A const T is loaded, and any
/// other stored.
template <class T, class S>
struct Strip {
  using V = Real<S>;
  using Entry = typename V::Entry;
  static constexpr bool loads = std::is_const_v<T>;
  static constexpr int parts = is_complex<S> ? 2 : 1;
  static constexpr std::uint32_t every_lane = lowest_bits(V::size);

  T* global;
  std::int64_t lane_stride;
  std::int64_t step;
  S* local;
  int local_step;
  int length;

  /// Lanes whose bits are not set are loaded as zeros, and are not stored.
  COVEY_ROUTINE static void move(const Strip& given, std::uint32_t lanes) {
    // Member by member: a wider load would wait for the caller's stores to reach the cache.
    const Strip strip{given.global, given.lane_stride, given.step,
                      given.local,  given.local_step,  given.length};
    if (lanes != every_lane) return strip.move_singly(lanes);
    if (strip.lane_stride == 1) return strip.move_whole();
    if (strip.step != 1) return strip.move_singly(lanes);
    if constexpr (parts == 1) {
      // Pairs that follow each other lie as complex numbers do.
      if (strip.length == 2 && strip.lane_stride == 2)
        return move_pairs(strip.global, strip.local[0], strip.local[strip.local_step]);
    }
    // Wider squares take more shuffles for each entry.
    strip.template move_transposed<min<int>(Native::size, 32 / sizeof(Entry))>();
  }

 private:
  using Native = xsimd::batch<Entry>;
  using Reals = std::conditional_t<loads, const Entry, Entry>;

  void move_singly(std::uint32_t lanes) const {
    for (int k = 0; k < length; ++k) {
      if (loads && lanes != every_lane) local[k * local_step] = S{};
      auto* const chunk = reinterpret_cast<Entry*>(local + k * local_step);
      const auto move_lane = [&](int lane) {
        auto* const entry = reinterpret_cast<Reals*>(global + lane * lane_stride + k * step);
        for (int part = 0; part < parts; ++part) {
          if constexpr (loads) {
            chunk[part * V::size + lane] = entry[part];
          } else {
            entry[part] = chunk[part * V::size + lane];
          }
        }
      };
      if (lanes == every_lane) {
        COVEY_UNROLLED
        for (int lane = 0; lane < V::size; ++lane) move_lane(lane);
      } else {
        for (std::uint32_t left = lanes; left != 0; left &= left - 1)
          move_lane(__builtin_ctz(left));
      }
    }
  }

  void move_whole() const {
    for (int k = 0; k < length; ++k) {
      S& chunk = local[k * local_step];
      if constexpr (is_complex<S>) {
        move_pairs(reinterpret_cast<Reals*>(global + k * step), chunk.re, chunk.im);
      } else if constexpr (loads) {
        chunk = decltype(V::all)::load_unaligned(global + k * step);
      } else {
        chunk.all.store_unaligned(global + k * step);
      }
    }
  }

  static void move_pairs(Reals* pairs, V& firsts, V& seconds) {
    using Pair = std::conditional_t<loads, const std::complex<Entry>, std::complex<Entry>>;
    using Batch = xsimd::batch<std::complex<Entry>>;
    const auto move_from = [&](int lane, Native& first, Native& second) {
      Pair* const outer = reinterpret_cast<Pair*>(pairs) + lane;
      if constexpr (loads) {
        const auto entries = Batch::load_unaligned(outer);
        first = entries.real();
        second = entries.imag();
      } else {
        Batch(first, second).store_unaligned(outer);
      }
    };
    if constexpr (V::size == Native::size) {
      move_from(0, firsts.all, seconds.all);
    } else {
      move_from(0, firsts.all.low, seconds.all.low);
      move_from(Native::size, firsts.all.high, seconds.all.high);
    }
  }

  /// In squares of `Side` lanes by `Side` real numbers. The last may overlap the one before, but
  /// is not worth its shuffles for a single entry.
  template <int Side>
  void move_transposed() const {
    const int reals = length * parts;
    if (reals < Side) {
      if constexpr (Side * sizeof(Entry) > 16) return move_transposed<Side / 2>();
      return move_singly(every_lane);
    }
    for (int done = 0; done < reals; done += Side) {
      if (parts == 1 && done == reals - 1) {
        const Strip last{
            global + done, lane_stride, step, local + done * local_step, local_step, 1};
        return last.move_singly(every_lane);
      }
      const int first = min(done, reals - Side);
      for (int lane = 0; lane < V::size; lane += Side) {
        move_square<Side>(reinterpret_cast<Reals*>(global + lane * lane_stride) + first,
                          reinterpret_cast<Entry*>(local + first / parts * local_step) + lane);
      }
    }
  }

  template <int Side>
  void move_square(Reals* outer, Entry* inner) const {
    using Row = xsimd::make_sized_batch_t<Entry, Side>;
    const auto in_view = [&](int lane) { return outer + lane * lane_stride * parts; };
    const auto in_chunks = [&](int real) {
      return inner + (real / parts * local_step * parts + real % parts) * V::size;
    };
    Row square[Side];
    COVEY_UNROLLED
    for (int i = 0; i < Side; ++i)
      square[i] = Row::load_unaligned(loads ? in_view(i) : in_chunks(i));
    xsimd::transpose(square, square + Side);
    COVEY_UNROLLED
    for (int i = 0; i < Side; ++i) {
      if constexpr (loads) {
        square[i].store_unaligned(in_chunks(i));
      } else {
        square[i].store_unaligned(in_view(i));
      }
    }
  }
};

}  // namespace covey::kernels::cpu
