// What the operations' plans share. A plan picks the kernel for a problem and a card, and calls
// `go(kernel, launch)`, once or for each of a few kernels in turn. It is plain C++, so the tests
// run the same choices on host threads.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

#include "kernels/math/scalar.h"
#include "kernels/runtime/cuda/covered.h"
#include "kernels/runtime/cuda/fragment.h"
#include "kernels/runtime/cuda/launch.h"
#include "kernels/tuning/hopper/elastic.h"
#include "kernels/tuning/table.h"

namespace covey::kernels {

/// The most for a block-tier kernel with up to 128 registers per thread.
inline constexpr int block_tier_threads = 512;

/// A test build for a machine with no GPU compiles only one size class in so many. The scalar types
/// take different ones.
template <class T>
constexpr bool is_compiled([[maybe_unused]] std::size_t row) {
#ifdef COVEY_ONE_CLASS_IN
  return row % COVEY_ONE_CLASS_IN == 2 * is_complex<T> + (sizeof(Real<T>) > sizeof(float));
#else
  return true;
#endif
}

/// Calls `go(kernel, launch)` if a register kernel holds its problem and fits the card, and returns
/// whether it does.
template <class RegisterKernel, class Go>
bool try_kernel(const RegisterKernel& kernel, const Card& card, const Go& go) {
  if (!kernel.fits() || kernel.launch().shared_bytes > card.shared_bytes) return false;
  go(kernel, kernel.launch());
  return true;
}

/// The same for a kernel with an `ElasticGrid`, at the quickest of its widths that will do.
template <class RegisterKernel, class Class, class Problem, class Go>
bool try_widths(const Problem& problem, const Card& card, const Go& go) {
  if (!RegisterKernel::suits(problem)) return false;
  int best = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int width = Class::least_row_lanes; width <= Class::row_lanes; width *= 2) {
    try_kernel(RegisterKernel{problem, width}, card, [&](const auto& kernel, const Launch&) {
      // A long stream through a fixed width pays only for a batch that fills the card.
      const std::int64_t threads = problem.status.batch * kernel.grid.lanes();
      if (!Class::is_elastic && kernel.passes() > 1 &&
          2 * threads < hopper::threads_to_fill(Class::registers) * card.multiprocessors)
        return;
      const double time = hopper::elastic_time(card.multiprocessors, Class::registers, threads,
                                               width, kernel.passes());
      if (time < least) best = width;
      least = min(least, time);
    });
  }
  return best > 0 && try_kernel(RegisterKernel{problem, best}, card, go);
}

/// How well a matrix must fill a size class of fixed width. One that fills it less is quicker in an
/// elastic class.
enum class Fit : std::uint8_t {
  any,
  /// It has over half of the rows, and would not fit an elastic class of half the columns, rounded
  /// down to a power of two.
  loose,
  /// It is also near enough to square for a square class, which costs about as much as the longer
  /// side does.
  snug
};

/// The matrix that a size class is to hold.
template <class Problem>
auto factored(const Problem& problem) {
  if constexpr (requires { problem.dense(); }) {
    return problem.dense();
  } else {
    return problem.a;
  }
}

template <class T>
constexpr bool has_fit(const View<T>& a, const TunedClass& tuned, Fit fit) {
  if (fit == Fit::any) return true;
  if (2 * a.rows <= tuned.rows || 2 * a.columns <= std::bit_floor<unsigned>(tuned.columns))
    return false;
  return fit == Fit::loose || tuned.rows > tuned.columns ||
         a.rows < hopper::too_tall_for_square(tuned.rows) * a.columns;
}

/// See `TunedClass::least_fill`.
template <class T>
constexpr bool fills(const View<T>& a, const TunedClass& tuned) {
  int rows = tuned.rows / tuned.row_lanes * tuned.least_row_lanes;
  while (rows < min<std::int64_t>(a.rows, tuned.rows)) rows *= 2;
  return a.rows <= rows && 100 * a.rows > tuned.least_fill * rows && 2 * a.columns > tuned.columns;
}

template <const TuningTable& Table, std::size_t Row>
using ClassAt = SizeClass<Table.classes[Row].rows, Table.classes[Row].columns,
                          Table.classes[Row].row_lanes, Table.classes[Row].column_lanes,
                          Table.classes[Row].registers, Table.classes[Row].least_row_lanes>;

/// Whether the card's code has this size class, and the class's own conditions hold.
template <template <class> class Problem, class T>
bool may_take(const TunedClass& tuned, const Problem<T>& problem, const Card& card) {
  const auto a = factored(problem);
  return coverage_needed<T>(tuned) <= card.coverage && problem.status.batch <= tuned.max_batch &&
         a.rows >= tuned.least_rows && a.columns >= tuned.least_columns &&
         a.columns <= tuned.most_columns && (tuned.least_fill == 0 || fills(a, tuned));
}

template <template <class, class> class RegisterKernel, const TuningTable& Table, std::size_t Row,
          template <class> class Problem, class T, class Go>
bool try_size_class(const Problem<T>& problem, const Card& card, const Go& go, Fit fit) {
  constexpr TunedClass tuned = Table.classes[Row];
  if constexpr (is_compiled<T>(Row)) {
    using Class = ClassAt<Table, Row>;
    using Chosen = RegisterKernel<T, Class>;
    if (!may_take(tuned, problem, card)) return false;
    const auto go_covered = covered<coverage_needed<T>(tuned)>(go);
    if constexpr (requires { &Chosen::grid; }) {
      return try_widths<Chosen, Class>(problem, card, go_covered);
    } else if constexpr (requires { &Chosen::card; }) {
      return try_kernel(Chosen{problem, card}, card, go_covered);
    } else {
      return has_fit(factored(problem), tuned, fit) &&
             try_kernel(Chosen{problem}, card, go_covered);
    }
  }
  return false;
}

/// Calls `go(kernel, launch)` for the first size class that holds the problem and fits the card,
/// and returns whether there was one. The classes come from the table for the card's generation.
/// The last table is the fallback for every other card.
template <template <class, class> class RegisterKernel, const TuningTable& Table,
          const TuningTable&... Others, class Problem, class Go>
bool try_register_tier(const Problem& problem, const Card& card, const Go& go, Fit fit = Fit::any) {
  if constexpr (sizeof...(Others) > 0) {
    if (card.generation != Table.generation)
      return try_register_tier<RegisterKernel, Others...>(problem, card, go, fit);
  }
  return [&]<std::size_t... Rows>(std::index_sequence<Rows...>) {
    return (try_size_class<RegisterKernel, Table, Rows>(problem, card, go, fit) || ...);
  }(std::make_index_sequence<Table.classes.size()>{});
}

/// `try_register_tier` for classes of fixed width, where a later one can be the quicker: a QR skips
/// the first steps of a larger class, and a last panel may be nearly empty. If any class has the
/// `fit`, this takes the class with the least `work_of(tuned class, kernel)`.
template <template <class, class> class RegisterKernel, const TuningTable& Table,
          const TuningTable&... Others, class Problem, class Go, class WorkOf>
bool try_least_work(const Problem& problem, const Card& card, const Go& go, Fit fit,
                    const WorkOf& work_of) {
  if constexpr (sizeof...(Others) > 0) {
    if (card.generation != Table.generation)
      return try_least_work<RegisterKernel, Others...>(problem, card, go, fit, work_of);
  }
  return [&]<std::size_t... Rows>(std::index_sequence<Rows...>) {
    std::size_t best = 0;
    double least = std::numeric_limits<double>::infinity();
    bool any_has_fit = false;
    [[maybe_unused]] const auto weigh = [&](std::size_t row) {
      return [&, row](const auto& kernel, const Launch& /*launch*/) {
        any_has_fit = any_has_fit || has_fit(factored(problem), Table.classes[row], fit);
        const double work = work_of(Table.classes[row], kernel);
        if (work < least) best = row;
        least = min(least, work);
      };
    };
    (try_size_class<RegisterKernel, Table, Rows>(problem, card, weigh(Rows), Fit::any), ...);
    return any_has_fit && ((Rows == best && try_size_class<RegisterKernel, Table, Rows>(
                                                problem, card, go, Fit::any)) ||
                           ...);
  }(std::make_index_sequence<Table.classes.size()>{});
}

/// Launches a block-tier kernel in shared memory if the card has `bytes` of it, and otherwise in
/// the workspace.
template <class InShared, class InWorkspace, class Go>
void plan_block_tier(const InShared& in_shared, const InWorkspace& in_workspace, const Card& card,
                     int threads, std::size_t bytes, const Go& go) {
  const std::int64_t batch = in_shared.problem.status.batch;
  if (bytes <= card.shared_bytes) {
    go(in_shared, block_launch(Space::shared, card, batch, threads, bytes));
  } else {
    go(in_workspace, block_launch(Space::workspace, card, batch, threads, bytes));
  }
}

/// The same problem, in the kernels' own scalar type.
template <template <class> class Problem, class T>
Problem<Native<T>> native(const Problem<T>& problem) {
  return std::bit_cast<Problem<Native<T>>>(problem);
}

}  // namespace covey::kernels
