// Householder reduction to real tridiagonal form, as in LAPACK's hetd2, of a matrix whose lower
// triangle all but fills shared memory. The eigenvectors are transformed back in registers, a
// panel at a time.
//
// Reflector k has the adjoint I + sigma w w^H, where w is not normalised
// (`kernels/math/reflector.h`). Its step is A += w q^H + q w^H, for the image p = conj(sigma) A w
// and q = p + (sigma w^H p / 2) w. Thread i holds entry i of each vector. It also updates its entry
// of column k + 1 ahead of the rest, so that one pass over the matrix both ends step k and forms
// the product for the next.
//
// A matrix smaller than its size class sits in the bottom right corner.
#pragma once

#include <cstddef>

#include "kernels/eigh/gpu/blocked_triangle.h"
#include "kernels/eigh/gpu/divide_and_conquer.h"
#include "kernels/eigh/gpu/hermitian.h"
#include "kernels/math/reflector.h"
#include "kernels/primitives/gpu/stored_reflectors.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/tuning/hopper/panel_eigh.h"

namespace covey::kernels {

/// A block's shared memory. `Class` is that of a panel of eigenvectors.
template <class T, class Class>
struct BlockedScratch {
  using R = Real<T>;
  static constexpr int order = Class::rows;
  static constexpr int band_rows = hopper::panel_eigh_band_bytes(Class::registers) / sizeof(R);
  static constexpr int z_leading = leading_for_bands<R>(order, band_rows);

  struct Vectors {
    PassEntries<T> of_pass[order];
    PartialProducts<T, order> product;
    R tails2[block_entries / warp_size];
    R dots[block_entries / warp_size];
    T alpha;
    T first_of_p;
  };
  static constexpr std::size_t tridiagonal_bytes =
      bytes_for<Tridiagonal<R>>(int{order}, int{order});
  static constexpr std::size_t spare_offset =
      tridiagonal_bytes - order * Tridiagonal<R>::spare_per_row;
  /// The vectors start in the tridiagonal matrix's spare memory.
  static constexpr std::size_t small_bytes = max(tridiagonal_bytes, spare_offset + sizeof(Vectors));
  static constexpr std::size_t room =
      hopper::panel_eigh_bytes(Class::registers) - small_bytes - order * sizeof(T);

  static constexpr int shared_columns = [] {
    int columns = order / block_side;
    while (entries_in_last(columns) * sizeof(T) > room) --columns;
    return columns;
  }();
  static constexpr int round_entries = stored_round<Class> * Fragment<T, Class>::leading;
  /// Whether the tridiagonal matrix's eigenvectors fit too. If not, they lie in the workspace.
  static constexpr bool holds_z = round_entries * sizeof(T) + order * z_leading * sizeof(R) <= room;

  struct Reduced {
    T reflectors[round_entries];
    alignas(16) R z[holds_z ? order * z_leading : 1];
  };

  union {
    T blocks[entries_in_last(shared_columns)];
    Reduced reduced;
  };
  T tau[order];
  alignas(16) std::byte tridiagonal[small_bytes];
};

/// What the reduction needs in the workspace besides the matrix.
template <class T, class Class>
struct BlockedWorkspace {
  using Scratch = BlockedScratch<T, Class>;
  static constexpr int leading = Fragment<T, Class>::leading;

  /// The blocks are done with before there are vectors. Each real vector may lie at the start of
  /// the column that its complex form will fill.
  COVEY_HOST_DEVICE BlockedWorkspace(Arena& arena, int n, int vector_count)
      : entries(arena.take<T>(max(vector_count > 0 ? leading * round_up(n, Class::columns) : 0,
                                  entries_in_last(ceil_div(n, block_side)) -
                                      entries_in_last(Scratch::shared_columns)),
                              16)),
        has_vectors(vector_count > 0) {}

  T* entries;
  bool has_vectors;
};

template <Group G, class T, class Class>
class BlockedReduction {
  using R = Real<T>;
  using Frag = Fragment<T, Class>;
  using Scratch = BlockedScratch<T, Class>;
  using Vectors = typename Scratch::Vectors;
  static constexpr int order = Class::rows;
  static_assert(Class::lanes == block_entries && order % Scratch::band_rows == 0);

 public:
  static constexpr int band_rows = Scratch::band_rows;
  static constexpr int vectors_abreast = 2;
  static constexpr int lanes_per_vector = warp_size;
  static constexpr bool is_small = false;
  static constexpr bool has_room = Class::registers == 255;

  COVEY_DEVICE BlockedReduction(G group, Scratch& scratch, BlockedWorkspace<T, Class> workspace,
                                Tile<T> a)
      : group_(group),
        scratch_(scratch),
        workspace_(workspace.entries),
        a_(a),
        skip_(order - a.rows),
        triangle_(group, scratch.blocks, workspace.entries) {
    if (Scratch::holds_z || !workspace.has_vectors) return;
    // Whole bands of the real vectors are read. Their rows past n may hold anything, but must have
    // been written.
    Tile<R> padded = real_vectors(a.rows);
    padded.rows = round_up(a.rows, band_rows);
    assign(group, band_rows, padded.corner(a.rows, 0), [](int, int) { return R{0}; });
  }

  COVEY_DEVICE Tile<T> matrix() const { return a_; }

  COVEY_DEVICE Tile<R> real_vectors(int count) const {
    if constexpr (Scratch::holds_z) return {scratch_.reduced.z, a_.rows, count, Scratch::z_leading};
    return {reinterpret_cast<R*>(workspace_), a_.rows, count,
            Frag::leading * (is_complex<T> ? 2 : 1)};
  }

  COVEY_DEVICE Tridiagonal<R> tridiagonal() const {
    return scratch_at<Tridiagonal<R>>(scratch_.tridiagonal, int{order}, a_.rows);
  }

  COVEY_DEVICE Magnitude scale() const {
    Magnitude peak = 0;
    triangle_.assign(skip_, [&](int i, int j) {
      const T held = a_(max(i - skip_, 0), max(j - skip_, 0));
      const T entry = min(i, j) < skip_ ? T{0} : hermitian_entry(held, i, j);
      peak = max(peak, magnitude(entry));
      return entry;
    });
    peak = reduce(group_, block_entries, peak, Max{});
    triangle_.assign(skip_,
                     [&](int i, int j) { return triangle_(i, j) * Scaling<R>(peak).factor(); });
    return peak;
  }

  /// Leaves the reflectors in the matrix's tile, in LAPACK's format.
  COVEY_DEVICE void tridiagonalise() const {
    const Tridiagonal<R> t = tridiagonal();
    Vectors& vectors = *reinterpret_cast<Vectors*>(t.spare);
    const int i = group_.thread_rank();
    const auto entry_in = [&](int k) { return k <= i && i < order ? triangle_(i, k) : T{0}; };
    group_.sync();  // The matrix is scaled before other threads read its first column.
    Step step{.next = entry_in(skip_)};
    COVEY_UNROLL_BY(1)
    for (int k = skip_;; ++k) {
      if (i == k) t.d[k - skip_] = real(step.next);
      if (k == order - 1) return;
      const T tail = i > k + 1 ? step.next : T{0};
      publish(step, tail, k, vectors);
      group_.sync();  // The vectors are whole, and column k read, before the pass.
      triangle_.update_and_multiply(k + 1, vectors.of_pass, vectors.product);
      post(vectors.tails2, abs2(tail));
      group_.sync();  // The product's parts and column k + 1 are final before others read them.
      const Reflector<T> h = reflector_for(vectors.alpha, total(vectors.tails2));
      step = finish_step(h, tail, entry_in(k + 1), k, vectors);
      if (i > k + 1 && i < order) a_(i - skip_, k - skip_) = tail * h.tail_scale;
      if (i == k) {
        t.e[k - skip_] = h.beta;
        scratch_.tau[k - skip_] = h.tau;
      }
    }
  }

  /// The reflectors leave row 0 as it is.
  COVEY_DEVICE Tile<T> back_transform(int count) const {
    const Tile<R> z = real_vectors(count);
    const int n = a_.rows;
    const View<const T> factors{.data = a_.data + 1,
                                .batch = 1,
                                .rows = n - 1,
                                .columns = n - 1,
                                .batch_stride = 0,
                                .row_stride = 1,
                                .column_stride = a_.leading};
    const StoredReflectors<T> stored{factors, scratch_.tau, skip_ + 1};
    T* const round = scratch_.reduced.reflectors;
    COVEY_UNROLL_BY(1)
    for (int left = 0; left < count; left += Class::columns) {
      Frag v(group_.thread_rank());
      v.assign([&](int i, int j) {
        return i >= skip_ && left + j < count ? z(i - skip_, left + j) : R{0};
      });
      // Its barriers also see that the real vectors are read before their complex forms are stored.
      apply_stored_reflectors</*Adjoint=*/false>(group_, stored, Tiles<T>{round, Frag::leading},
                                                 round, v);
      v.store(v.column_in(workspace_, left));
    }
    return {workspace_ + skip_, n, count, Frag::leading};
  }

 private:
  /// This thread's entries of a step's vectors, and of the column that the step leaves next.
  struct Step {
    T w = 0;
    T q = 0;
    T next;
  };

  COVEY_DEVICE void post(R* by_warp, R own) const {
    const R sum = team_sum(group_, warp_size, own);
    if (group_.warp().thread_rank() == 0) by_warp[group_.thread_rank() / warp_size] = sum;
  }

  COVEY_DEVICE static R total(const R* by_warp) {
    R sum = by_warp[0];
    unrolled<block_entries / warp_size>(1, [&](int warp) { sum += by_warp[warp]; });
    return sum;
  }

  COVEY_DEVICE void publish(const Step& last, T tail, int k, Vectors& vectors) const {
    const int i = group_.thread_rank();
    if (i < order) vectors.of_pass[i] = {last.w, last.q, tail};
    if (i == k + 1) vectors.alpha = last.next;
  }

  /// The pass has multiplied by the reflector's tail. `beside` is this thread's entry of column
  /// k + 1, which meets the head.
  COVEY_DEVICE Step finish_step(const Reflector<T>& h, T tail, T beside, int k,
                                Vectors& vectors) const {
    const int i = group_.thread_rank();
    const T w = i == k + 1 ? h.head : tail;
    const T p = k < i && i < order
                    ? conj(h.sigma) * add_product(vectors.product.sum(i), beside, h.head)
                    : T{0};
    post(vectors.dots, real(h.sigma * (conj(w) * p)));
    if (i == k + 1) vectors.first_of_p = p;
    group_.sync();  // The warps' sums are posted, and the pass's read, before the next step.
    const R half_gamma = total(vectors.dots) / 2;
    const T q = p + w * half_gamma;
    const T first_of_q = vectors.first_of_p + h.head * half_gamma;
    return {w, q, add_product(add_product(beside, w, conj(first_of_q)), q, conj(h.head))};
  }

  G group_;
  Scratch& scratch_;
  T* workspace_;
  Tile<T> a_;
  int skip_;
  BlockedTriangle<G, T, order, order / block_side - Scratch::shared_columns, Class::registers>
      triangle_;
};

}  // namespace covey::kernels
