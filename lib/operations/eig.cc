#include "lib/operations/eig.h"

#include <array>
#include <complex>
#include <span>

#include "lib/call/checked_call.h"

namespace covey::detail {
namespace {

constexpr Operand eigenvalues{"eigenvalues", "n", Access::write, Type::complex};
constexpr Operand eigenvectors{"eigenvectors", "nn", Access::write, Type::complex};

constexpr std::array functions{
    Description{.function = "eig",
                .operands = {{"a", "nn"}, eigenvalues, eigenvectors, status_operand},
                .most_rows = max_columns},
    Description{.function = "eigvals",
                .operands = {{"a", "nn"}, eigenvalues, status_operand},
                .most_rows = max_columns},
};

}  // namespace

template <class T>
std::span<const Description> EigProblem<T>::descriptions() {
  return functions;
}

template <class T>
EigProblem<T> EigProblem<T>::of(const CheckedCall& call) {
  using Result = std::complex<Real<T>>;
  return {.call = &call,
          .a = call.view<const T>("a"),
          .eigenvalues = call.view<Result>("eigenvalues"),
          .eigenvectors = call.view<Result>("eigenvectors"),
          .status = call.view<Status>("status")};
}

}  // namespace covey::detail

COVEY_FOR_EACH_SCALAR(COVEY_EMIT_STRUCT, EigProblem);
