cc_library(
    name = "lib",
    srcs = glob(["*.cc"]),
    hdrs = glob(["covey/**/*.h"]),
    strip_include_prefix = "/lib",
    visibility = ["//:__subpackages__"],
)
