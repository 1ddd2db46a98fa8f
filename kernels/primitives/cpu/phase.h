// The convention of `kernels/math/phase.h`, lane by lane.
#pragma once

#include "covey/detail/call.h"
#include "kernels/math/phase.h"
#include "kernels/runtime/cpu/matrix.h"

namespace covey::kernels::cpu {

/// Makes the reference entry real and positive or, where that is zero, the first strong one.
/// `unit` brings the entries near 1. Returns the factor that has done so.
template <class S, int Span>
S fix_phase(Column<S, Span> x, int n, int reference, Real<S> unit = 1) {
  using V = Real<S>;
  S anchor = x.get(n - 1);  // If no earlier entry is strong, the last one is.
  V row = n - 1;
  V largest2 = 0;
  x.for_each(0, n, [&](S chunk) { largest2 = max(largest2, abs2(chunk * unit)); });
  largest2 = greatest<Span>(largest2);
  const auto take = [&](auto wins, int i) {
    anchor = select(wins, x.get(i), anchor);
    row = select(wins, i, row);
  };
  for (int i = n - 2; i >= 0; --i) take(is_strong(x.get(i) * unit, largest2), i);
  if (reference != detail::no_phase_reference) take(!is_zero(x.get(reference)), reference);

  const S turn = turn_for(anchor);
  x.update(0, n, [&](S entry, int c) { return turned(entry, turn, x.rows_of(c) == row); });
  return turn;
}

}  // namespace covey::kernels::cpu
