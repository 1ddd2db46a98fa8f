cc_library(
    name = "no_cuda",
    srcs = ["backend.cc"],
    visibility = [
        "//:__pkg__",
        "//tests/support:__pkg__",
    ],
    deps = ["//lib"],
)
