// A sound call of any registered function, in float, made from its description.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "covey/covey.h"
#include "lib/operations/registry.h"

namespace covey::testing {

/// `Array` is std::vector or covey::DeviceBuffer. Optional operands are left out. Every input is
/// n x n, or n long. A matrix is positive definite, with one dominant eigenvalue.
template <template <class...> class Array>
class RegisteredCall {
 public:
  /// The first input of the matrix `has_nan` is all NaN.
  RegisteredCall(const detail::RegisteredFunction& function, int batch, int n, int has_nan = -1)
      : function_(function), batch_(batch) {
    const detail::Description& description = *function.description;
    for (const detail::Operand& operand : description.operands) {
      if (operand.is_optional) continue;
      const int rows = operand.axes.empty() ? 1 : n;
      const int columns = operand.axes.size() == 2 ? n : 1;
      const bool is_complex = operand.type == detail::Type::complex;
      std::vector<float> entries(static_cast<std::size_t>(batch) * rows * columns *
                                 (is_complex ? 2 : 1));
      const View<float> view = row_major(entries.data(), batch, rows, columns);
      for (std::size_t k = 0; k < entries.size(); ++k) {
        const auto [matrix, i, j] = std::array{k / columns / rows, k / columns % rows, k % columns};
        const bool is_nan = arrays_.empty() && std::cmp_equal(matrix, has_nan);
        entries[k] = is_nan ? std::numeric_limits<float>::quiet_NaN() : entry(i, j, columns);
      }
      detail::Argument& argument = arguments_.emplace_back(operand.name, view);
      argument.data = arrays_.emplace_back(entries).data();
      if (is_complex) argument.element_bytes *= 2;
      argument.is_output = operand.access != detail::Access::read;
    }
  }

  void submit(const detail::AnyExecutor& executor) const {
    function_.submit(executor, detail::ScalarType::float32, call());
  }

  std::size_t workspace_for(const detail::AnyExecutor& executor) const {
    return function_.workspace_for(executor, detail::ScalarType::float32, call());
  }

  /// The status is every function's last operand.
  std::vector<Status> status() const {
    std::vector<Status> found;
    for (const float bits : on_host(arrays_.back())) found.push_back(std::bit_cast<Status>(bits));
    return found;
  }

  std::vector<float> outputs_of(int matrix) const {
    std::vector<float> found;
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
      const std::vector<float> all = on_host(arrays_[k]);
      const auto own = std::span(all).subspan(all.size() / batch_ * matrix, all.size() / batch_);
      if (arguments_[k].is_output) found.insert(found.end(), own.begin(), own.end());
    }
    return found;
  }

 private:
  /// A vector's entries are small, so that as `tau` they keep a product in range. The diagonal
  /// tends to 1, which does the same for a determinant.
  static float entry(std::size_t i, std::size_t j, int columns) {
    const float small = std::ldexp(0.25F, -static_cast<int>(std::min<std::size_t>(i + j, 30)));
    return i == j && columns > 1 ? 1 + 256 * small * small : small;
  }

  static std::vector<float> on_host(const std::vector<float>& array) { return array; }
  static std::vector<float> on_host(const DeviceBuffer<float>& array) { return array.download(); }

  detail::Call call() const {
    return {function_.description->function, arguments_, std::span<const detail::Option>()};
  }

  const detail::RegisteredFunction& function_;
  int batch_;
  std::vector<Array<float>> arrays_;
  std::vector<detail::Argument> arguments_;
};

}  // namespace covey::testing
