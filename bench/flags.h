// Random matrices are now and then too near singular to be solved. This checks that those which
// were flagged deserved it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "bench/condition.h"
#include "bench/matrices.h"
#include "bench/trial.h"
#include "covey/status.h"
#include "fixtures/matrices.h"

namespace covey::bench {

/// The numbers of the matrices with this status: all, or `most` that are spread over the batch.
inline std::vector<std::int64_t> some_with(Status wanted, const std::vector<Status>& statuses,
                                           std::int64_t most) {
  std::vector<std::int64_t> all;
  for (std::int64_t i = 0; i < std::ssize(statuses); ++i) {
    if (statuses[i] == wanted) all.push_back(i);
  }
  std::vector<std::int64_t> some = spread_over(std::ssize(all), most);
  for (std::int64_t& number : some) number = all[number];
  return some;
}

/// For matrices of n columns. `matrix(number)` returns one, or its adjoint if it is wide.
template <class T, class Matrix>
void require_flags_deserved(const std::vector<Status>& statuses, int n, bool is_square,
                            const Matrix& matrix) {
  // The condition number, with unit columns, that covey promises to solve.
  constexpr double always_solved_below = 0.002 / fixtures::eps<T>;
  const std::int64_t flagged = std::ranges::count(statuses, Status::rank_deficient);
  require(flagged + std::ranges::count(statuses, Status::ok) == std::ssize(statuses),
          "a status is neither ok nor rank_deficient");

  // With unit columns, a random real square matrix has a norm of about 2, and a singular value
  // below t with a probability of about n t. Complex entries or more rows at least square that.
  // Chance passes the limit in fewer than one batch in 10^8.
  const double share = 2 * n / always_solved_below;
  const double mean = static_cast<double>(statuses.size()) *
                      (detail::is_complex<T> || !is_square ? share * share : share);
  require(static_cast<double>(flagged) <= mean + 6 * std::sqrt(mean) + 6,
          "more matrices are rank_deficient than chance allows");
  for (const std::int64_t number : some_with(Status::rank_deficient, statuses, 32)) {
    require(condition_of(matrix(number)) >= always_solved_below,
            "a sound matrix is rank_deficient");
  }
}

}  // namespace covey::bench
