load("@covey_cuda//:toolkit.bzl", "ARCHITECTURES")
load(":cuda.bzl", "architectures_flag", "few_size_classes_flag")

# --cuda_archs=80,90 compiles the kernels for sm_80 and sm_90, with PTX for the last.
architectures_flag(
    name = "cuda_archs",
    build_setting_default = ARCHITECTURES,
    visibility = ["//visibility:public"],
)

# Compiles only a sample of the register kernels. The others' shapes then take the block tier.
few_size_classes_flag(
    name = "few_size_classes",
    build_setting_default = False,
    visibility = ["//visibility:public"],
)
