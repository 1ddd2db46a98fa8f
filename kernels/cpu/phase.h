// The convention of `kernels/math/phase.h`, lane by lane.
#pragma once

#include "covey/detail/arguments.h"
#include "kernels/cpu/matrix.h"
#include "kernels/math/phase.h"

namespace covey::kernels::cpu {

/// Makes the reference entry real and positive or, where that is zero, the first strong one.
/// `unit` brings the entries near 1.
template <class S, int Span>
void fix_phase(Column<S, Span> x, int n, int reference, Real<S> unit = 1) {
  using V = Real<S>;
  S anchor{};
  V row = 0;
  V largest2 = 0;
  x.for_each(0, n, [&](S chunk) { largest2 = max(largest2, abs2(chunk * unit)); });
  largest2 = greatest<Span>(largest2);
  const auto take = [&](auto wins, int i) {
    anchor = select(wins, x.get(i), anchor);
    row = select(wins, i, row);
  };
  for (int i = n - 1; i >= 0; --i) take(is_strong(x.get(i) * unit, largest2), i);
  if (reference != detail::no_phase_reference) take(!is_zero(x.get(reference)), reference);

  if constexpr (is_complex<S>) {
    // A reference entry can be too small to square.
    anchor = anchor * two_to(shift_for(size_of(anchor)));
    const S turn = conj(anchor) * root(abs2(anchor)).inverse;
    x.update(0, n, [&](S entry, int c) {
      const S turned = entry * turn;
      return S{turned.re, select(x.rows_of(c) == row, 0, turned.im)};
    });
  } else {
    x.scale(0, n, copysign(V{1}, anchor));
  }
}

}  // namespace covey::kernels::cpu
