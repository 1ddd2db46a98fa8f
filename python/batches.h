// A call on arrays with any number of batch axes, as the array libraries have them. A view has only
// one. So neighbouring axes are merged where one stride covers them in every array, and the call is
// made along the longest axis that is left: one *run* for each index of the others.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "covey/detail/call.h"
#include "covey/executor.h"
#include "lib/call/checked_call.h"
#include "lib/call/description.h"
#include "lib/operations/registry.h"

namespace covey::python {

enum class Route : std::uint8_t {
  eigen,
  cpu,
  cuda,         ///< The arrays are on the current GPU.
  cuda_staged,  ///< The arrays are on the host, and are copied to the GPU and back.
};

struct Executor {
  Route route;
  Kernel kernel;
  int threads;  ///< 0 leaves the choice to the call.
};

/// Strides count entries.
struct Strided {
  const void* data;
  std::int64_t element_bytes;
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
};

/// Writes the strides of a dense, row-major array.
void set_dense_strides(std::span<const std::int64_t> shape, std::span<std::int64_t> strides);

/// The processors that this thread may run on, or `OMP_NUM_THREADS` if that is fewer.
int usable_processors();

class BatchedCall {
 public:
  struct Axis {
    std::int64_t length = 1;
    std::array<std::int64_t, detail::max_operands> strides{};  ///< Of each array.
  };

  BatchedCall(const detail::RegisteredFunction& function, detail::ScalarType scalar,
              std::span<const detail::Option> options)
      : function_(function), scalar_(scalar), options_(options) {}

  /// The array's last axes are the operand's, but for the letter `omitted`. Returns false if it
  /// lacks some, or if its batch axes do not broadcast with those of the arrays before it.
  bool add(const detail::Operand& operand, const Strided& array, std::string_view omitted = {});

  std::span<const Axis> batch_axes() const { return axes_; }

  /// Throws for a wrong call, and otherwise knows the outputs' shapes. They need not be added yet.
  detail::CheckedCall checked() const;

  /// Whether dense copies of the inputs would make the call quicker. It needs no outputs either.
  bool prefers_copies(Route route) const;

  /// `thread_limit` is asked only for a large call, and only if the executor leaves the choice.
  int threads_for(const Executor& executor, const std::function<int()>& thread_limit) const;

  void run_on_host(const Executor& executor, int threads) const;

  /// `allocate` returns memory that will not serve another stream while this one's work goes on.
  void run_on_gpu(Cuda gpu, const std::function<void*(std::size_t)>& allocate) const;

 private:
  using Arguments = detail::ShortList<detail::Argument, detail::max_operands>;

  /// The batch axes, merged.
  struct Runs {
    Axis inner;
    std::vector<Axis> outer;
    std::int64_t count = 1;
  };

  /// An array's entries, and the places from the first of them to the last.
  struct Footprint {
    std::int64_t entries = 1;
    std::int64_t first = 0;
    std::int64_t places = 1;
  };

  Runs runs() const;
  Arguments arguments_of(const Runs& runs, std::int64_t number) const;
  Footprint footprint_of(std::size_t array) const;
  std::size_t workspace_for(const Cuda& gpu, const Runs& runs) const;
  void submit(const detail::AnyExecutor& executor, const Runs& runs, std::int64_t number) const;
  void run_staged(Kernel kernel) const;

  const detail::RegisteredFunction& function_;
  detail::ScalarType scalar_;
  std::span<const detail::Option> options_;
  Arguments matrices_;  ///< Each array's first matrix.
  std::vector<Axis> axes_;
};

}  // namespace covey::python
