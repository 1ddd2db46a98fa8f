"""What the tests, the benchmark and the Python package need."""

load(":installed.bzl", "installed", "library_build")

_NANOBIND = "lib/python3.12/site-packages/nanobind"

_NANOBIND_BUILD = """
INCLUDES = ["{root}/include", "{root}/ext/robin_map/include", "include/python3.12"]

cc_library(
    name = "nanobind",
    srcs = ["{root}/src/nb_combined.cpp"],
    hdrs = glob([path + "/**" for path in INCLUDES]),
    copts = ["-fno-strict-aliasing", "-fvisibility=hidden"],
    defines = ["Py_LIMITED_API=0x030C0000"],
    includes = INCLUDES,
    textual_hdrs = glob(["{root}/src/*"], exclude = ["{root}/src/nb_combined.cpp"]),
    visibility = ["//visibility:public"],
)
""".format(root = _NANOBIND)

# It is linked where it lies, since it finds its Fortran runtime beside it.
_OPENBLAS_BUILD = """
cc_library(
    name = "openblas",
    hdrs = glob(["include/*"]),
    includes = ["include"],
    linkopts = ["{prefix}/lib/libopenblas.so", "-Wl,-rpath,{prefix}/lib", "-Wl,--allow-shlib-undefined"],
    visibility = ["//visibility:public"],
)
"""

_OPENBLAS_HEADERS = ["lapacke", "lapack", "lapacke_mangling", "lapacke_config", "cblas", "openblas_config"]

# buildifier: disable=unnamed-macro
def covey_dev_dependencies():
    """Declares @doctest, @benchmark, @openblas and @nanobind."""
    installed(name = "doctest", paths = ["include/doctest"], build = library_build("doctest"))
    installed(
        name = "benchmark",
        paths = ["include/benchmark", "lib/libbenchmark.so.1"],
        build = library_build("benchmark", srcs = ["lib/libbenchmark.so.1"]),
    )
    installed(
        name = "openblas",
        paths = ["include/%s.h" % header for header in _OPENBLAS_HEADERS],
        build = _OPENBLAS_BUILD,
    )
    installed(name = "nanobind", paths = [_NANOBIND, "include/python3.12"], build = _NANOBIND_BUILD)
