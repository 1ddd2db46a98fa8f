// QR of a matrix that a group of the user's kernel holds.
#pragma once

#include "covey/status.h"
#include "kernels/device/arguments.h"
#include "kernels/qr/gpu/driver.h"

namespace covey::kernels {

template <class T>
struct DeviceQr {
  using Scalings = Scaling<Real<T>>;

  COVEY_HOST_DEVICE static constexpr std::size_t bytes(int columns) {
    return round_up(sizeof(Scalings) * columns, device_scratch_alignment);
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

}  // namespace covey::kernels
