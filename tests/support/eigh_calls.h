// The Hermitian eigensolver as a function of a batch, and what its results must satisfy.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "tests/support/target.h"

namespace covey::testing {

/// LAPACK's threshold for its test ratios.
inline constexpr double eigh_limit = 30;

template <class T>
struct Spectrum {
  Batch<Real<T>> values;
  Batch<T> vectors;
  Batch<Status> status;

  Spectrum select(const std::vector<std::int64_t>& numbers) const {
    return {values.select(numbers), vectors.select(numbers), status.select(numbers)};
  }

  friend bool identical(const Spectrum& a, const Spectrum& b) {
    return identical(a.values, b.values) && identical(a.vectors, b.vectors) &&
           identical(a.status, b.status);
  }
};

/// What a test may ask for. A `b` with no rows stands for none.
template <class T>
struct Asked {
  EighOptions<T> options{};
  Batch<T> b{0, 0, 0};
  bool values_only = false;
  Layout layout = Layout::column_major;
};

template <class T>
Spectrum<T> room_for(const Batch<T>& a, const Asked<T>& asked) {
  const std::int64_t k = static_cast<detail::Range>(asked.options.select).count(a.rows());
  return {{a.count(), k, 1, asked.layout},
          {a.count(), a.rows(), asked.values_only ? 0 : k, asked.layout},
          {a.count(), 1, 1, asked.layout}};
}

/// The call that is asked for, as a function of its views.
template <class Executor, class T>
auto eigh_call(const Executor& on, const Asked<T>& asked) {
  return [&](auto a, auto b, auto values, auto vectors, auto status) {
    EighOptions<T> options = asked.options;
    if (b.rows > 0) options.b = b;
    asked.values_only ? eigvalsh(on, a, values, status, options)
                      : eigh(on, a, values, vectors, status, options);
  };
}

template <class T>
Spectrum<T> spectrum(const Target& on, const Batch<T>& a,
                     const std::type_identity_t<Asked<T>>& asked = {}) {
  Spectrum<T> out = room_for(a, asked);
  with_views(on, eigh_call(on, asked), a, asked.b, out.values, out.vectors, out.status);
  return out;
}

/// Whether the GPU finds the values alone in shared memory, but takes the panel kernel for their
/// vectors, which rounds differently. Its workspace has another size than the block tier's.
template <class T>
bool only_vectors_take_panels(const Target& on, const Batch<T>& a,
                              std::type_identity_t<Asked<T>> asked) {
  if (on.machine != Machine::gpu) return false;
  const auto workspace = [&](Kernel kernel, bool values_only) {
    Target with_kernel = on;
    with_kernel.kernel = kernel;
    asked.values_only = values_only;
    Spectrum<T> out = room_for(a, asked);
    return workspace_bytes(with_kernel, [&](const auto& dry_run) {
      eigh_call(dry_run, asked)(a.view(), std::as_const(asked.b).view(), out.values.view(),
                                out.vectors.view(), out.status.view());
    });
  };
  const std::size_t for_vectors = workspace(on.kernel, false);
  return workspace(on.kernel, true) == 0 && for_vectors > 0 &&
         for_vectors != workspace(Kernel::block, false);
}

template <class R>
bool ascend(const Batch<R>& values) {
  return values.all(
      [&](auto b, auto i, auto) { return i == 0 || values(b, i - 1) <= values(b, i); });
}

template <class T>
void check_spectrum(const Batch<T>& a, const Spectrum<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(ascend(found.values));
  CHECK(have_standard_phase(found.vectors));
  const Worst residual = eigh_residual(a.view(), found.values.view(), found.vectors.view());
  CHECK_MESSAGE(residual.ratio < eigh_limit, "matrix ", residual.matrix);
  const Worst loss = orthogonality_loss(found.vectors.view());
  CHECK_MESSAGE(loss.ratio < eigh_limit, "matrix ", loss.matrix);
}

/// For a well-conditioned B: V^H B V = I, and AV = BVW.
template <class T>
void check_pencil(const Batch<T>& a, const Batch<T>& b, const Spectrum<T>& found) {
  CHECK(found.status.all_are(Status::ok));
  CHECK(ascend(found.values));
  CHECK(have_standard_phase(found.vectors));
  const Batch<T> bv = product(b, found.vectors);
  const auto bvw =
      Batch<T>(bv).assign([&](auto m, auto i, auto j) { return bv(m, i, j) * found.values(m, j); });
  const double limit = eigh_limit * static_cast<double>(a.rows());
  CHECK(difference(product(adjoint(found.vectors), bv),
                   identity<T>(a.count(), bv.columns(), bv.columns())) < limit);
  CHECK(difference(product(a, found.vectors), bvw) < limit);
}

}  // namespace covey::testing
