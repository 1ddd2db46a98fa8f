load("//bazel:operations.bzl", "OPERATIONS", "labels")
load("//bazel:scalars.bzl", "SCALARS", "per_scalar")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "headers",
    hdrs = glob(
        ["*.h"],
        exclude = [
            "measures.h",
            "systems.h",
        ],
    ),
    visibility = ["//visibility:private"],
    deps = [
        "//lib:call",
        "@eigen",
    ],
)

[
    per_scalar(
        name = operation,
        srcs = [operation + ".cc"],
        deps = [
            ":headers",
            "//lib:" + operation,
        ],
    )
    for operation in OPERATIONS
]

# The residuals, and the comparisons with Eigen.
cc_library(
    name = "measures",
    deps = per_scalar(
        name = "measures",
        srcs = [
            "comparisons.cc",
            "measures.h",
            "residuals.cc",
            "systems.h",
        ],
        deps = [
            ":headers",
            "//lib",
        ] + labels(
            "//host_ref:{operation}_{scalar}",
            scalars = SCALARS,
        ),
    ),
)
