cc_library(
    name = "householder",
    hdrs = glob(["*.h"]),
    visibility = [
        "//kernels/eigh:__pkg__",
        "//kernels/qr:__pkg__",
        "//kernels/stacked:__pkg__",
    ],
    deps = [
        "//kernels/group",
        "//kernels/math",
    ],
)
