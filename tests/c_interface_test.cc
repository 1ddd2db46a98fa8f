// The C interface's executors, and its checks. tests/product/test_c.py calls every operation.
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include "covey/c.h"
#include "covey/covey.h"
#include "tests/support/eigh_calls.h"
#include "tests/support/hard_spectra.h"

namespace covey::testing {
namespace {

using doctest::Contains;

template <class T>
covey_view c_view(const View<T>& view) {
  using Entry = std::remove_const_t<T>;
  covey_type type = COVEY_INT32;
  if constexpr (detail::Scalar<Entry>)
    type = COVEY_FLOAT32 + static_cast<int>(detail::scalar_type<Entry>);
  return {const_cast<Entry*>(view.data),
          type,
          view.batch,
          view.rows,
          view.columns,
          view.batch_stride,
          view.row_stride,
          view.column_stride};
}

/// One small eigenproblem, whose arguments a test may spoil.
struct SmallCall {
  /// The message of the call, which must be refused with nothing written.
  doctest::String refusal(const std::vector<covey_option>& options = {}) {
    CHECK(run(options) == COVEY_WRONG_CALL);
    CHECK((values == std::array<float, 2>{} && status == -1));
    return covey_error_message();
  }

  covey_error run(const std::vector<covey_option>& options = {}) {
    return covey_eigvalsh(&on, a, eigenvalues, covey_scalars(&status, COVEY_INT32, 1),
                          options.data(), options.size());
  }

  std::array<float, 4> entries{2, 1, 1, 2};
  std::array<float, 2> values{};
  std::int32_t status = -1;
  covey_executor on = covey_cpu(1);
  covey_view a = covey_row_major(entries.data(), COVEY_FLOAT32, 1, 2, 2);
  covey_view eigenvalues = covey_vectors(values.data(), COVEY_FLOAT32, 1, 2);
};

TEST_SUITE_BEGIN("contract");

TEST_EVERY_SCALAR("c: each executor gives C++'s bits, in the workspace that it asks for") {
  // C's executor always plans for the real card.
  const bool pretends = target().shared_bytes || target().coverage != kernels::Coverage::all;
  if (skips_if(target().is_light || pretends)) return;
  const bool is_gpu = target().machine == Machine::gpu;
  covey_executor on = target().machine == Machine::cpu ? covey_cpu(2) : covey_reference();
  if (is_gpu) on = covey_cuda(nullptr);
  on.kernel = target().kernel == Kernel::block ? COVEY_KERNEL_BLOCK : COVEY_KERNEL_AUTOMATIC;
  const int n = is_gpu ? 250 : 20;
  const auto a = hermitian_part(noise<T>(3, n, n));
  const auto b = positive_definite<T>(3, n);
  Spectrum<T> found{{3, 2, 1}, {3, n, 2}, {3, 1, 1}};

  const auto in_c = [&](auto given, auto given_b, auto values, auto vectors, auto status) {
    const std::array options{covey_optional_view("b", c_view(given_b)), covey_number("largest", 2)};
    const auto call = [&] {
      return covey_eigh(&on, c_view(given), c_view(values), c_view(vectors), c_view(status),
                        options.data(), options.size());
    };
    std::size_t bytes = 0;
    on.needed_bytes = &bytes;
    REQUIRE(call() == COVEY_SUCCESS);
    on.needed_bytes = nullptr;
    std::vector<std::byte> on_host(bytes);
    const auto on_gpu = is_gpu ? std::optional(DeviceBuffer<std::byte>(bytes)) : std::nullopt;
    on.workspace = on_gpu ? on_gpu->data() : on_host.data();
    on.workspace_bytes = bytes / 2;
    if (target().machine != Machine::reference) CHECK(call() == COVEY_WRONG_CALL);
    on.workspace_bytes = bytes;
    CHECK(call() == COVEY_SUCCESS);
    if (on_gpu) on_gpu->download();  // It waits for the call, which uses the workspace.
  };
  with_views(target(), in_c, a, b, found.values, found.vectors, found.status);
  check_pencil(a, b, found);
  CHECK(identical(found.vectors, spectrum(target(), a, {{.select = largest(2)}, b}).vectors));
}

TEST_SUITE_END();
TEST_SUITE_BEGIN("interface");

TEST_CASE("c: a view of the wrong type or shape is refused") {
  SmallCall call;
  call.eigenvalues.type = COVEY_FLOAT64;
  CHECK(call.refusal() ==
        Contains("eigenvalues has the type COVEY_FLOAT64, but must have COVEY_FLOAT32"));
  call.eigenvalues = covey_vectors(call.values.data(), COVEY_FLOAT32, 1, 1);
  CHECK(call.refusal() == Contains("eigenvalues"));
  for (const covey_type type : {0, int{COVEY_INT32}, 99, -1}) {
    call.a.type = type;
    CHECK(call.refusal() == Contains("must have a real or complex one"));
  }
}

TEST_CASE("c: a wrong option is refused, with the names that would do") {
  SmallCall call;
  CHECK(call.refusal({covey_number("biggest", 1)}) ==
        Contains(R"(choose among "upper" "largest" "smallest" "loading" "phase_reference" "b")"));
  CHECK(call.refusal({covey_optional_view("a", call.a)}) == Contains("no option \"a\""));
  CHECK(call.refusal({covey_number(nullptr, 1)}) == Contains("name is null"));
  CHECK(call.refusal({covey_number("b", 1)}) == Contains("b must be a view"));
  CHECK(call.refusal({covey_optional_view("upper", call.a)}) == Contains("must be a number"));
  CHECK(call.refusal({covey_number("upper", 2)}) == Contains("0 or 1"));
  CHECK(call.refusal({{"loading", 0, 1, {}}}) == Contains("must be real"));
  for (const double count : {1.5, std::nan(""), 1e300, HUGE_VAL})
    CHECK(call.refusal({covey_number("largest", count)}) == Contains("whole number"));
  for (const covey_option& option : {covey_number("upper", 1), covey_optional_view("b", call.a)})
    CHECK(call.refusal({option, option}) == Contains("given twice"));
  const covey_option derived = covey_number("q.columns", 1);
  CHECK(covey_form_q(&call.on, call.a, call.eigenvalues, call.a,
                     covey_scalars(&call.status, COVEY_INT32, 1), &derived, 1) == COVEY_WRONG_CALL);
  CHECK(doctest::String(covey_error_message()) == Contains("this function has none"));
  CHECK(covey_eigvalsh(&call.on, call.a, call.eigenvalues, {}, nullptr, 1) == COVEY_WRONG_CALL);
  CHECK(doctest::String(covey_error_message()) == Contains("options is null"));
}

TEST_CASE("c: a wrong executor is refused") {
  SmallCall call;
  call.on = {};
  CHECK(call.refusal() == Contains("kind is 0"));
  call.on = covey_cpu(0);
  CHECK(call.refusal() == Contains("threads"));
  call.on = covey_cpu(1);
  call.on.workspace_bytes = 8;
  CHECK(call.refusal() == Contains("workspace is null"));
  call.on = covey_cuda(nullptr);
  call.on.kernel = 2;
  CHECK(call.refusal() == Contains("kernel is 2"));
  call.on.reserved[3] = 1;
  CHECK(call.refusal() == Contains("later version"));
  CHECK(covey_eigvalsh(nullptr, call.a, call.eigenvalues, {}, nullptr, 0) == COVEY_WRONG_CALL);
}

TEST_CASE("c: a missing GPU is the device's error") {
  CHECK((covey_has_gpu() == 1) == gpu_name().has_value());
  if (skips_if(gpu_name().has_value())) return;
  SmallCall call;
  call.on = covey_cuda(nullptr);
  CHECK(call.run() == COVEY_DEVICE_ERROR);
}

TEST_CASE("c: each thread has its own message") {
  SmallCall call;
  const doctest::String own = call.refusal({covey_number("upper", 2)});
  std::string at_first = "unset";
  std::thread([&] {
    at_first = covey_error_message();
    call.run({covey_number("largest", 7)});
  }).join();
  CHECK(at_first.empty());
  CHECK(own == covey_error_message());
}

TEST_SUITE_END();

}  // namespace
}  // namespace covey::testing
