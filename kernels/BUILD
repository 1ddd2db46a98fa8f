load("//bazel:cuda.bzl", "cuda_host_library", "cuda_library")
load("//bazel:kernels.bzl", "operation")
load("//bazel:operations.bzl", "OPERATIONS", "labels")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "math",
    hdrs = glob(["math/*.h"]),
    deps = ["//lib:core"],
)

# Groups, tiles and plans. They are plain C++, so that the tests can run them on host threads.
cc_library(
    name = "groups",
    hdrs = glob(
        ["runtime/cuda/*.h"],
        exclude = ["runtime/cuda/runtime.h"],
    ) + [
        "runtime/arena.h",
        "runtime/cuda/cuda_groups.cuh",
        "tuning/hopper/elastic.h",
        "tuning/own_card.h",
        "tuning/table.h",
    ],
    deps = [
        ":math",
        "//lib:call",
    ],
)

cuda_library(
    name = "gpu_name",
    srcs = ["runtime/cuda/gpu_name.cu"],
    deps = ["//lib:core"],
)

cuda_host_library(
    name = "cuda",
    srcs = glob(["runtime/cuda/*.cc"]),
    hdrs = [
        "runtime/cuda/backend.cuh",
        "runtime/cuda/runtime.h",
    ],
    deps = [
        ":gpu_name",
        ":groups",
    ],
)

cc_library(
    name = "no_cuda",
    srcs = ["runtime/no_cuda/backend.cc"],
    deps = ["//lib:problems"],
)

cc_library(
    name = "threads",
    srcs = ["runtime/threads.cc"],
    hdrs = ["runtime/threads.h"],
    linkopts = ["-pthread"],
    deps = ["//lib:call"],
)

cc_library(
    name = "lanes",
    srcs = ["runtime/cpu/runtime.cc"],
    hdrs = glob(["runtime/cpu/*.h"]) + [
        "runtime/arena.h",
        "tuning/zen.h",
    ],
    implementation_deps = [":threads"],
    deps = [
        ":math",
        "//lib:call",
        "@xsimd",
    ],
)

cc_library(
    name = "gpu_primitives",
    hdrs = glob([
        "primitives/gpu/*.h",
        "device/*.*",
        "tuning/*/streaming.h",
    ]),
    deps = [":groups"],
)

cc_library(
    name = "cpu_primitives",
    hdrs = glob(["primitives/cpu/*.h"]),
    deps = [":lanes"],
)

[operation(name = name) for name in OPERATIONS]

# <covey/device.cuh>, which is compiled into its callers' kernels.
cc_library(
    name = "device",
    hdrs = ["device/covey/device.cuh"],
    strip_include_prefix = "device",
    deps = ["//lib"] + labels("//kernels:{operation}_gpu"),
)
