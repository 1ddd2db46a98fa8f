// The Q of an m x n matrix, from the `factors` and `tau` that `qr_in_place` or LAPACK's geqrf left.
// Only the reflectors, below the diagonal, are read. Q is m x m.
#pragma once

#include "covey/detail/call.h"
#include "covey/status.h"
#include "covey/view.h"

namespace covey {

struct ApplyQOptions {
  bool adjoint = false;  ///< Multiply by Q^H.
};

namespace detail {
template <class T>
struct ApplyQProblem;
}  // namespace detail

/// Writes Q c. `c` has m rows and any number of columns, and `product` may be the view `c` itself.
template <class Executor, detail::Scalar T>
void apply_q(const Executor& executor, detail::Input<T> factors, detail::Input<T> tau,
             detail::Input<T> c, View<T> product, View<Status> status,
             const ApplyQOptions& options = {}) {
  detail::submit<detail::ApplyQProblem<T>>(
      executor,
      detail::Call(
          "apply_q",
          {{"factors", factors}, {"tau", tau}, {"c", c}, {"product", product}, {"status", status}},
          {{"adjoint", options.adjoint}}));
}

/// Writes the first columns of Q: as many as `q` has, up to m.
template <class Executor, detail::Scalar T>
void form_q(const Executor& executor, detail::Input<T> factors, detail::Input<T> tau, View<T> q,
            View<Status> status) {
  detail::submit<detail::ApplyQProblem<T>>(
      executor,
      detail::Call("form_q", {{"factors", factors}, {"tau", tau}, {"q", q}, {"status", status}},
                   {{"q.columns", q.columns}}));
}

}  // namespace covey
