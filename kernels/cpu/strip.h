// Moves a row of chunks to or from the caller's memory, in the widest accesses that its strides
// allow.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "kernels/cpu/lanes.h"

namespace covey::kernels::cpu {

/// Lane l of chunk k goes with `global[l * lane_stride + k * step]`. A const T is loaded, and any
/// other stored.
template <class T, class S>
struct Strip {
  using V = Real<S>;
  using Entry = typename V::Entry;
  static constexpr bool loads = std::is_const_v<T>;
  static constexpr int parts = is_complex<S> ? 2 : 1;
  static constexpr std::uint32_t every_lane = (1U << V::size) - 1;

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
    // Wider squares take more shuffles for each entry.
    strip.template move_transposed<min<int>(V::size, 32 / sizeof(Entry))>();
  }

 private:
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
    using Batch = xsimd::batch<std::remove_const_t<T>>;
    for (int k = 0; k < length; ++k) {
      S& chunk = local[k * local_step];
      if constexpr (loads && is_complex<S>) {
        const auto entries = Batch::load_unaligned(global + k * step);
        chunk = {entries.real(), entries.imag()};
      } else if constexpr (loads) {
        chunk = Batch::load_unaligned(global + k * step);
      } else if constexpr (is_complex<S>) {
        Batch(chunk.re.all, chunk.im.all).store_unaligned(global + k * step);
      } else {
        chunk.all.store_unaligned(global + k * step);
      }
    }
  }

  /// In squares of `Side` lanes by `Side` real numbers. The last may overlap the one before.
  template <int Side>
  void move_transposed() const {
    const int reals = length * parts;
    if (reals < Side) {
      if constexpr (Side * sizeof(Entry) > 16) return move_transposed<Side / 2>();
      return move_singly(every_lane);
    }
    for (int done = 0; done < reals; done += Side) {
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
