// The worker of `kernels/eig/worker.h` that is a subgroup, with its matrices in tiles.
//
// A reflector of three rows gives each lane three entries of its own column, and then three of its
// own row. An odd leading dimension keeps both clear of bank conflicts.
#pragma once

#include "kernels/eig/gpu/results.h"
#include "kernels/eig/worker.h"
#include "kernels/runtime/cuda/subgroup.h"
#include "kernels/runtime/cuda/tile.h"

namespace covey::kernels {

template <class T>
struct VectorInMemory {
  T* entries;

  COVEY_DEVICE T get(int i) const { return entries[i]; }
  COVEY_DEVICE void set(int i, T x) const { entries[i] = x; }
};

template <class T>
struct MatrixInMemory {
  Tile<T> tile;

  COVEY_DEVICE T get(int i, int j) const { return tile(i, j); }
  COVEY_DEVICE void set(int i, int j, T x) const { tile(i, j) = x; }
};

template <class T>
struct EigScratch : EigVectors<VectorInMemory, T, int> {
  COVEY_HOST_DEVICE EigScratch(Arena& arena, int n, bool has_vectors) : holds_vectors(has_vectors) {
    using C = Complex<Real<T>>;
    const int n_if_vectors = has_vectors ? n : 0;
    this->values = {arena.take<C>(n)};
    this->right_side = {arena.take<C>(n_if_vectors)};
    this->eigenvector = {arena.take<C>(n_if_vectors)};
    h = {take_tile<T>(arena, n, n, n | 1)};
    z = {take_tile<T>(arena, n, n_if_vectors, n | 1)};
    this->reflector = {arena.take<T>(n)};
    this->sizes = {arena.take<Real<T>>(n)};
    this->units = {arena.take<int>(n)};
    this->places = {arena.take<int>(n_if_vectors)};
  }

  MatrixInMemory<T> h;
  MatrixInMemory<T> z;
  bool holds_vectors;
};

/// A subgroup has `Lanes` threads or, if that is 0, all of the group's.
template <Group G, class T, int Lanes>
// NOLINTNEXTLINE(misc-multiple-inheritance): a barrier must be the group's own, to name its line.
class TileWorker : public Subgroup<G>, public EigScratch<T> {
  using C = Complex<Real<T>>;

 public:
  using Scalar = T;
  using Index = int;
  using Mask = bool;

  /// A subgroup past the batch's end keeps in lockstep, and writes no result.
  COVEY_DEVICE TileWorker(Subgroup<G> group, const EigScratch<T>& scratch, EigResults<T> results,
                          bool in_batch)
      : Subgroup<G>(group), EigScratch<T>(scratch), results_(results), in_batch_(in_batch) {}

  COVEY_DEVICE int n() const { return this->h.tile.rows; }
  COVEY_DEVICE bool has_vectors() const { return this->holds_vectors; }

  template <class Visit>
  COVEY_DEVICE static void in_order(int begin, int end, Visit visit) {
    COVEY_UNROLL_BY(1)
    for (int k = begin; k < end; ++k) visit(k);
  }
  template <class Visit>
  COVEY_DEVICE static void in_reverse(int begin, int end, Visit visit) {
    COVEY_UNROLL_BY(1)
    for (int k = end - 1; k >= begin; --k) visit(k);
  }
  template <class Visit>
  COVEY_DEVICE void for_columns(int begin, int end, Visit visit) const {
    COVEY_UNROLL_BY(1)
    for (int k = begin + this->thread_rank(); k < end; k += Lanes > 0 ? Lanes : this->size())
      visit(k);
  }
  template <class Visit>
  COVEY_DEVICE void for_rows(int begin, int end, Visit visit) const {
    for_columns(begin, end, visit);
  }
  template <class Visit>
  COVEY_DEVICE static void down_column(int begin, int end, Visit visit) {
    in_order(begin, end, visit);
  }
  COVEY_DEVICE static int number_of(int row) { return row; }
  template <class Act>
  COVEY_DEVICE void once(Act act) const {
    if (this->thread_rank() == 0) act();
  }

  template <class Visit>
  COVEY_DEVICE static void at(int index, int begin, int end, Visit visit) {
    if (begin <= index && index < end) visit(index, true);
  }

  template <class V>
  COVEY_DEVICE V sum_of_columns(V x) const {
    return this->reduce(x, Plus{});
  }
  template <class V>
  COVEY_DEVICE V max_of_columns(V x) const {
    return this->reduce(x, Max{});
  }
  template <class V>
  COVEY_DEVICE V sum_of_rows(V x) const {
    return sum_of_columns(x);
  }
  template <class V>
  COVEY_DEVICE V max_of_rows(V x) const {
    return max_of_columns(x);
  }
  COVEY_DEVICE static T sum_down_column(T x) { return x; }

  // The threads of a subgroup agree on these arguments, so only a shared warp needs a vote.
  COVEY_DEVICE static bool any(bool holds) { return holds; }
  COVEY_DEVICE bool any_in_lockstep(bool holds) const {
    return shares_warp ? !this->warp().all(!holds) : holds;
  }
  COVEY_DEVICE int greatest(int index) const {
    return shares_warp ? this->warp().reduce(warp_size, index, Max{}) : index;
  }
  COVEY_DEVICE int least(int index) const { return -greatest(-index); }

  COVEY_DEVICE void put_value(int place, C value) const {
    if (in_batch_) results_.value(place) = value;
  }
  template <class Entry>
  COVEY_DEVICE void put_vector(int place, bool is_due, Entry entry) const {
    if (is_due && in_batch_)
      for_rows(0, n(), [&](int row) { results_.entry(row, place) = entry(row); });
  }

 private:
  static constexpr bool shares_warp = 0 < Lanes && Lanes < warp_size;

  EigResults<T> results_;
  bool in_batch_;
};

}  // namespace covey::kernels
