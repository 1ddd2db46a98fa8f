load("//bazel:copy.bzl", "copy_files")
load("//bazel:version.bzl", "VERSION")

cc_binary(
    name = "_core.abi3.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    additional_linker_inputs = ["exports.map"],
    copts = ["-fvisibility=hidden"],
    linkopts = ["-Wl,--version-script=$(location exports.map)"] + select({
        "//bazel:is_portable": ["-l:libstdc++.a"],
        "//conditions:default": [],
    }),
    linkshared = True,
    local_defines = ['COVEY_VERSION=\\"%s\\"' % VERSION],
    deps = [
        "//:covey",
        "//kernels:threads",
        "//lib:registry",
        "@nanobind",
        "@xla_ffi",
    ],
)

# bazel-bin/python/package can go on Python's path.
copy_files(
    name = "package",
    files = {"_core.abi3.so": "package/covey/_core.abi3.so"} | {
        path: "package/" + path
        for path in glob([
            "covey/**/*.py",
            "covey/*.pyi",
            "covey/*.typed",
        ])
    },
)
