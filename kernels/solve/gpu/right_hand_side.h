// One column of b on its way to a column of x: scaled, solved for, and scaled back. It may lie in a
// fragment, in a `RegisterTriangle` or in memory, so its entries are reached through
// `for_each(visit)`, which calls `visit(row, entry)` for those that this thread has.
#pragma once

#include <cstdint>

#include "kernels/primitives/gpu/evidence.h"
#include "kernels/primitives/gpu/settle_status.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/solve/scaling.h"

namespace covey::kernels {

/// The exponents by which a row, and the column of the same number, have been multiplied.
struct alignas(4) Shifts {
  std::int16_t row;
  std::int16_t column;
};

/// How b and x are scaled for one matrix. As a rule b goes with its rows, and x with its columns.
template <class T>
struct Units {
  const Shifts* shifts;
  Window<int> window;
  int reach = Format<Real<T>>::bias;  ///< The largest magnitude in `shifts`, or too large to help.
  bool b_goes_with_columns = false;
  bool x_goes_with_rows = false;
  bool conjugates = false;

  COVEY_DEVICE int of_b(int i) const {
    return b_goes_with_columns ? shifts[i].column : shifts[i].row;
  }
  COVEY_DEVICE int of_x(int i) const { return x_goes_with_rows ? shifts[i].row : shifts[i].column; }

  /// Calls `use(scaled)`, where `scaled(entry, e)` multiplies by 2^e. e may differ from `shift` by
  /// any of the `shifts`. Nearly always 2^e is a number, and one product is enough.
  template <class Use>
  COVEY_DEVICE void with_scaling(int shift, Use use) const {
    const auto oriented = [&](T entry) { return select(conjugates, conj(entry), entry); };
    if (reach + max(shift, -shift) < Format<Real<T>>::bias) [[likely]]
      return use([&](T entry, int e) { return oriented(entry) * power_of_two<Real<T>>(e); });
    use([&](T entry, int e) { return times_power_of_two(oriented(entry), e); });
  }
};

/// What is known of one matrix's status.
struct Findings {
  Verdict<> of_matrix;  ///< All of the matrix's threads agree on this.
  /// Whether other blocks have right-hand sides of it too; see `settle_status.h`.
  bool leaves_marks = false;
  Verdict<> own = of_matrix;  ///< This adds the entries of b and x that one thread has seen.
};

template <class T>
struct RightHandSide {
  using R = Real<T>;

  /// `team` is the threads that hold the column.
  template <Group G, class ForEach>
  COVEY_DEVICE static RightHandSide scale(Subgroup<G> team, const Units<T>& units,
                                          ForEach for_each) {
    Magnitude peak = 0;
    int largest = no_exponent<R>;
    for_each([&](int i, const T& b) {
      peak = max(peak, magnitude(b));
      if (!is_zero(b)) largest = max(largest, exponent<R>(magnitude(b)) + units.of_b(i));
    });
    const int shift = units.window.shift(team.reduce(largest, Max{}));
    units.with_scaling(shift, [&](auto scaled) {
      for_each([&](int i, T& b) { b = scaled(b, units.of_b(i) + shift); });
    });
    return {shift, peak};
  }

  /// Sets the column to the identity's column j, scaled.
  template <class ForEach>
  COVEY_DEVICE static RightHandSide set_to_unit(int j, const Units<T>& units, ForEach for_each) {
    const int shift = units.window.shift(units.of_b(j));
    const auto one = power_of_two<R>(units.of_b(j) + shift);
    for_each([&](int i, T& b) { b = i == j ? one : 0; });
    return {shift, 0};
  }

  /// The matrix's first row is the row `first`.
  template <Group G, class ForEach>
  COVEY_DEVICE void unscale(Subgroup<G> team, const Units<T>& units, int first, Findings& findings,
                            ForEach for_each) const {
    Evidence<R> evidence{.largest_input = peak};
    units.with_scaling(shift, [&](auto scaled) {
      for_each([&](int i, T& x) { x = scaled(x, units.of_x(i) - shift); });
    });
    for_each([&](int, const T& x) {
      evidence.largest_output = max(evidence.largest_output, magnitude(x));
    });
    const int code = max(evidence.verdict().code, findings.of_matrix.code);
    findings.own.code = max(findings.own.code, code);
    if (!findings.leaves_marks) return;
    const Verdict<> of_column{team.reduce(code, Max{})};
    for_each([&](int i, T& x) {
      if (i == first && !of_column.is_ok()) x = mark_of<R>(of_column.status());
    });
  }

  int shift;
  Magnitude peak;  ///< Of this thread's entries of b.
};

/// Calls `visit(i)` for this thread's rows from `begin` to `end`. Row i is always the same
/// thread's.
template <Group G, class Visit>
COVEY_DEVICE void for_own_rows(Subgroup<G> group, int begin, int end, Visit visit) {
  // In the register tier the count is a constant, and the loop unrolls.
  for (int done = 0; done < end; done += group.size()) {
    const int i = done + group.thread_rank();
    if (i >= begin && i < end) visit(i);
  }
}

}  // namespace covey::kernels
