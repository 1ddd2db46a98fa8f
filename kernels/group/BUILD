cc_library(
    name = "group",
    hdrs = glob([
        "*.cuh",
        "*.h",
    ]),
    visibility = [
        "//kernels:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//kernels/math",
        "//lib",
    ],
)
