"""Products with a Q that is stored as reflectors."""

from covey._arguments import Array
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._screening import screened, unmasked
from covey._sites import Backend, Kernel


@public
def apply_q(
    h: Array,
    tau: Array,
    c: Array,
    *,
    adjoint: bool = False,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Returns `Q @ c`, or with `adjoint`, `Q.conj().T @ c`, and never forms the complete Q.

    `h` (..., n, m) and `tau` are what `qr(a, "raw")` returns, in NumPy too. `c` is (..., m, k), or
    one column (m,). m is at most 4,096. `help(covey)` explains the other arguments.
    """
    inputs = {"factors": _factors(h), "tau": tau, "c": c}
    out = call(
        "apply_q", inputs, {"adjoint": adjoint}, check, return_status, backend, kernel, threads
    )
    return (out["product"], out["status"]) if return_status else out["product"]


@public
def form_q(
    h: Array,
    tau: Array,
    *,
    columns: int | None = None,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Returns the first `columns` of Q: by default min(m, n), and at most m. See `apply_q`."""
    inputs = {"factors": _factors(h), "tau": tau}
    out = call(
        "form_q", inputs, {"q.columns": columns}, check, return_status, backend, kernel, threads
    )
    return (out["q"], out["status"]) if return_status else out["q"]


def _factors(h: Array) -> Array:
    """LAPACK's factors, of which `h` is the transpose."""
    if not hasattr(h, "swapaxes"):
        h = unmasked("h", screened("h", h))
    return h.swapaxes(-1, -2) if h.ndim > 1 else h
