cc_library(
    name = "stacked",
    hdrs = glob(["*.h"]),
    visibility = ["//kernels/cuda:__pkg__"],
    deps = [
        "//kernels/group",
        "//kernels/householder",
        "//kernels/math",
        "//kernels/qr",
        "//lib",
    ],
)
