"""Prints the worst error ratios of each back end beside LAPACK's, on the same matrices.

Run it as `./dev python bench/accuracy.py`. LAPACK is SciPy's, which, unlike NumPy's, stays in
single precision when it is given that. The ratios are worked out in long double.
"""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import covey
import numpy as np
import scipy.linalg
from covey import _core

type Array = Any

ORDERS = (2, 3, 4, 6, 8, 15, 16, 33, 64, 128)
DTYPES = (np.float32, np.complex64, np.float64, np.complex128)


class Solver(NamedTuple):
    qr: Callable[[Array], Any]
    eigh: Callable[[Array], Any]
    eig: Callable[[Array], Any]
    lstsq: Callable[[Array, Array], Array]
    svd: Callable[[Array], Any]
    pinv: Callable[[Array], Array]
    polar: Callable[[Array], Any]
    solve: Callable[[Array, Array], Array]
    cholesky: Callable[[Array], Array]


def on_covey(**options: Any) -> Solver:
    return Solver(
        functools.partial(covey.qr, **options),
        functools.partial(covey.eigh, **options),
        functools.partial(covey.eig, **options),
        lambda a, b: covey.lstsq(a, b, **options).x,
        functools.partial(covey.svd, full_matrices=False, **options),
        functools.partial(covey.pinv, **options),
        functools.partial(covey.polar, **options),
        functools.partial(covey.solve, **options),
        functools.partial(covey.cholesky, **options),
    )


def gels(a: Array, b: Array) -> Array:
    routine = scipy.linalg.get_lapack_funcs("gels", (a,))
    return np.stack([routine(*pair)[1][: a.shape[-1]] for pair in zip(a, b, strict=True)])


LAPACK = Solver(
    functools.partial(scipy.linalg.qr, mode="economic"),
    functools.partial(scipy.linalg.eigh, driver="evd"),
    scipy.linalg.eig,
    gels,
    functools.partial(scipy.linalg.svd, full_matrices=False),
    scipy.linalg.pinv,
    scipy.linalg.polar,
    functools.partial(scipy.linalg.solve, assume_a="gen"),
    functools.partial(scipy.linalg.cholesky, lower=True),
)


def batches(n: int, dtype: Any) -> Iterator[tuple[Array, Array, bool]]:
    """Yields 2n x n matrices and Hermitian ones of one spectrum, and whether that has full rank."""
    random, limits = np.random.default_rng(n), np.finfo(dtype)
    count = min(max(8192 // n**2, 1), 256)

    def basis(rows: int) -> Array:
        real, imaginary = random.standard_normal((2, count, rows, n))
        return np.linalg.qr(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).Q

    k, eps = np.arange(n), float(limits.eps)
    spread = random.uniform(0.01, 1, n) * (-1) ** k
    ends = (float(limits.max) / 64 / n, float(limits.tiny) / eps)
    full = [spread, 1 + k * eps, 1 + k % 3 + 30 * k * eps, *(spread * end for end in ends)]
    for number, spectrum in enumerate([*full, eps ** (2 * k / n), 1.0 * (k < 1 + n // 4)]):
        left, right = basis(2 * n), basis(n)
        tall, square = ((side * spectrum) @ right.conj().mT for side in (left, right))
        yield (
            tall.astype(dtype),
            (square / 2 + square.conj().mT / 2).astype(dtype),
            number < len(full),
        )


def norm(a: Array) -> Array:
    return abs(a).sum(axis=-2).max(axis=-1)


def ratios(solver: Solver, tall: Array, square: Array, has_full_rank: bool) -> dict[str, Array]:
    (m, n), eps = tall.shape[-2:], np.finfo(tall.dtype).eps
    b = tall[..., ::-1, :1]
    long = np.result_type(tall, np.longdouble)
    a, h, q, r, w, v = (
        x.astype(long) for x in (tall, square, *solver.qr(tall), *solver.eigh(square))
    )
    found = {
        "QR: ‖A - QR‖ / (‖A‖·m·eps/2)": norm(a - q @ r) / (norm(a) * m * eps / 2),
        "QR: ‖I - QᴴQ‖ / (m·eps/2)": norm(np.eye(n) - q.conj().mT @ q) / (m * eps / 2),
        "eigh: ‖AV - VΛ‖ / (‖A‖·n·eps)": norm(h @ v - v * w[..., None, :]) / (norm(h) * n * eps),
        "eigh: ‖I - VᴴV‖ / (n·eps)": norm(np.eye(n) - v.conj().mT @ v) / (n * eps),
    }
    if has_full_rank:
        x, b = solver.lstsq(tall, b).astype(long), b.astype(long)
        size = norm(a) * (norm(a) * norm(x) + norm(b)) * m * eps
        found["lstsq: ‖Aᴴ(b - Ax)‖ / (‖A‖·(‖A‖‖x‖ + ‖b‖)·m·eps)"] = (
            norm(a.conj().mT @ (b - a @ x)) / size
        )
    return found


def svd_ratios(solver: Solver, tall: Array, _: Array, has_full_rank: bool) -> dict[str, Array]:
    (m, n), long = tall.shape[-2:], np.result_type(tall, np.longdouble)
    unit = m * np.finfo(tall.dtype).eps
    a, u, s, vh, unitary, h = (
        x.astype(long) for x in (tall, *solver.svd(tall), *solver.polar(tall))
    )
    found = {
        "svd: ‖A - UΣVᴴ‖ / (‖A‖·m·eps)": norm(a - u * s[..., None, :] @ vh) / (norm(a) * unit),
        "svd: ‖I - UᴴU‖ / (m·eps)": norm(np.eye(n) - u.conj().mT @ u) / unit,
        "svd: ‖I - VᴴV‖ / (m·eps)": norm(np.eye(n) - vh @ vh.conj().mT) / unit,
        "polar: ‖A - UH‖ / (‖A‖·m·eps)": norm(a - unitary @ h) / (norm(a) * unit),
    }
    if has_full_rank:
        x = solver.pinv(tall).astype(long)
        found["pinv: ‖I - XA‖ / (‖A‖·‖X‖·m·eps)"] = norm(np.eye(n) - x @ a) / (
            norm(a) * norm(x) * unit
        )
    return found


def solve_ratios(solver: Solver, _: Array, square: Array, has_full_rank: bool) -> dict[str, Array]:
    if not has_full_rank:
        return {}
    n, long = square.shape[-1], np.result_type(square, np.longdouble)
    unit, b = n * np.finfo(square.dtype).eps, square[..., ::-1, :1]
    a, x = square.astype(long), solver.solve(square, b).astype(long)
    definite = (a + 2 * norm(a)[..., None, None] * np.eye(n)).astype(square.dtype)
    c, factor = definite.astype(long), solver.cholesky(definite).astype(long)
    return {
        "solve: ‖b - Ax‖ / (‖A‖·‖x‖·n·eps)": norm(b - a @ x) / (norm(a) * norm(x) * unit),
        "cholesky: ‖A - LLᴴ‖ / (‖A‖·n·eps)": norm(c - factor @ factor.conj().mT) / (norm(c) * unit),
    }


def eig_ratios(solver: Solver, tall: Array, square: Array, _: bool) -> dict[str, Array]:
    """Besides the Hermitian matrices, it takes the top of each tall one, and a defective matrix."""
    n, long = square.shape[-1], np.result_type(square, np.clongdouble)
    basis = np.linalg.qr(tall[..., :n, :].astype(np.result_type(tall, np.float64))).Q
    defective = basis @ (np.eye(n) + np.eye(n, k=1)) @ basis.conj().mT
    given = np.concatenate([square, tall[..., :n, :], defective.astype(square.dtype)])
    a, w, v = (x.astype(long) for x in (given, *solver.eig(given)))
    unit = n * np.finfo(square.dtype).eps
    return {
        "eig: ‖AV - VΛ‖ / (‖A‖·‖V‖·n·eps)": norm(a @ v - v * w[..., None, :])
        / (norm(a) * norm(v) * unit),
        "eig: the error of a vector's length / (n·eps)": abs(np.linalg.norm(v, axis=-2) - 1) / unit,
    }


def main() -> None:
    solvers = {"LAPACK": LAPACK, "CPU": on_covey(backend="cpu")}
    if _core.gpu_name():
        solvers["GPU"] = on_covey(backend="cuda")
        solvers["GPU, block tier"] = on_covey(backend="cuda", kernel="block")
    worst: defaultdict[str, dict[str, float]] = defaultdict(lambda: dict.fromkeys(solvers, 0.0))
    count = 0
    for batch in (batch for dtype in DTYPES for n in ORDERS for batch in batches(n, dtype)):
        count += len(batch[0])
        for name, solver in solvers.items():
            every = ratios(solver, *batch) | solve_ratios(solver, *batch)
            every |= svd_ratios(solver, *batch) | eig_ratios(solver, *batch)
            for measure, found in every.items():
                worst[measure][name] = float(np.max(found, initial=worst[measure][name]))
    print(f"| Worst of {count:,} matrices | {' | '.join(solvers)} |")
    print("| --- " * (len(solvers) + 1) + "|")
    for measure, row in worst.items():
        print(f"| {measure} | {' | '.join(f'{ratio:.2f}' for ratio in row.values())} |")


if __name__ == "__main__":
    main()
