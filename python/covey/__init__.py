"""QR, solves, the SVD and eigenproblems on large batches of small matrices.

Arrays may be NumPy's, CuPy's, PyTorch's, JAX's or Dask's. The last two axes are a matrix, and any
before them are batch axes. Work runs where the first array lives, results are of its kind, and no
input is modified. Masked entries are refused. In PyTorch and JAX, calls can be differentiated,
mapped and compiled. Ctrl-C interrupts a call on the CPU, unless JAX makes it. Every function also
takes:

check
    Raise `LinAlgError` if any matrix is flagged. With False nothing is raised and nothing waits
    for the GPU: see the result's `status`, or look for NaN. A flagged update returns its old R.
    Under `jax.jit`, and while a CUDA graph is captured, a flag cannot raise, and shows as NaN.
return_status
    Raise for no matrix, as with `check=False`, and return `(result, status)`.
backend
    "cuda", "cpu" or "eigen". The default is "cuda" for an array on a GPU, and else "cpu".
kernel
    "block" forces the GPU's one-block-per-matrix kernels.
threads
    The most threads that "cpu" may use. By default a large batch uses as many as its array
    library would, and a small one stays on the calling thread. The results do not depend on it.
"""

from covey._apply_q import apply_q, form_q
from covey._core import version as __version__
from covey._eig import EigResult, eig, eigvals
from covey._eigh import EighResult, eigh, eigvalsh
from covey._lstsq import LstsqResult, gram_solve, lstsq
from covey._power import PowerResult, power_iteration
from covey._qr import PivotedQRResult, PivotedRawQRResult, PivotedRResult, QRResult, RawQRResult, qr
from covey._qr_update import qr_update
from covey._solve import (
    SlogdetResult,
    cholesky,
    cholesky_solve,
    det,
    inv,
    slogdet,
    solve,
    solve_triangular,
)
from covey._status import LinAlgError, Status
from covey._svd import PolarResult, SVDResult, pinv, polar, svd, svdvals

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "LstsqResult",
    "PivotedQRResult",
    "PivotedRResult",
    "PivotedRawQRResult",
    "PolarResult",
    "PowerResult",
    "QRResult",
    "RawQRResult",
    "SVDResult",
    "SlogdetResult",
    "Status",
    "__version__",
    "apply_q",
    "cholesky",
    "cholesky_solve",
    "det",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "form_q",
    "gram_solve",
    "inv",
    "lstsq",
    "pinv",
    "polar",
    "power_iteration",
    "qr",
    "qr_update",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
]

# Pickles and tracebacks then name no private module.
for _name in set(__all__) - {"__version__"}:
    globals()[_name].__module__ = __name__
