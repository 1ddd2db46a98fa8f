workspace(name = "covey")

load("//bazel:offline.bzl", "offline_stand_ins")

offline_stand_ins()

load("//bazel:deps.bzl", "covey_dependencies")

covey_dependencies()

load("//bazel:dev_deps.bzl", "covey_dev_dependencies")

covey_dev_dependencies()
