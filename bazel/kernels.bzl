"""Builds one operation's folder, for the GPU and for each of the CPU's instruction sets."""

load("//bazel:cuda.bzl", "cuda_library")
load("//bazel:scalars.bzl", "per_scalar")

_X86_SETS = {
    # Or g++ copies a complex vector in halves, and the next load waits for both stores.
    "avx2": ["-march=x86-64-v3", "-mmove-max=256", "-mstore-max=256"],
    # g++ 12 takes the undefined operands in its own AVX-512 headers for uninitialised ones.
    "avx512": ["-march=x86-64-v4", "-Wno-uninitialized", "-Wno-maybe-uninitialized"],
}

_CPU_FLAGS = [
    # Also in a debug build, since a function that is not inlined could carry one set's
    # instructions into another's path.
    "-O2",
    "-ffp-contract=fast",
    # It would fuse the loads of a small struct, which then wait for its members' stores.
    "-fno-tree-slp-vectorize",
]

_SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-fno-inline", "-g1"]

# The operations whose tuning tables are derived from another's.
_BASE_TABLES = {"lstsq": ["tuning/*/qr.h"]}

def _cpu_library(name, folder, flags = [], **kwargs):
    """Declares NAME_SET for each instruction set, and NAME for all that the processor can have."""

    def library(instruction_set, set_flags, **more):
        native.cc_library(
            name = "%s_%s" % (name, instruction_set),
            srcs = native.glob([folder + "/*.h", folder + "/cpu/*"]),
            copts = _CPU_FLAGS + ["-DCOVEY_SET=" + instruction_set] + set_flags + flags,
            deps = [":cpu_primitives", "//lib:" + folder],
            **(kwargs | more)
        )

    # The baseline's library also holds the executor.
    library("baseline", ["-DCOVEY_BASELINE"])
    for instruction_set, set_flags in _X86_SETS.items():
        library(instruction_set, set_flags, target_compatible_with = ["@platforms//cpu:x86_64"])
    wider = ["%s_%s" % (name, instruction_set) for instruction_set in _X86_SETS]
    native.cc_library(
        name = name,
        deps = [name + "_baseline"] + select({"@platforms//cpu:x86_64": wider, "//conditions:default": []}),
        tags = kwargs.get("tags"),
    )

def operation(name):
    """Declares NAME_cuda_SCALAR and NAME_cpu_SCALAR, and NAME_gpu and NAME_sanitized for tests."""
    native.cc_library(
        name = name + "_gpu",
        hdrs = native.glob([name + "/*.h", name + "/gpu/*.h", "tuning/*/*%s.h" % name] + _BASE_TABLES.get(name, [])),
        deps = [":gpu_primitives", "//lib:" + name],
    )
    per_scalar(
        name = name + "_cuda",
        library = cuda_library,
        srcs = [name + "/gpu/backend.cu"],
        deps = [name + "_gpu", "//kernels:cuda"],
    )
    plain = per_scalar(name = name + "_cpu", library = _cpu_library, folder = name)
    _cpu_library(name + "_asan", name, _SANITIZERS, linkopts = _SANITIZERS[:1], tags = ["manual"])
    others = [library + suffix for library in plain for suffix in ["_baseline", "_avx512"]]
    native.cc_library(
        name = name + "_sanitized",
        deps = select({
            "//bazel:is_quick_on_x86": others + [name + "_asan_avx2"],
            "//conditions:default": [name + "_asan"],
        }),
    )
