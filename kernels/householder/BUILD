cc_library(
    name = "householder",
    hdrs = glob(["*.h"]),
    visibility = [
        "//kernels/eigh:__pkg__",
        "//kernels/qr:__pkg__",
    ],
    deps = [
        "//kernels/group",
        "//kernels/math",
    ],
)
