"""Compiles a source once per scalar type, so that the four compile side by side."""

SCALARS = {
    "c128": "std::complex<double>",
    "c64": "std::complex<float>",
    "f32": "float",
    "f64": "double",
}

def per_scalar(name, library = native.cc_library, **kwargs):
    """Declares a `library` for each value of the macro COVEY_SCALAR, and returns their labels."""
    for tag, scalar in SCALARS.items():
        library(name = "%s_%s" % (name, tag), local_defines = ["COVEY_SCALAR=" + scalar], **kwargs)
    return [":%s_%s" % (name, tag) for tag in SCALARS]
