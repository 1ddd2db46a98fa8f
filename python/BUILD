load("//bazel:copy.bzl", "copy_files")

cc_binary(
    name = "_core.abi3.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    copts = ["-fvisibility=hidden"],
    # CuPy and PyTorch bring their own CUDA runtime, whose symbols must not meet ours.
    linkopts = ["-Wl,--exclude-libs,ALL"],
    linkshared = True,
    deps = [
        "//:covey",
        "@nanobind",
    ],
)

# bazel-bin/python/package can go on Python's path.
copy_files(
    name = "package",
    srcs = glob([
        "covey/*.py",
        "covey/*.pyi",
    ]) + [
        "_core.abi3.so",
        "covey/py.typed",
    ],
    directory = "package/covey",
)
