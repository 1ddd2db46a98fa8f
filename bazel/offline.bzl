"""Stand-ins for the rule sets that Bazel 7 would download even for a pure C++ build.

Bazel's own BUILD files load these symbols, but the C++ rules are built in. A workspace that
depends on covey has the real ones, and must not load this file.
"""

def _stand_in_impl(ctx):
    ctx.file(ctx.path(ctx.attr.path).dirname.get_child("BUILD"))
    ctx.file(ctx.attr.path, "".join(
        ["%s = native.%s\n" % (rule, rule) for rule in ctx.attr.built_in] +
        ["def %s(**_):\n    pass\n" % rule for rule in ctx.attr.unused],
    ))

_stand_in = repository_rule(
    implementation = _stand_in_impl,
    attrs = {"built_in": attr.string_list(), "path": attr.string(), "unused": attr.string_list()},
)

# buildifier: disable=unnamed-macro
def offline_stand_ins():
    """Declares @rules_cc, @bazel_skylib and @rules_python."""
    _stand_in(
        name = "rules_cc",
        path = "cc/defs.bzl",
        built_in = [
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ],
    )
    _stand_in(name = "bazel_skylib", path = "bzl_library.bzl", unused = ["bzl_library"])
    _stand_in(
        name = "rules_python",
        path = "python/defs.bzl",
        unused = ["py_binary", "py_library", "py_test"],
    )
