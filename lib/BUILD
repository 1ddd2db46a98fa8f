load("//bazel:operations.bzl", "OPERATIONS")
load("//bazel:version.bzl", "VERSION")

package(default_visibility = ["//:__subpackages__"])

# What every operation builds on. No back end sees the public headers of any operation.
CORE = [
    "covey/detail/call.h",
    "covey/detail/checks.h",
    "covey/detail/needs_cxx20.h",
    "covey/detail/scalar_types.h",
    "covey/device_buffer.h",
    "covey/error.h",
    "covey/executor.h",
    "covey/status.h",
    "covey/triangle.h",
    "covey/view.h",
]

cc_library(
    name = "core",
    hdrs = CORE,
    strip_include_prefix = "/lib",
)

# The public headers.
cc_library(
    name = "lib",
    srcs = ["views/tensor_views.cc"],
    hdrs = glob(
        ["covey/**/*.h"],
        exclude = CORE,
    ),
    strip_include_prefix = "/lib",
    deps = [":call"],
)

cc_library(
    name = "call",
    srcs = glob(["call/*.cc"]),
    hdrs = glob(["call/*.h"]),
    deps = [":core"],
)

[
    cc_library(
        name = operation,
        srcs = ["operations/%s.cc" % operation],
        hdrs = ["operations/%s.h" % operation],
        deps = [":call"],
    )
    for operation in OPERATIONS
]

cc_library(
    name = "problems",
    hdrs = ["operations/registry.h"],
    deps = OPERATIONS,
)

# Its user supplies every back end. Linking it whole puts it before those on the linker's line.
cc_library(
    name = "registry",
    srcs = ["operations/registry.cc"],
    deps = [":problems"],
    alwayslink = True,
)

# The C interface, which links every operation.
cc_library(
    name = "c",
    srcs = glob(["c/*"]),
    local_defines = ['COVEY_VERSION=\\"%s\\"' % VERSION],
    deps = [
        ":lib",
        ":registry",
    ],
    alwayslink = True,
)
