package(default_visibility = ["//bench:__subpackages__"])

cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    deps = ["//lib"],
)

# Everything but the machine.
cc_library(
    name = "driver",
    srcs = glob(["*.cc"]),
    copts = ["-O1"],
    deps = [
        ":headers",
        "//:covey",
        "//tests/support:batches",
        "@benchmark",
    ],
)
