// Makes every public call for every type and executor, so that it links only if the library has
// them all. It says what became of each executor.
#include <covey/covey.h>

#include <complex>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace {

/// `Array` is std::vector or covey::DeviceBuffer.
template <class T, template <class...> class Array, class Executor>
void call_everything(const Executor& executor) {
  const std::vector<T> entries{2, 1, 1, 3};
  const Array<T> input(std::vector<T>{2, 1, 1, 3});
  Array<T> matrices(entries);
  Array<T> more(entries);
  Array<covey::Real<T>> reals(2);
  Array<std::complex<covey::Real<T>>> eigenvalues(2);
  Array<std::complex<covey::Real<T>>> eigenvectors(4);
  Array<int> ranks(1);
  Array<covey::Status> statuses(1);
  const auto a = covey::row_major(input, 1, 2, 2);
  const auto x = covey::column_major(matrices, 1, 2, 2);
  const auto y = covey::column_major(more, 1, 2, 2);
  const auto vector = covey::vectors(more, 1, 2);
  const auto norms = covey::vectors(reals, 1, 2);
  const auto status = covey::scalars(statuses, 1);
  const auto frame = [&](const auto& on) {
    covey::qr_in_place(on, x, vector, status);
    covey::apply_q(on, a, vector, a, x, status);
    covey::form_q(on, a, vector, x, status);
    covey::qr(on, a, x, y, status);
    covey::qr_r(on, a, x, status);
    covey::qr_update(on, a, x, status);
    covey::lstsq(on, a, a, x, norms, status);
    covey::gram_solve(on, a, a, x, status);
    covey::solve(on, a, a, x, status);
    covey::inv(on, a, x, status);
    covey::cholesky(on, a, x, status);
    covey::cholesky_solve(on, a, a, x, status);
    covey::solve_triangular(on, a, a, x, status);
    covey::det(on, a, covey::scalars(matrices, 1), status);
    covey::slogdet(on, a, covey::scalars(matrices, 1), covey::scalars(reals, 1), status);
    covey::svd(on, a, x, norms, y, status);
    covey::svdvals(on, a, norms, status);
    covey::pinv(on, a, x, status);
    covey::polar(on, a, x, y, status);
    covey::lstsq(on, a, a, x, norms, covey::scalars(ranks, 1), status);
    covey::power_iteration(on, a, covey::scalars(matrices, 1), vector, status);
    covey::eigvals(on, a, covey::vectors(eigenvalues, 1, 2), status);
    covey::eig(on, a, covey::vectors(eigenvalues, 1, 2), covey::row_major(eigenvectors, 1, 2, 2),
               status);
    covey::eigvalsh(on, a, norms, status);
    covey::eigh(on, a, norms, x, status);
  };
  covey::workspace_bytes(executor, frame);
  frame(executor);

  const auto host = covey::row_major(entries, 1, 2, 2);
  for (const auto& [residual, disagreement, flagged] :
       {covey::compare_qr(executor, host), covey::compare_lstsq(executor, host, host),
        covey::compare_solve(executor, host, host), covey::compare_power_iteration(executor, host),
        covey::compare_eigh(executor, host), covey::compare_eig(executor, host),
        covey::compare_svd(executor, host)}) {
    const bool is_sound = residual.ratio < 30 && disagreement.ratio < 30 && flagged == 0;
    if (!is_sound) throw std::logic_error("an answer is wrong");
  }
  const std::vector<covey::Real<T>> values{1, 2};
  const auto column = covey::vectors(entries, 1, 2);
  for (const covey::Worst worst :
       {covey::qr_residual(host, host, host), covey::orthogonality_loss(host),
        covey::eigenpair_residual(host, covey::scalars(entries, 1), column),
        covey::eigh_residual(host, covey::vectors(values, 1, 2), host)}) {
    if (worst.ratio < 30) throw std::logic_error("a wrong answer passes");
  }
}

template <template <class...> class Array, class Executor>
void try_executor(const char* name, const Executor& executor) {
  try {
    call_everything<float, Array>(executor);
    call_everything<double, Array>(executor);
    call_everything<std::complex<float>, Array>(executor);
    call_everything<std::complex<double>, Array>(executor);
    std::printf("%s works\n", name);
  } catch (const covey::DeviceError& error) {
    std::printf("%s: %s\n", name, error.what());
  }
}

}  // namespace

int main() {
  try {
    std::printf("With %s and %s\n", covey::simd_name().c_str(),
                covey::gpu_name().value_or("no GPU").c_str());
    try_executor<std::vector>("Reference", covey::Reference{});
    try_executor<std::vector>("Cpu", covey::Cpu{.threads = 2});
    try_executor<covey::DeviceBuffer>("Cuda", covey::Cuda{});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
