load("//bazel:cuda.bzl", "cuda_host_library", "if_cuda")
load("//bazel:operations.bzl", "labels")
load("//bazel:scalars.bzl", "SCALARS")

# The tests' own arithmetic gains little from more, and compiles twice as slowly.
COPTS = ["-O1"]

CPU = labels(
    "//kernels:{operation}_cpu_{scalar}",
    scalars = SCALARS,
)

cc_library(
    name = "suites",
    srcs = glob(["*_test.cc"]),
    copts = COPTS,
    deps = [
        "//kernels:eig_gpu",
        "//lib:c",
        "//tests/support",
        "@dlpack",
        "@mdspan",
    ],
    alwayslink = True,
)

cuda_host_library(
    name = "gpu_suites",
    srcs = glob(["gpu/*"]),
    copts = COPTS,
    deps = [
        "//fixtures:vendor",
        "//tests/support",
    ],
    alwayslink = True,
)

# The reference is one algorithm at every size, and slow in long double.
LIGHT_IF_QUICK = select({
    "//bazel:is_quick": ["--light"],
    "//conditions:default": [],
})

# One program, run as three tests so that they share the cores. The host targets come below.
[
    cc_test(
        name = name,
        size = "enormous",
        args = ["--on=" + target for target in targets] + (LIGHT_IF_QUICK if name == "test" else []),
        deps = [
            ":suites",
            "//tests/support:host_kernels",
        ] + CPU + if_cuda([":gpu_suites"]),
    )
    for name, targets in {
        "cpu": ["cpu-automatic"],
        "cpu_packings": [
            "across",
            "along",
        ],
        "test": [
            "reference",
            "gpu",
        ],
    }.items()
]

# The same tests on host threads, with ThreadSanitizer watching the kernels' barriers.
[
    cc_test(
        name = name,
        size = "enormous",
        args = ["--on=host-" + target for target in targets],
        env = {"TSAN_OPTIONS": "halt_on_error=1"},
        deps = [
            ":suites",
            "//tests/support:host_kernels_tsan",
        ] + CPU,
    )
    for name, targets in {
        "block_races": [
            "block",
            "global",
        ],
        "races": ["automatic"],
    }.items()
]

filegroup(
    name = "wider_sets",
    srcs = labels(
               "//kernels:{operation}_cpu_{scalar}_avx2",
               scalars = SCALARS,
           ) +
           labels(
               "//kernels:{operation}_cpu_{scalar}_avx512",
               scalars = SCALARS,
           ),
)

sh_test(
    name = "instruction_sets",
    srcs = ["instruction_sets.sh"],
    args = ["$(locations :wider_sets)"],
    data = [":wider_sets"],
    target_compatible_with = ["@platforms//cpu:x86_64"],
)

# The CPU's solvers, under AddressSanitizer and UBSan.
cc_test(
    name = "sanitized",
    size = "enormous",
    args = select({
        "//bazel:is_quick_on_x86": ["--on=avx2"],
        "//conditions:default": [
            "--on=across",
            "--on=along",
        ],
    }),
    deps = [
        ":suites",
        "//tests/support:host_kernels",
    ] + labels("//kernels:{operation}_sanitized"),
)
