load(":library.bzl", "cpu_library")

cpu_library(
    name = "cpu",
    visibility = [
        "//:__pkg__",
        "//tests:__subpackages__",
    ],
)

cpu_library(
    name = "sanitized",
    sanitizers = [
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-O1",
        "-fno-inline",
        "-g1",
    ],
    visibility = ["//tests:__subpackages__"],
)

cc_library(
    name = "plan",
    hdrs = ["plan.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//lib"],
)
