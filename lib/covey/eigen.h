// Views of Eigen's matrices, maps and blocks, in either storage order. covey.h leaves this header
// out, and the caller supplies Eigen, 3.4 or newer.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <utility>

#include "covey/detail/checks.h"
#include "covey/view.h"

namespace covey {
namespace detail {

/// It deduces the base, since a vector's segment has that of a block.
template <class Derived>
void take_dense(const Eigen::DenseBase<Derived>&);

template <class M>
concept EigenObject = requires(const M& object) { detail::take_dense(object); };

/// Entries that lie in memory, as those of a product do not.
template <class Given, class M = std::remove_cvref_t<Given>>
concept EigenStorage = EigenObject<M> && (M::Flags & Eigen::DirectAccessBit) != 0;

/// A `Ref` to const is left out, since it may hold a copy of what it was given.
template <class M, int Options, class Stride>
void take_borrower(const Eigen::Map<M, Options, Stride>&);
template <class M, int Options, class Stride>
  requires(!std::is_const_v<M>)
void take_borrower(const Eigen::Ref<M, Options, Stride>&);

/// Whether M is a map or a writable `Ref`, or a block, transpose or the like of one, to any depth.
template <class M>
constexpr bool borrows_entries() {
  if constexpr (requires(const M& part) { part.nestedExpression(); }) {
    return borrows_entries<
        std::remove_cvref_t<decltype(std::declval<const M&>().nestedExpression())>>();
  } else {
    return requires(const M& whole) { detail::take_borrower(whole); };
  }
}

/// The entries may be gone by the end of the statement. Eigen gives `make().col(0)` the very type
/// of `matrix.col(0)`, so every unnamed part of a matrix has to count.
template <class Given>
concept MayBeOfTemporary = EigenStorage<Given> && !std::is_lvalue_reference_v<Given> &&
                           !borrows_entries<std::remove_cvref_t<Given>>();

template <class Range, class M = std::ranges::range_value_t<Range>>
concept FixedSizeMatrices =
    std::ranges::contiguous_range<Range> && std::ranges::borrowed_range<Range> &&
    std::is_base_of_v<Eigen::PlainObjectBase<M>, M> && M::SizeAtCompileTime != Eigen::Dynamic &&
    M::MaxSizeAtCompileTime == M::SizeAtCompileTime;

}  // namespace detail

// NOLINTBEGIN(cppcoreguidelines-missing-std-forward): the storage stays where it is.

/// `batch` matrices that stand side by side in one of Eigen's, each with an equal share of its
/// columns.
template <detail::EigenStorage Matrix>
auto view_of(Matrix&& matrix, std::int64_t batch = 1) {
  detail::require_even_split("view_of", matrix.cols(), batch);
  const std::int64_t columns = matrix.cols() / batch;
  return strided(matrix.data(), batch, matrix.rows(), columns, columns * matrix.colStride(),
                 matrix.rowStride(), matrix.colStride());
}

/// Refuses what could dangle. Write `auto block = matrix.block(...);` and then `view_of(block)`;
/// only the matrix must outlive the view. Compilers quote the line with the short comment.
template <detail::MayBeOfTemporary Matrix>
void view_of(Matrix&&, std::int64_t = 1) = delete;  // Could dangle: name the matrix or block first.

/// A `std::vector`, `std::array` or `std::span` of matrices whose size is fixed at compile time.
template <detail::FixedSizeMatrices Matrices>
auto view_of(Matrices&& matrices) {
  using Matrix = std::ranges::range_value_t<Matrices>;
  constexpr std::int64_t rows = Matrix::RowsAtCompileTime;
  constexpr std::int64_t columns = Matrix::ColsAtCompileTime;
  return strided(std::ranges::empty(matrices) ? nullptr : std::ranges::data(matrices)->data(),
                 std::ranges::ssize(matrices), rows, columns,
                 sizeof(Matrix) / sizeof(typename Matrix::Scalar), Matrix::IsRowMajor ? columns : 1,
                 Matrix::IsRowMajor ? 1 : rows);
}

// NOLINTEND(cppcoreguidelines-missing-std-forward)

}  // namespace covey
