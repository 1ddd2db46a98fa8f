load("//bazel:cuda.bzl", "cuda_host_library", "cuda_library", "if_cuda")
load("//bazel:operations.bzl", "OPERATIONS", "labels")
load("//bazel:scalars.bzl", "SCALARS", "per_scalar")

package(default_visibility = ["//tests:__pkg__"])

# Each test program adds its own build of the host threads' kernels, and of the CPU's.
cc_library(
    name = "support",
    srcs = [
        "main.cc",
        "oracles.cc",
    ],
    hdrs = [
        "eig_calls.h",
        "eigh_calls.h",
        "fixtures.h",
        "graded.h",
        "guest.h",
        "hard_spectra.h",
        "host_launch.h",
        "oracles.h",
        "power_calls.h",
        "properties.h",
        "qr_calls.h",
        "random_cases.h",
        "registered_call.h",
        "repeated.h",
        "solver_calls.h",
        "square_calls.h",
        "suite.h",
        "svd_calls.h",
        "target.h",
    ],
    defines = if_cuda(["COVEY_WITH_CUDA"]),
    deps = [
        "//fixtures:batches",
        "//host_ref:measures",
        "//kernels:groups",
        "//kernels:lanes",
        "//lib:registry",
        "@doctest",
        "@eigen",
    ] + if_cuda(
        [":guest_on_gpu"] + labels(
            "//kernels:{operation}_cuda_{scalar}",
            scalars = SCALARS,
        ),
        ["//kernels:no_cuda"],
    ),
)

cc_library(
    name = "guest",
    hdrs = [
        "guest.h",
        "guest_kernel.h",
    ],
    deps = [
        "//kernels:device",
        "//lib:problems",
    ],
)

cuda_host_library(
    name = "guest_on_gpu",
    deps = per_scalar(
        name = "guest_on_gpu",
        srcs = ["guest_on_gpu.cu"],
        library = cuda_library,
        deps = [
            ":guest",
            "//kernels:cuda",
        ],
    ),
)

SANITIZERS = {
    "host_kernels": [],
    "host_kernels_tsan": [
        "-fsanitize=thread",
        "-g1",
    ],
}

cc_library(
    name = "host_blocks",
    srcs = [
        "fibers.cc",
        "host_blocks.cc",
    ],
    hdrs = [
        "fibers.h",
        "host_blocks.h",
        "host_group.h",
    ],
    deps = ["//kernels:groups"],
)

# The kernels move packets of entries through one pointer type and single entries through another.
HOST_FLAGS = [
    "-O1",
    "-fno-strict-aliasing",
    "-UNDEBUG",
    # Where g++ does not inline a step, it cannot tell that the same slots are written and read.
    "-Wno-maybe-uninitialized",
]

# A quick test runs the host threads only under ThreadSanitizer.
IF_ONLY_LINKED = select({
    "//bazel:is_quick": [
        "-O0",
        "-U_FORTIFY_SOURCE",
        "-DCOVEY_ONE_CLASS_IN=64",
    ],
    "//conditions:default": [],
})

# That run has a quarter of each scalar type's size classes.
IF_RUN = select({
    "//bazel:is_quick": ["-DCOVEY_ONE_CLASS_IN=4"],
    "//conditions:default": [],
})

# The kernels' own source on host threads.
[
    cc_library(
        name = "%s_%s" % (name, operation),
        srcs = [
            "host_launch.cc",
            "host_launch.h",
        ],
        copts = HOST_FLAGS + (sanitizer + IF_RUN if sanitizer else IF_ONLY_LINKED),
        local_defines = [
            'COVEY_PLAN_HEADER=\\"kernels/%s/gpu/plan.h\\"' % operation,
            "COVEY_PROBLEM=%sProblem" % operation.title().replace("_", ""),
        ],
        deps = [
            ":host_blocks",
            "//kernels:%s_gpu" % operation,
        ],
    )
    for name, sanitizer in SANITIZERS.items()
    for operation in OPERATIONS
]

[
    cc_library(
        name = name,
        srcs = ["guest_on_host.cc"],
        copts = HOST_FLAGS + (sanitizer or IF_ONLY_LINKED),
        linkopts = sanitizer,
        deps = [
            ":guest",
            ":host_blocks",
        ] + labels("//tests/support:%s_{operation}" % name),
    )
    for name, sanitizer in SANITIZERS.items()
]
