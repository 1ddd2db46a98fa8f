// Which status a matrix gets when it has several faults, for every operation and back end.
#pragma once

#include "covey/status.h"
#include "kernels/math/scalar.h"

namespace covey::kernels {

/// The worst fault so far. `Code` is int on the GPU, and on the CPU a vector with a lane for each
/// matrix. A worse fault has a greater code, so threads combine their verdicts by a maximum.
template <class Code = int>
struct Verdict {
  /// The bits of a code that hold its status.
  static constexpr int status_bits = 7;

  /// A cause outranks its effects: NaN in the input also overflows, and never converges.
  COVEY_HOST_DEVICE static constexpr int code_of(Status status) {
    int severity = 0;
    if (status == Status::not_converged) severity = 1;
    if (status == Status::overflow) severity = 2;
    if (status == Status::rank_deficient) severity = 3;
    if (status == Status::not_positive_definite) severity = 4;
    if (status == Status::non_finite) severity = 5;
    return severity * (status_bits + 1) + static_cast<int>(status);
  }

  template <class Mask>
  COVEY_DEVICE void flag(Mask fails, Status cause) {
    code = select(fails, max(code, Code(code_of(cause))), code);
  }

  COVEY_DEVICE auto is_ok() const { return code == 0; }
  /// Whether power iteration's outputs hold an estimate, and not NaN.
  COVEY_DEVICE auto has_estimate() const { return code <= code_of(Status::not_converged); }
  COVEY_DEVICE Status status() const { return static_cast<Status>(code & status_bits); }

  Code code = 0;
};

}  // namespace covey::kernels
