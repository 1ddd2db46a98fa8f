#pragma once

#include <cmath>
#include <cstdint>

#include "host_ref/eigen_views.h"
#include "lib/call/loading.h"

namespace covey::host_ref {

/// Loads the diagonal of `a`. Returns false if the loading is negative or not finite.
template <class W, class R>
bool add_loading(Matrix<W>& a, const detail::Loading<R>& loading, std::int64_t matrix) {
  const Real<W> share = loading.of_each.rows > 0 ? loading.of_each(matrix) : loading.of_all;
  if (share < 0 || !std::isfinite(share)) return false;
  if (a.size() > 0) a.diagonal().array() += share * a.diagonal().cwiseAbs().mean();
  return true;
}

}  // namespace covey::host_ref
