"""The QR update."""

from covey._arguments import Array, shape_of
from covey._call import call
from covey._public import MaybeWithStatus, public
from covey._sites import Backend, Kernel


def _refuse_ambiguous_rows(r: tuple[int, ...], rows: tuple[int, ...]) -> None:
    """Takes shapes. The axis that counts the rows must not pass for a batch axis of `r`."""
    if len(rows) >= len(r):
        return
    pairs = list(zip(reversed(r[:-2]), reversed(rows[:-1]), strict=False))
    is_broadcast = all(of_r == of_rows or 1 in (of_r, of_rows) for of_r, of_rows in pairs)
    if is_broadcast and any(of_r == of_rows > 1 for of_r, of_rows in pairs):
        raise ValueError(
            f"rows has shape {rows}, which is ambiguous when r has shape {r}; for one row per "
            f"matrix, write rows[..., None, :], and for matrices that share their rows, "
            f"rows[{', '.join(['None'] * (len(r) - len(rows)))}]"
        )


@public
def qr_update(
    r: Array,
    rows: Array,
    *,
    forget: float = 1,
    check: bool = True,
    backend: Backend = None,
    kernel: Kernel = "auto",
    threads: int | None = None,
    return_status: bool = False,
) -> MaybeWithStatus[Array]:
    """Returns the triangle whose Gram matrix is `forget` times that of `r`, plus that of `rows`.

    `r` is (..., n, n), and may be zeros; what lies below its diagonal is not read. `rows` is
    (..., m, n), or one row (n,). For a covariance they are the conjugated snapshots. With r of
    (B, n, n), rows of (B, n) are ambiguous and refused: write `rows[..., None, :]` for one row per
    matrix, or `rows[None]` to give every row to every matrix.

    The new diagonal is real and not negative. With `check=False` a flagged matrix keeps its old
    triangle, so that one bad frame does not end a stream. `forget=0` drops `r`, even if it is NaN.

    m is at most 2**20 and n at most 256. `help(covey)` explains the other arguments.
    """
    _refuse_ambiguous_rows(shape_of(r), shape_of(rows))
    out = call(
        "qr_updated",
        {"r": r, "rows": rows},
        {"forget": forget},
        check,
        return_status,
        backend,
        kernel,
        threads,
    )
    return (out["updated"], out["status"]) if return_status else out["updated"]
