cc_library(
    name = "math",
    hdrs = glob(["*.h"]),
    visibility = [
        "//kernels:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//lib"],
)
