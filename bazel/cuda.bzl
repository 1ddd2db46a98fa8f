"""Compiles CUDA sources with the machine's nvcc."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load("@covey_cuda//:toolkit.bzl", "NVCC", "NVCC_VERSION")

_OLDEST_ARCHITECTURE = 75

_FlagsInfo = provider("Flags for nvcc.", fields = ["flags"])

def _every_generation():
    """nvcc's front end takes most of the time, so Blackwell's code is made from Ampere's PTX."""
    from_ampere = "sm_80,sm_100,sm_120" if NVCC_VERSION >= (12, 8) else "sm_80"
    return [
        # See kernels/tuning/coverage.h.
        "-DCOVEY_EVERY_GENERATION",
        # Turing compiles this too. Its own machine code would take the wheel past 100 MB.
        "-gencode=arch=compute_75,code=compute_75",
        "-gencode=arch=compute_80,code=[%s]" % from_ampere,
        "-gencode=arch=compute_90,code=sm_90",
    ]

def _architectures_flag_impl(ctx):
    if not NVCC:
        return [_FlagsInfo(flags = [])]
    if ctx.build_setting_value == ["every"]:
        return [_FlagsInfo(flags = _every_generation())]
    archs = sorted([int(arch.removeprefix("sm_")) for arch in ctx.build_setting_value])
    if not archs or archs[0] < _OLDEST_ARCHITECTURE:
        fail("--cuda_archs takes `every`, or compute capabilities from %d up, as in 80,90" % _OLDEST_ARCHITECTURE)
    flags = ["-gencode=arch=compute_%d,code=sm_%d" % (arch, arch) for arch in archs]
    ptx = "-gencode=arch=compute_%d,code=compute_%d" % (archs[0], archs[0])
    return [_FlagsInfo(flags = flags + [ptx])]

architectures_flag = rule(
    implementation = _architectures_flag_impl,
    build_setting = config.string_list(flag = True),
)

def _quick_flag_impl(ctx):
    if not NVCC:
        return [_FlagsInfo(flags = [])]
    if ctx.build_setting_value:
        # These kernels never run, and optimising and compressing them is half of nvcc's time.
        haste = ["--Ofast-compile=max"] if NVCC_VERSION >= (12, 9) else []
        return [_FlagsInfo(flags = ["-DCOVEY_ONE_CLASS_IN=16"] + haste)]
    compression = "-compress-mode=size" if NVCC_VERSION >= (12, 8) else "-Xfatbin=-compress-all"
    return [_FlagsInfo(flags = ["-O3", compression])]

quick_flag = rule(
    implementation = _quick_flag_impl,
    build_setting = config.bool(flag = True),
)

def _cuda_objects_impl(ctx):
    cc = find_cpp_toolchain(ctx)
    context = cc_common.merge_compilation_contexts(
        compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps],
    )
    objects = []
    for src in ctx.files.srcs:
        obj = ctx.actions.declare_file("_objs/%s/%s.pic.o" % (ctx.label.name, src.basename))
        args = ctx.actions.args()
        args.add_all(["-c", src, "-o", obj, "-ccbin", cc.compiler_executable])
        args.add_all(["-std=c++20", "-Xcompiler=-fPIC"])
        if ctx.var.get("covey_strict"):
            args.add("-Werror=all-warnings")
        args.add_all(ctx.attr._architectures[_FlagsInfo].flags)
        args.add_all(ctx.attr._quick[_FlagsInfo].flags)
        args.add_all(context.defines.to_list() + ctx.attr.local_defines, format_each = "-D%s")
        args.add_all(context.quote_includes, format_each = "-I%s")
        args.add_all(context.includes, format_each = "-I%s")
        args.add_all(context.system_includes, before_each = "-isystem")
        ctx.actions.run(
            executable = NVCC,
            arguments = [args],
            inputs = depset([src], transitive = [context.headers, cc.all_files]),
            outputs = [obj],
            # The version is part of the action's key, so that an upgrade rebuilds.
            env = {"NVCC_VERSION": str(NVCC_VERSION), "PATH": "/usr/bin:/bin"},
            mnemonic = "CudaCompile",
            progress_message = "Compiling %s for %s" % (src.short_path, ctx.label.name),
        )
        objects.append(obj)
    return [DefaultInfo(files = depset(objects))]

_cuda_objects = rule(
    implementation = _cuda_objects_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "local_defines": attr.string_list(),
        "srcs": attr.label_list(allow_files = [".cu"]),
        "_architectures": attr.label(default = ":cuda_archs"),
        "_quick": attr.label(default = ":quick"),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def if_cuda(with_toolkit, without = []):
    """Chooses by whether this machine has nvcc."""
    return with_toolkit if NVCC else without

def cuda_library(name, srcs, deps, local_defines = [], **kwargs):
    """A cc_library whose `srcs` nvcc compiles. It is not declared where there is no nvcc."""
    if NVCC:
        deps = deps + [Label("@covey_cuda//:runtime")]
        _cuda_objects(name = name + "_objects", srcs = srcs, deps = deps, local_defines = local_defines)
        native.cc_library(name = name, srcs = [name + "_objects"], deps = deps, linkstatic = True, **kwargs)

def cuda_host_library(name, deps = [], **kwargs):
    """A cc_library that calls the CUDA runtime. It is not declared where there is no nvcc."""
    if NVCC:
        native.cc_library(name = name, deps = deps + [Label("@covey_cuda//:runtime")], **kwargs)

def cuda_binary(name, srcs, deps, **kwargs):
    """A cc_binary whose `srcs` nvcc compiles. It is not declared where there is no nvcc."""
    if NVCC:
        cuda_library(name = name + "_main", srcs = srcs, deps = deps, alwayslink = True)
        native.cc_binary(name = name, deps = [name + "_main"], **kwargs)
