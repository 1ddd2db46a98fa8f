load("//bazel:cuda.bzl", "cuda_host_library", "if_cuda")

# The tests' own arithmetic gains little from more, and compiles twice as slowly.
COPTS = ["-O1"]

cc_library(
    name = "suites",
    srcs = glob(["*_test.cc"]),
    copts = COPTS,
    deps = [
        "//kernels/cuda:plans",
        "//tests/support",
    ],
    alwayslink = True,
)

cuda_host_library(
    name = "gpu_suites",
    srcs = glob(["gpu/*"]),
    copts = COPTS,
    deps = [
        "//tests/support",
        "//tests/support:vendor",
    ],
    alwayslink = True,
)

# The host targets are slow, and are left to :races.
cc_test(
    name = "test",
    size = "enormous",
    args = [
        "--on=reference",
        "--on=gpu",
    ],
    deps = [
        ":suites",
        "//tests/support:host_kernels",
    ] + if_cuda([":gpu_suites"]),
)

# The same tests on host threads, with ThreadSanitizer watching the kernels' barriers.
cc_test(
    name = "races",
    size = "enormous",
    args = ["--on=host"],
    env = {"TSAN_OPTIONS": "halt_on_error=1"},
    deps = [
        ":suites",
        "//tests/support:host_kernels_tsan",
    ],
)
