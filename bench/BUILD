package(default_visibility = ["//bench:__subpackages__"])

cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    deps = [
        "//lib",
        "//lib:problems",
    ],
)

# Everything but the machine.
cc_library(
    name = "driver",
    srcs = glob(["*.cc"]),
    copts = ["-O1"],
    deps = [
        ":headers",
        "//:covey",
        "//fixtures:batches",
        "@benchmark",
    ],
    # Each operation's file registers itself.
    alwayslink = True,
)
