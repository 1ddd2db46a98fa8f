load("//bazel:cuda.bzl", "cuda_binary", "cuda_host_library")
load("//bazel:operations.bzl", "back_ends")

cc_library(
    name = "scene",
    hdrs = [
        "beams.h",
        "sensor_array.h",
    ],
    deps = ["//lib"],
)

cuda_host_library(
    name = "beamformer",
    hdrs = ["beamformer.cuh"],
    visibility = ["//bench:__subpackages__"],
    deps = [
        ":scene",
        "//:covey",
    ],
)

# The demo builds only what it calls, and for a machine with no GPU, no GPU kernel.
[
    cc_binary(
        name = name,
        srcs = ["demo.cc"],
        deps = [":scene"] + back_ends(
            gpu = gpu,
            operations = [
                "eig",
                "eigh",
                "lstsq",
                "power",
                "qr",
            ],
            scalars = ["c64"],
        ),
    )
    for name, gpu in [
        ("demo", True),
        ("demo_cpu", False),
    ]
]

ON_ANY_MACHINE = {
    "first": ["//:covey"],
    "mimo": ["//:covey"],
    "precoding": ["//:covey"],
    "regression": [
        "//:covey",
        "@eigen",
    ],
}

ON_A_GPU = {
    "fused_covariance": [
        ":scene",
        "//:covey",
    ],
    "streaming": [":beamformer"],
}

[
    cc_binary(
        name = name,
        srcs = [name + ".cc"],
        deps = deps,
    )
    for name, deps in ON_ANY_MACHINE.items()
]

[
    cuda_binary(
        name = name,
        srcs = [name + ".cu"],
        deps = deps,
    )
    for name, deps in ON_A_GPU.items()
]
