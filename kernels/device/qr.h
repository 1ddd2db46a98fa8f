// QR and least squares of a matrix that the caller's group holds.
#pragma once

#include "covey/status.h"
#include "kernels/device/guest.h"
#include "kernels/qr/in_memory.h"
#include "kernels/qr/least_squares.h"

namespace covey::kernels {

template <class T>
struct GuestQr {
  using Scalings = Scaling<Real<T>>;

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int columns) {
    return guest_bytes<Scalings>(columns);
  }

  template <Group G>
  COVEY_DEVICE static Status factor(G group, Tile<T> a, T* tau, void* scratch) {
    group.sync();  // The caller has written the matrix before teams read their columns.
    const Status status = householder_qr(group, width_for(group, a), a, tau,
                                         static_cast<Scalings*>(scratch), {}, Tile<T>{});
    group.sync();  // The factors are final before the caller reads them.
    return status;
  }

  template <Group G>
  COVEY_DEVICE static void form(G group, Tile<T> factors, const T* tau, Tile<T> q) {
    group.sync();  // The caller has done with q, and written the factors, before either is used.
    form_q(group, width_for(group, q), factors, tau, 0, q, false);
    group.sync();  // Q is final before the caller reads it.
  }
};

/// The scratch holds tau, and the scalings of A's columns and then of B's.
template <class T>
struct GuestLstsq {
  using R = Real<T>;

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int columns, int right_hand_sides) {
    return guest_bytes<T>(columns) + guest_bytes<Scaling<R>>(columns + right_hand_sides);
  }

  template <Group G>
  COVEY_DEVICE static Status solve(G group, Tile<T> a, Tile<T> b, R* residual_norms,
                                   void* scratch) {
    const int n = a.columns;
    T* const tau = static_cast<T*>(scratch);
    auto* const scalings = reinterpret_cast<Scaling<R>*>(tau + n);
    const int width = width_for(group, a);
    const int solvers = width_for(group, b);

    group.sync();  // The caller has written A and B before teams read their columns.
    const Magnitude of_input = max(scale_columns(group, width, a, scalings),
                                   scale_columns(group, solvers, b, scalings + n));
    triangularise(group, width, a, tau);
    apply_reflectors<true>(group, a, tau, b);
    group.sync();  // Q^H B is whole before other teams take its columns, and tau is free.
    const Status status =
        solve_least_squares<G, T>(group, solvers, {a, b, scalings, of_input}, residual_norms, tau);
    group.sync();  // The results are final before the caller reads them.
    return status;
  }
};

}  // namespace covey::kernels
