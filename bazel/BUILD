load("@covey_cuda//:toolkit.bzl", "ARCHITECTURES")
load(":cuda.bzl", "architectures_flag", "quick_flag")

# --cuda_archs=80,90 compiles the kernels for sm_80 and sm_90, with PTX for the first.
# --cuda_archs=every compiles a package's code for all generations.
architectures_flag(
    name = "cuda_archs",
    build_setting_default = ARCHITECTURES,
    visibility = ["//visibility:public"],
)

# For tests on a machine with no GPU. Only a sample of the register kernels is compiled, and only
# one of the CPU's instruction sets is built with sanitizers.
quick_flag(
    name = "quick",
    build_setting_default = False,
    visibility = ["//visibility:public"],
)

config_setting(
    name = "is_quick",
    flag_values = {":quick": "true"},
    visibility = ["//visibility:public"],
)

config_setting(
    name = "is_quick_on_x86",
    constraint_values = ["@platforms//cpu:x86_64"],
    flag_values = {":quick": "true"},
    visibility = ["//visibility:public"],
)

# The Python extension then holds its own libstdc++, since an old system's lacks what it needs.
config_setting(
    name = "is_portable",
    define_values = {"covey_portable": "true"},
    visibility = ["//visibility:public"],
)

platform(
    name = "arm",
    constraint_values = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
)
