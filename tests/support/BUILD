load("//bazel:cuda.bzl", "cuda_host_library", "if_cuda")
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
    srcs = ["main.cc"],
    hdrs = [
        "eigh_calls.h",
        "hard_spectra.h",
        "host_launch.h",
        "power_calls.h",
        "qr_calls.h",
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
    ] + if_cuda(
        [
            "//kernels/cuda",
            "//kernels/cuda:runtime",
        ],
        ["//kernels/no_cuda"],
    ),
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
                "host_group.h",
                "host_launch.cc",
                "host_launch.h",
            ],
            copts = [
                "-O1",
                "-fno-strict-aliasing",
            ] + sanitizer,
            deps = ["//kernels/cuda:plans"],
        ),
    )
    for name, sanitizer in {
        "host_kernels": [],
        "host_kernels_tsan": [
            "-fsanitize=thread",
            "-g1",
            "-Wno-tsan",
        ],
    }.items()
]
