load("//bazel:version.bzl", "VERSION")

SONAME = "libcovey.so." + VERSION.split(".")[0]

genrule(
    name = "exports",
    srcs = ["exports.map.in"],
    outs = ["exports.map"],
    cmd = "sed s/@MINOR_VERSION@/%s/ $< >$@" % VERSION.rsplit(".", 1)[0],
)

cc_binary(
    name = "libcovey.so",
    additional_linker_inputs = ["exports.map"],
    # Nothing here calls the back ends, so the linker must be told to keep them.
    features = ["legacy_whole_archive"],
    linkopts = [
        "-Wl,-soname," + SONAME,
        "-Wl,--version-script=$(location exports.map)",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    deps = ["//:covey_c"],
)
