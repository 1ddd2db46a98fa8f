"""The operations, and the targets through which a program links some or all of them."""

load(":cuda.bzl", "if_cuda")
load(":scalars.bzl", "SCALARS")

# Each has a folder in kernels/, and a file in lib/covey/, lib/operations/ and host_ref/.
OPERATIONS = [
    "apply_q",
    "eig",
    "eigh",
    "lstsq",
    "power",
    "qr",
    "qr_update",
    "solve",
    "svd",
]

def labels(pattern, operations = OPERATIONS, scalars = [""]):
    """Fills in `pattern`, which has {operation} and may have {scalar}."""
    return [
        Label(pattern.format(operation = operation, scalar = scalar))
        for operation in operations
        for scalar in scalars
    ]

def back_ends(gpu, operations = OPERATIONS, scalars = SCALARS):
    """The libraries that run these operations on the reference, the CPU and, if asked, the GPU."""
    no_cuda = [Label("//kernels:no_cuda")]
    cuda = if_cuda(labels("//kernels:{operation}_cuda_{scalar}", operations, scalars), no_cuda)
    return (
        [Label("//lib")] +
        labels("//host_ref:{operation}_{scalar}", operations, scalars) +
        labels("//kernels:{operation}_cpu_{scalar}", operations, scalars) +
        (cuda if gpu else no_cuda)
    )
