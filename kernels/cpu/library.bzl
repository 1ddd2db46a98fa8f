"""Builds the CPU back end, with its solvers compiled once for each instruction set."""

load("//bazel:scalars.bzl", "per_scalar")

_X86_SETS = {
    # Or g++ copies a complex vector in halves, and the next load waits for both stores.
    "avx2": ["-march=x86-64-v3", "-mmove-max=256", "-mstore-max=256"],
    # g++ 12 takes the undefined operands in its own AVX-512 headers for uninitialised ones.
    "avx512": ["-march=x86-64-v4", "-Wno-uninitialized", "-Wno-maybe-uninitialized"],
}

_TUNING = [
    "-ffp-contract=fast",
    # It would fuse the loads of a small struct, which then wait for its members' stores.
    "-fno-tree-slp-vectorize",
]

def cpu_library(name, visibility, sanitizers = []):
    """Declares the back end, with any `sanitizers` among its compiler's and linker's flags."""

    def solvers(instruction_set, flags, **kwargs):
        return per_scalar(
            name = "%s_%s" % (name, instruction_set),
            srcs = ["plan.cc"] + native.glob(["*.h"]),
            # Also in a debug build, since a function that is not inlined could carry one set's
            # instructions into another's path.
            copts = ["-O2", "-DCOVEY_SET=" + instruction_set] + _TUNING + flags + sanitizers,
            deps = ["//kernels/math", "//lib", "@xsimd"],
            **kwargs
        )

    on_x86 = [
        library
        for instruction_set, flags in _X86_SETS.items()
        for library in solvers(instruction_set, flags, target_compatible_with = ["@platforms//cpu:x86_64"])
    ]
    native.filegroup(name = name + "_wider_sets", srcs = on_x86, visibility = ["//tests:__pkg__"])
    native.cc_library(
        name = name,
        srcs = ["backend.cc"],
        copts = sanitizers,
        linkopts = ["-pthread"] + sanitizers,
        visibility = visibility,
        deps = [":plan"] + solvers("baseline", []) + select({
            "@platforms//cpu:x86_64": on_x86,
            "//conditions:default": [],
        }),
    )
