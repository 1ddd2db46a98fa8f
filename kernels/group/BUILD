cc_library(
    name = "group",
    hdrs = glob([
        "*.cuh",
        "*.h",
    ]),
    visibility = [
        "//kernels/cuda:__pkg__",
        "//kernels/power:__pkg__",
        "//kernels/qr:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//kernels/math",
        "//lib",
    ],
)
