"""What the tests, the benchmark and the Python package need."""

load(":installed.bzl", "installed", "library_build")

_NANOBIND_BUILD = """
INCLUDES = ["nanobind/include", "nanobind/ext/robin_map/include", "python"]

cc_library(
    name = "nanobind",
    srcs = ["nanobind/src/nb_combined.cpp"],
    hdrs = glob([path + "/**" for path in INCLUDES]),
    copts = ["-fno-strict-aliasing", "-fvisibility=hidden"],
    defines = ["Py_LIMITED_API=0x030C0000"],
    includes = INCLUDES,
    textual_hdrs = glob(["nanobind/src/*"], exclude = ["nanobind/src/nb_combined.cpp"]),
    visibility = ["//visibility:public"],
)
"""

def _printed_by_python(ctx, program):
    """Returns the lines that `program` prints, in the Python that the package is built for."""
    python = ctx.getenv("COVEY_PYTHON", "python3")
    found = ctx.execute([python, "-c", program])
    if found.return_code != 0:
        fail("%s lacks a package that the build needs: %s" % (python, found.stderr))
    return found.stdout.splitlines()

_FIND_HEADERS = "import nanobind, sysconfig; print(nanobind.__path__[0]); print(sysconfig.get_path('include'))"

def _nanobind_impl(ctx):
    nanobind, include = _printed_by_python(ctx, _FIND_HEADERS)
    if not ctx.path(include).get_child("Python.h").exists:
        fail("%s has no Python.h. Install the development files of that Python" % include)
    ctx.symlink(nanobind, "nanobind")
    ctx.symlink(include, "python")
    ctx.file("BUILD", _NANOBIND_BUILD)

_nanobind = repository_rule(implementation = _nanobind_impl, local = True, environ = ["PATH"])

def _xla_ffi_impl(ctx):
    ctx.symlink(_printed_by_python(ctx, "import jaxlib; print(jaxlib.__path__[0])")[0] + "/include", "include")
    ctx.file("BUILD", library_build("xla_ffi"))

# Only headers, of a stable interface. The package does not need JAX to run.
_xla_ffi = repository_rule(implementation = _xla_ffi_impl, local = True, environ = ["PATH"])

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
    """Declares @doctest, @dlpack, @mdspan, @benchmark, @openblas, @nanobind and @xla_ffi."""
    installed(name = "doctest", paths = ["include/doctest"], build = library_build("doctest"))
    installed(name = "dlpack", paths = ["include/dlpack"], build = library_build("dlpack"))
    installed(
        name = "mdspan",
        paths = ["include/experimental/" + part for part in ["mdspan", "__p0009_bits", "__p2630_bits"]],
        build = library_build("mdspan"),
    )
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
    _nanobind(name = "nanobind")
    _xla_ffi(name = "xla_ffi")
