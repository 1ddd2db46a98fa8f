#pragma once

#include <cstdint>

#include "covey/view.h"
#include "kernels/math/portable.h"

namespace covey::kernels {

/// Up to `count` columns, from `first` on.
template <class T>
COVEY_HOST_DEVICE View<T> columns_of(View<T> view, std::int64_t first, std::int64_t count) {
  view.data += first * view.column_stride;
  view.columns = min(count, view.columns - first);
  return view;
}

/// Up to `count` rows, from `first` on.
template <class T>
COVEY_HOST_DEVICE View<T> rows_of(View<T> view, std::int64_t first, std::int64_t count) {
  view.data += first * view.row_stride;
  view.rows = min(count, view.rows - first);
  return view;
}

/// The rows that lie `number` times the view's own further down.
template <class T>
COVEY_DEVICE View<T> part_at(View<T> view, int number) {
  view.data += number * view.rows * view.row_stride;
  return view;
}

}  // namespace covey::kernels
