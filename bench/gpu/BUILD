load("//bazel:cuda.bzl", "cuda_host_library", "cuda_library", "if_cuda")

cuda_host_library(
    name = "device_header",
    hdrs = ["device.h"],
    deps = [
        "//bench:headers",
        "//fixtures:vendor",
    ],
)

cuda_library(
    name = "device",
    srcs = ["device.cu"],
    deps = [":device_header"],
)

[
    cc_binary(
        name = name,
        srcs = glob(["*.cc"]),
        copts = ["-O1"],
        # A bundle keeps Google Benchmark's library there.
        linkopts = ["-Wl,-rpath,$$ORIGIN/lib"],
        deps = [
            ":device",
            "//bench:driver",
        ],
    )
    for name in if_cuda(["bench"])
]
