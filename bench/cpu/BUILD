load("//bazel:scalars.bzl", "per_scalar")

COPTS = [
    "-O3",
    "-march=native",
    "-fopenmp",
    # The sizes of the standard table, at which Eigen is compiled.
    "-DCOVEY_ORDERS=2,3,4,6,8,16,32,64,128",
    "-DEIGEN_STACK_ALLOCATION_LIMIT=0",
    "-DEIGEN_DONT_PARALLELIZE",
    # The reference's Eigen is built for any CPU, and must not share its symbols with this one.
    "-DEigen=NativeEigen",
    "-Wno-uninitialized",
    "-Wno-maybe-uninitialized",
]

# Eigen at so many sizes takes minutes to compile, so this is built only when asked for.
cc_binary(
    name = "bench",
    srcs = [
        "machine.cc",
        "mkl.cc",
    ],
    copts = COPTS,
    linkopts = ["-fopenmp"],
    tags = ["manual"],
    deps = [
        "//bench:driver",
        "@xsimd",
    ] + per_scalar(
        name = "rivals",
        srcs = [
            "eig_rivals.cc",
            "loops.h",
            "rivals.cc",
            "solve_rivals.cc",
            "svd_rivals.cc",
        ],
        copts = COPTS,
        tags = ["manual"],
        deps = [
            "//bench:headers",
            "@eigen",
            "@openblas",
        ],
        alwayslink = True,
    ),
)
