// What each operation returns for a batch in host memory, on any executor, to be compared.
#pragma once

#include <algorithm>
#include <complex>

#include "covey/detail/host_batch.h"
#include "covey/eig.h"
#include "covey/eigh.h"
#include "covey/lstsq.h"
#include "covey/power.h"
#include "covey/qr.h"
#include "covey/solve.h"
#include "covey/status.h"
#include "covey/svd.h"

namespace covey::detail {

template <class T>
struct QrAnswer {
  template <class Executor>
  QrAnswer(const Executor& executor, HostBatch<T>& a)
      : q(a.view().batch, a.view().rows, std::min(a.view().rows, a.view().columns)),
        r(a.view().batch, q.view().columns, a.view().columns),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor, [](const auto& on, auto... views) { covey::qr(on, views...); }, a, q, r, status);
  }

  HostBatch<T> q;
  HostBatch<T> r;
  HostBatch<Status> status;
};

template <class T>
struct LstsqAnswer {
  template <class Executor>
  LstsqAnswer(const Executor& executor, HostBatch<T>& a, HostBatch<T>& b)
      : x(a.view().batch, a.view().columns, b.view().columns),
        residual_norms(a.view().batch, b.view().columns, 1),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor, [](const auto& on, auto... views) { covey::lstsq(on, views...); }, a, b, x,
        residual_norms, status);
  }

  HostBatch<T> x;
  HostBatch<Real<T>> residual_norms;
  HostBatch<Status> status;
};

template <class T>
struct SolveAnswer {
  template <class Executor>
  SolveAnswer(const Executor& executor, HostBatch<T>& a, HostBatch<T>& b, Assume assume,
              Triangle triangle)
      : x(a.view().batch, a.view().columns, b.view().columns), status(a.view().batch, 1, 1) {
    call_from_host(
        executor,
        [&](const auto& on, auto... views) { covey::solve(on, views..., {assume, triangle}); }, a,
        b, x, status);
  }

  HostBatch<T> x;
  HostBatch<Status> status;
};

template <class T>
struct PowerAnswer {
  template <class Executor>
  PowerAnswer(const Executor& executor, HostBatch<T>& a)
      : values(a.view().batch, 1, 1),
        vectors(a.view().batch, a.view().rows, 1),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor, [](const auto& on, auto... views) { covey::power_iteration(on, views...); }, a,
        values, vectors, status);
  }

  HostBatch<T> values;
  HostBatch<T> vectors;
  HostBatch<Status> status;
};

template <class T>
struct EighAnswer {
  template <class Executor>
  EighAnswer(const Executor& executor, HostBatch<T>& a, Triangle triangle)
      : values(a.view().batch, a.view().rows, 1),
        vectors(a.view().batch, a.view().rows, a.view().rows),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor,
        [&](const auto& on, auto... views) { covey::eigh(on, views..., {.triangle = triangle}); },
        a, values, vectors, status);
  }

  HostBatch<Real<T>> values;
  HostBatch<T> vectors;
  HostBatch<Status> status;
};

template <class T>
struct EigAnswer {
  template <class Executor>
  EigAnswer(const Executor& executor, HostBatch<T>& a)
      : values(a.view().batch, a.view().rows, 1),
        vectors(a.view().batch, a.view().rows, a.view().rows),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor, [](const auto& on, auto... views) { covey::eig(on, views...); }, a, values,
        vectors, status);
  }

  HostBatch<std::complex<Real<T>>> values;
  HostBatch<std::complex<Real<T>>> vectors;
  HostBatch<Status> status;
};

template <class T>
struct SvdAnswer {
  template <class Executor>
  SvdAnswer(const Executor& executor, HostBatch<T>& a)
      : u(a.view().batch, a.view().rows, std::min(a.view().rows, a.view().columns)),
        values(a.view().batch, u.view().columns, 1),
        vh(a.view().batch, u.view().columns, a.view().columns),
        status(a.view().batch, 1, 1) {
    call_from_host(
        executor, [](const auto& on, auto... views) { covey::svd(on, views...); }, a, u, values, vh,
        status);
  }

  HostBatch<T> u;
  HostBatch<Real<T>> values;
  HostBatch<T> vh;
  HostBatch<Status> status;
};

}  // namespace covey::detail
