"""What the library itself needs: Eigen, xsimd and, if there is one, the CUDA toolkit."""

load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load(":installed.bzl", "installed", "library_build")

_CUDA_BUILD = """
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "runtime",
    srcs = ["lib/libcudart_static.a"],
    hdrs = glob(["include/**"]),
    includes = ["include", "include/cccl"],
    linkopts = ["-ldl", "-lpthread", "-lrt"],
)

cc_library(
    name = "vendor_solvers",
    linkopts = ["-L{lib}", "-Wl,-rpath,{lib}", "-lcublas", "-lcusolver"],
    deps = [":runtime"],
)
"""

def _default_architectures(ctx, version):
    """Those that the environment names, or else this machine's cards', or else Hopper's."""
    if ctx.getenv("COVEY_CUDA_ARCHS"):
        return ctx.getenv("COVEY_CUDA_ARCHS").split(",")
    cards = ctx.execute(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    found = cards.stdout.replace(".", "").splitlines() if cards.return_code == 0 else []

    # Before 12.8, nvcc knows no card past Hopper, whose PTX then serves.
    newest = 999 if version >= (12, 8) else 90
    return sorted({str(min(int(arch), newest)): 0 for arch in found if arch.isdigit() and int(arch) >= 75}) or ["90"]

_OLDEST_TOOLKIT = (12, 6)

_TOOLKIT_BZL = """NVCC = %r
NVCC_VERSION = %r
ARCHITECTURES = %r
WHY_NO_CUDA = %r
"""

def _without_cuda(ctx, why, is_surprise = False):
    ctx.file("BUILD")

    # Printed where the file is loaded, it also shows when this rule's result is reused.
    notice = "print(%r)\n" % ("covey is built for the CPU alone, since " + why) if is_surprise else ""
    ctx.file("toolkit.bzl", _TOOLKIT_BZL % (None, None, ["90"], why) + notice)

def _version_of(ctx, nvcc):
    """As (major, minor, patch), from a line such as "Cuda compilation tools, release 12.6, V12.6.85"."""
    answer = ctx.execute([nvcc, "--version"])
    if ", V" not in answer.stdout:
        fail("`%s --version` names no version: %s%s" % (nvcc, answer.stdout, answer.stderr))
    return tuple([int(part) for part in answer.stdout.split(", V")[1].splitlines()[0].split(".")])

def _cuda_impl(ctx):
    home = ctx.getenv("CUDA_HOME")
    nvcc = ctx.path(home).get_child("bin", "nvcc") if home else ctx.which("nvcc")
    if ctx.getenv("COVEY_NO_CUDA"):
        return _without_cuda(ctx, "COVEY_NO_CUDA was set")
    if not nvcc:
        return _without_cuda(ctx, "no nvcc was found")
    if not nvcc.exists:
        fail("CUDA_HOME is %s, which has no bin/nvcc" % home)
    version = _version_of(ctx, nvcc)
    if version < _OLDEST_TOOLKIT:
        why = "nvcc was from CUDA %d.%d, and covey needs %d.%d or newer" % (version[:2] + _OLDEST_TOOLKIT)
        return _without_cuda(ctx, why, is_surprise = True)

    # A Jetson has the first of ARM's two.
    platforms = ["aarch64-linux", "sbsa-linux"] if ctx.os.arch == "aarch64" else ["x86_64-linux"]
    targets = [nvcc.realpath.dirname.dirname.get_child("targets", name) for name in platforms]
    targets = [target for target in targets if target.get_child("lib", "libcudart_static.a").exists]
    if not targets:
        fail("%s has no targets/%s/lib/libcudart_static.a in its toolkit. " % (nvcc, platforms[0]) +
             "Set CUDA_HOME to a whole toolkit, or COVEY_NO_CUDA=1")
    ctx.symlink(targets[0].get_child("include"), "include")
    ctx.symlink(targets[0].get_child("lib", "libcudart_static.a"), "lib/libcudart_static.a")
    ctx.file("BUILD", _CUDA_BUILD.format(lib = targets[0].get_child("lib")))
    why = "its target was covey_cpu"
    return ctx.file("toolkit.bzl", _TOOLKIT_BZL % (str(nvcc), version, _default_architectures(ctx, version), why))

_cuda = repository_rule(implementation = _cuda_impl, local = True, environ = ["PATH"])

# buildifier: disable=unnamed-macro
def covey_dependencies():
    """Declares @covey_cuda, and @eigen and @xsimd unless the caller has. Nothing is downloaded."""
    _cuda(name = "covey_cuda")
    maybe(
        installed,
        "eigen",
        paths = ["include/eigen3"],
        build = library_build("eigen", include = "include/eigen3"),
    )
    maybe(installed, "xsimd", paths = ["include/xsimd"], build = library_build("xsimd"))
