load("//bazel:operations.bzl", "back_ends")

package(default_visibility = ["//visibility:public"])

# Every back end. Where there is no nvcc, this is //:covey_cpu.
cc_library(
    name = "covey",
    deps = [
        "//host_ref:measures",
        "//kernels:device",
    ] + back_ends(gpu = True),
)

# Needs no CUDA toolkit. Asking it for the GPU throws covey::DeviceError.
cc_library(
    name = "covey_cpu",
    deps = ["//host_ref:measures"] + back_ends(gpu = False),
)

# For <covey/c.h>. Unlike those above, it links every operation, whichever the program calls.
cc_library(
    name = "covey_c",
    deps = [
        ":covey",
        "//lib:c",
    ],
)
