load("//bazel:cuda.bzl", "cuda_host_library", "cuda_library", "if_cuda")
load("//bazel:scalars.bzl", "per_scalar")

package(default_visibility = ["//tests:__pkg__"])

cc_library(
    name = "batches",
    hdrs = [
        "batch.h",
        "matrices.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//tests:__pkg__",
    ],
    deps = ["//lib"],
)

cuda_host_library(
    name = "vendor",
    hdrs = [
        "vendor.h",
        "vendor_eigh.h",
    ],
    visibility = [
        "//bench:__subpackages__",
        "//tests:__pkg__",
    ],
    deps = [
        "//lib",
        "@covey_cuda//:vendor_solvers",
    ],
)

# Each test program adds its own build of the host threads' kernels, and of the CPU's.
cc_library(
    name = "support",
    srcs = [
        "main.cc",
        "oracles.cc",
    ],
    hdrs = [
        "eigh_calls.h",
        "graded.h",
        "guest.h",
        "hard_spectra.h",
        "host_launch.h",
        "oracles.h",
        "power_calls.h",
        "qr_calls.h",
        "random_cases.h",
        "solver_calls.h",
        "suite.h",
        "target.h",
    ],
    defines = if_cuda(["COVEY_WITH_CUDA"]),
    deps = [
        ":batches",
        "//host_ref",
        "//kernels/cpu:plan",
        "//kernels/group",
        "@doctest",
        "@eigen",
    ] + if_cuda(
        [
            ":guest_on_gpu",
            "//kernels/cuda",
            "//kernels/cuda:runtime",
        ],
        ["//kernels/no_cuda"],
    ),
)

cc_library(
    name = "guest",
    hdrs = [
        "guest.h",
        "guest_kernel.h",
    ],
    deps = ["//kernels/device"],
)

cuda_host_library(
    name = "guest_on_gpu",
    deps = per_scalar(
        name = "guest_on_gpu",
        srcs = ["guest_on_gpu.cu"],
        library = cuda_library,
        deps = [
            ":guest",
            "//kernels/cuda:runtime",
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
    deps = ["//kernels/group"],
)

# The kernels' own source on host threads. They move packets of entries through one pointer type
# and single entries through another, hence no strict aliasing.
[
    cc_library(
        name = name,
        linkopts = sanitizer,
        deps = per_scalar(
            name = name,
            srcs = [
                "guest_on_host.cc",
                "host_launch.cc",
                "host_launch.h",
            ],
            copts = [
                "-O1",
                "-fno-strict-aliasing",
                "-UNDEBUG",
            ] + sanitizer,
            deps = [
                ":guest",
                ":host_blocks",
                "//kernels/cuda:plans",
            ],
        ),
    )
    for name, sanitizer in SANITIZERS.items()
]
