// Whether strided views share memory.
//
// An element's address is a sum of index * step over three axes. So two views share a byte if a sum
// over their six axes, with each index in its range, can fall in a certain window: a bounded linear
// Diophantine problem, as in NumPy's `shares_memory`. Slices of one array take a few nodes of a
// search. The general problem is a knapsack, so the search has a budget, and views that exhaust it
// pass: sound views are never refused.
//
// Every call comes here, so nothing allocates. Nothing is floating-point either, since the caller
// may have traps on.
#include "lib/call/overlap.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>

#include "lib/call/checks.h"

namespace covey::detail {
namespace {

/// No address space is larger, and sums of a few such numbers cannot overflow.
constexpr std::int64_t most_bytes = std::int64_t{1} << 60;

/// A few milliseconds' work. It always settles whether an output with an axis of up to 4,096
/// overlaps itself: that axis has 8,191 differences of indices, and the other two need no search.
constexpr int most_nodes = 1 << 16;

/// Both ends belong to it.
struct Interval {
  std::int64_t low;
  std::int64_t high;

  std::int64_t size() const { return std::max<std::int64_t>(high - low + 1, 0); }
  Interval operator-(std::int64_t shift) const { return {low - shift, high - shift}; }
};

/// The offsets 0, step, ..., last_index * step, in bytes.
struct Axis {
  std::int64_t step;
  std::int64_t last_index;

  std::int64_t reach() const { return step * last_index; }
};

/// The sums of one offset from each of several axes.
class Sums {
 public:
  /// Keeps the longest step first, and leaves out an axis whose only offset is 0.
  void add(Axis axis) {
    if (axis.reach() == 0) return;
    std::size_t place = count_++;
    for (; place > 0 && axes_[place - 1].step < axis.step; --place) axes_[place] = axes_[place - 1];
    axes_[place] = axis;
    reach_ += axis.reach();
  }

  void add(const Argument& view) {
    for (std::size_t i = 0; i < view.shape.size(); ++i) {
      if (view.shape[i] > 1)
        add({std::abs(view.strides[i]) * view.element_bytes, view.shape[i] - 1});
    }
  }

  std::span<const Axis> axes() const { return std::span(axes_).first(count_); }
  std::int64_t reach() const { return reach_; }

 private:
  std::array<Axis, 6> axes_{};
  std::size_t count_ = 0;
  std::int64_t reach_ = 0;
};

std::int64_t floor_divide(std::int64_t x, std::int64_t step) {
  return x / step - (x % step < 0 ? 1 : 0);
}

/// The k for which k * step, plus something from 0 to `slack`, is in the window.
Interval multiples_near(Interval window, std::int64_t step, std::int64_t slack) {
  return {-floor_divide(slack - window.low, step), floor_divide(window.high, step)};
}

/// The same, among the indices of an axis.
Interval indices_near(Interval window, Axis axis, std::int64_t slack) {
  const auto [low, high] = multiples_near(window, axis.step, slack);
  return {std::max<std::int64_t>(low, 0), std::min(high, axis.last_index)};
}

/// Whether one of these indices times `step`, plus any multiple of `modulus`, is in the window. As
/// in Euclid's algorithm, the step is reduced by the modulus and the two then change places.
bool hits_modulo(Interval window, Interval indices, std::int64_t step, std::int64_t modulus) {
  while (indices.size() > 0) {
    if (window.size() >= modulus) return true;
    window = window - indices.low * step;
    const std::int64_t remainder = step % modulus;
    indices = multiples_near(window, modulus, remainder * (indices.size() - 1));
    if (remainder == 0) return indices.size() > 0;
    step = modulus;
    modulus = remainder;
  }
  return false;
}

/// The `count` axes from number `first` on. Their sum is a multiple of `step`, and only the
/// `multiples` leave the other axes a chance to reach the window.
struct Branch {
  std::size_t first;
  std::size_t count;
  std::int64_t step;
  Interval multiples;
};

/// Tries each axis alone, and each group of the longest steps: in slices of one array, those have
/// a common divisor that the shorter steps can hardly bridge.
Branch narrowest_branch(const Sums& sums, Interval window) {
  const auto branch = [&](std::size_t first, std::size_t count, std::int64_t step,
                          std::int64_t reach) {
    return Branch{first, count, step,
                  indices_near(window, {step, reach / step}, sums.reach() - reach)};
  };
  const std::span axes = sums.axes();
  std::int64_t divisor = axes[0].step;
  std::int64_t reach = axes[0].reach();
  Branch best = branch(0, 1, divisor, reach);
  for (std::size_t i = 1; i < axes.size() && best.multiples.size() > 1; ++i) {
    divisor = std::gcd(divisor, axes[i].step);
    reach += axes[i].reach();
    for (const Branch& other :
         {branch(0, i + 1, divisor, reach), branch(i, 1, axes[i].step, axes[i].reach())}) {
      // A group of all the axes can rule the window out, but leaves no smaller problem.
      const bool helps = other.count < axes.size() || other.multiples.size() == 0;
      if (helps && other.multiples.size() < best.multiples.size()) best = other;
    }
  }
  return best;
}

/// Whether one of the sums is in the window. It answers no once the budget is spent.
// NOLINTNEXTLINE(misc-no-recursion): each level has fewer axes, of at most six.
bool hits(const Sums& sums, Interval window, int& budget) {
  const std::span axes = sums.axes();
  if (axes.empty()) return window.low <= 0 && 0 <= window.high;
  if (axes.size() <= 2) {
    const Interval indices = indices_near(window, axes[0], sums.reach() - axes[0].reach());
    return hits_modulo(window, indices, axes[0].step, axes.back().step);
  }
  const auto [first, count, step, multiples] = narrowest_branch(sums, window);
  Sums chosen;
  Sums others;
  for (std::size_t i = 0; i < axes.size(); ++i)
    (first <= i && i < first + count ? chosen : others).add(axes[i]);
  for (std::int64_t k = multiples.low; k <= multiples.high && budget-- > 0; ++k) {
    if (hits(chosen, {k * step, k * step}, budget) && hits(others, window - k * step, budget))
      return true;
  }
  return false;
}

bool addressable(const Argument& view) {
  std::int64_t bytes = view.element_bytes;
  for (std::size_t i = 0; i < view.shape.size(); ++i) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(view.strides[i], view.shape[i] - 1, &reach) ||
        __builtin_mul_overflow(reach, view.element_bytes, &reach) || reach <= -most_bytes ||
        reach >= most_bytes) {
      return false;
    }
    bytes += std::abs(reach);
  }
  return bytes < most_bytes;
}

/// From the first byte of a non-empty view to its last.
Interval addresses(const Argument& view) {
  const auto origin = reinterpret_cast<std::intptr_t>(view.data);
  Interval bytes{origin, origin + view.element_bytes - 1};
  for (std::size_t i = 0; i < view.shape.size(); ++i) {
    const std::int64_t reach = view.strides[i] * (view.shape[i] - 1) * view.element_bytes;
    (reach < 0 ? bytes.low : bytes.high) += reach;
  }
  return bytes;
}

/// Whether one or more steps along the first axis arrive where steps along the rest do, in either
/// direction.
bool first_axis_meets_rest(std::span<const Axis> axes) {
  std::int64_t rest = 0;
  for (const Axis& axis : axes.subspan(1)) rest += axis.reach();
  if (axes[0].step > rest) return false;
  // Indices are shifted to start from 0: the first from 1, and the others from -last_index.
  Sums moves;
  moves.add({axes[0].step, axes[0].last_index - 1});
  for (const Axis& axis : axes.subspan(1)) moves.add({axis.step, 2 * axis.last_index});
  int budget = most_nodes;
  return hits(moves, Interval{rest, rest} - axes[0].step, budget);
}

bool overlaps_itself(const Argument& view) {
  for (std::size_t i = 0; i < view.shape.size(); ++i) {
    if (view.shape[i] > 1 && view.strides[i] == 0) return true;
  }
  Sums offsets;
  offsets.add(view);
  for (std::span axes = offsets.axes(); axes.size() > 1; axes = axes.subspan(1)) {
    if (first_axis_meets_rest(axes)) return true;
  }
  return false;
}

bool overlap(const Argument& a, const Argument& b) {
  const Interval x = addresses(a);
  const Interval y = addresses(b);
  if (x.high < y.low || y.high < x.low) return false;
  // A byte that is counted up from a's first address and down from b's last has offsets that add
  // up to the distance between those. Its places within two elements make the window's width.
  Sums offsets;
  offsets.add(a);
  offsets.add(b);
  const std::int64_t distance = y.high - x.low;
  int budget = most_nodes;
  return hits(offsets, {distance - (a.element_bytes - 1) - (b.element_bytes - 1), distance},
              budget);
}

}  // namespace

bool identical(const Argument& a, const Argument& b) {
  for (std::size_t i = 0; i < a.shape.size(); ++i) {
    if (a.shape[i] > 1 && a.strides[i] != b.strides[i]) return false;
  }
  return a.data == b.data && a.shape == b.shape;
}

void require_sound_memory(const char* function, std::span<const Argument> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& view = arguments[i];
    if (view.empty()) continue;
    const auto refuse_strides = [&](const char* reason) {
      fail(function, view.name, " has the strides ", view.strides[0], ", ", view.strides[1], ", ",
           view.strides[2], " (batch, row, column), which ", reason);
    };
    if (view.data == nullptr) fail(function, view.name, " is not empty, but its pointer is null");
    if (!addressable(view)) refuse_strides("reach past any address");
    if (view.is_output && overlaps_itself(view)) {
      refuse_strides("make it overlap itself; each element of an output needs its own place");
    }
    for (const Argument& other : arguments.first(i)) {
      if (!other.empty() && (view.is_output || other.is_output) && overlap(view, other)) {
        fail(function, view.name, " overlaps ", other.name, "; an output needs its own memory");
      }
    }
  }
}

Argument require_workspace(const char* function, std::span<std::byte> workspace, std::size_t needed,
                           std::span<const Argument> arguments) {
  if (workspace.size() < needed) {
    fail(function, "the executor's workspace has ", workspace.size(),
         " bytes, but this call needs ", needed, "; see covey::workspace_bytes");
  }
  const Argument used{"workspace", vectors(workspace.data(), 1, static_cast<std::int64_t>(needed))};
  for (const Argument& view : arguments) require_sound_memory(function, std::array{view, used});
  return used;
}

}  // namespace covey::detail
