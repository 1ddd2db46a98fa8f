load("@covey_cuda//:toolkit.bzl", "WHY_NO_CUDA")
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
        exclude = [
            "runtime/cuda/built_code.h",
            "runtime/cuda/runtime.h",
        ],
    ) + [
        "runtime/arena.h",
        "runtime/cuda/cuda_groups.cuh",
        "tuning/coverage.h",
        "tuning/hopper/elastic.h",
        "tuning/own_card.h",
        "tuning/table.h",
    ],
    deps = [
        ":math",
        "//lib:call",
    ],
)

cc_library(
    name = "built_code_header",
    hdrs = ["runtime/cuda/built_code.h"],
    deps = ["//lib:core"],
)

cuda_library(
    name = "built_code",
    srcs = ["runtime/cuda/built_code.cu"],
    deps = [":built_code_header"],
)

cuda_host_library(
    name = "cuda",
    srcs = glob(["runtime/cuda/*.cc"]),
    hdrs = [
        "runtime/cuda/backend.cuh",
        "runtime/cuda/runtime.h",
    ],
    deps = [
        ":built_code",
        ":groups",
    ],
)

cc_library(
    name = "no_cuda",
    srcs = ["runtime/no_cuda/backend.cc"],
    local_defines = ["COVEY_WHY_NO_CUDA='\"%s\"'" % WHY_NO_CUDA],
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
