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
        "--on=cpu",
        "--on=gpu",
    ],
    deps = [
        ":suites",
        "//kernels/cpu",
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
        "//kernels/cpu",
        "//tests/support:host_kernels_tsan",
    ],
)

sh_test(
    name = "instruction_sets",
    srcs = ["instruction_sets.sh"],
    args = ["$(locations //kernels/cpu:cpu_wider_sets)"],
    data = ["//kernels/cpu:cpu_wider_sets"],
    target_compatible_with = ["@platforms//cpu:x86_64"],
)

# The CPU's solvers, under AddressSanitizer and UBSan.
cc_test(
    name = "sanitized",
    size = "enormous",
    args = [
        "--on=across",
        "--on=along",
    ],
    deps = [
        ":suites",
        "//kernels/cpu:sanitized",
        "//tests/support:host_kernels",
    ],
)
