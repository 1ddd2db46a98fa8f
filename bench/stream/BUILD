load("//bazel:cuda.bzl", "cuda_binary", "cuda_host_library")

cuda_host_library(
    name = "rivals",
    hdrs = ["rivals.cuh"],
    deps = [
        "//examples:beamformer",
        "//fixtures:vendor",
    ],
)

cuda_binary(
    name = "bench",
    srcs = ["main.cu"],
    deps = [":rivals"],
)
