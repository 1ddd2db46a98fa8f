load("//bazel:scalars.bzl", "per_scalar")

cc_library(
    name = "host_ref",
    visibility = [
        "//:__pkg__",
        "//tests/support:__pkg__",
    ],
    deps = per_scalar(
        name = "operations",
        srcs = [
            "apply_q.cc",
            "backend.h",
            "comparisons.cc",
            "eigen_views.h",
            "eigh.cc",
            "hermitian_solver.h",
            "measures.h",
            "phase.h",
            "power.cc",
            "qr.cc",
            "residuals.cc",
            "solvers.cc",
            "wider.h",
        ],
        deps = [
            "//lib",
            "@eigen",
        ],
    ),
)
