// What covey is timed against: NVIDIA's routines on the GPU, and Eigen and OpenBLAS on the CPU.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <vector>

#include "bench/cell.h"
#include "covey/view.h"
#include "lib/operations/solve.h"
#include "lib/operations/svd.h"

namespace covey::bench {

/// A call that solves so many matrices, or enqueues that on the default stream.
struct Contender {
  std::int64_t matrices;
  std::function<void()> run;
  bool is_lapack = false;  ///< On the CPU: a rival to beat, which is not the targets' baseline.
};

/// The views are dense. A rival may read them as column-major, overwrite them, and take only the
/// first part of the batch.
template <class T>
struct Rivals {
  using Contenders = std::vector<Contender>;

  static Contenders qr(const Cell& cell, View<T> a, View<T> tau);
  static Contenders lstsq(const Cell& cell, View<T> a, View<T> b);
  static Contenders gram_solve(const Cell& cell, View<T> a, View<T> tau, View<T> b);
  /// x = P b for the whole batch in one product, where the one matrix `a` stands for its
  /// pseudo-inverse P.
  static Contenders product(const Cell& cell, View<T> a, View<T> b, View<T> x);
  static Contenders apply_q(const Cell& cell, View<T> factors, View<T> tau, View<T> c);
  /// `y` is scratch, of the size of `x`.
  static Contenders power(const Cell& cell, View<T> a, View<T> x, View<T> y, int steps);
  static Contenders eigh(const Cell& cell, View<T> a, View<Real<T>> values, bool with_vectors);
  static Contenders generalized_eigh(const Cell& cell, View<T> a, View<T> b, View<Real<T>> values);
};

template <class T>
struct SolveRivals {
  /// For a solve, a `b` of no columns stands for the identity. A triangle is the lower.
  static std::vector<Contender> of(const Cell& cell, detail::SolveForm form, View<T> a, View<T> b,
                                   View<T> x);
};

template <class T>
struct EigRivals {
  using Result = std::complex<Real<T>>;

  /// An empty batch of `vectors` asks for the values alone.
  static std::vector<Contender> of(const Cell& cell, View<T> a, View<Result> values,
                                   View<Result> vectors);
};

template <class T>
struct SvdRivals {
  /// `a` is not wide.
  static std::vector<Contender> of(const Cell& cell, detail::SvdForm form, View<T> a, View<T> u,
                                   View<Real<T>> values, View<T> v);
};

}  // namespace covey::bench
