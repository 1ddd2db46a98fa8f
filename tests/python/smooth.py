"""Every function, in each form that has a derivative of its own, for PyTorch and JAX alike."""

import covey
import numpy as np
import pytest


def hermitian(a):
    return a + a.conj().mT


def definite(a):
    return a @ a.conj().mT


def positive(x):
    return (x.conj() * x).real + 0.1


def projector(v):
    return v @ v.conj().mT


def full_svd(a):
    """Only the span of two or more further vectors is defined."""
    u, s, vh = covey.svd(a)
    k = s.shape[-1]
    return u[..., :k], s, vh[..., :k, :], projector(u[..., k:]), projector(vh[..., k:, :].mT)


SQUARE, TALL, WIDE, EACH = (2, 3, 3), (2, 5, 3), (2, 3, 5), (2,)

# The function, and its arguments' shapes. Some batch axes broadcast.
CASES = {
    "qr": (covey.qr, TALL),
    "qr-wide": (lambda a: covey.qr(a, positive_diagonal=True), WIDE),
    "qr-pivoted": (lambda a: covey.qr(a, pivoting=True)[:2], WIDE),
    "qr-complete": (lambda a: covey.qr(a, "complete"), TALL),
    "qr-complete-positive": (
        lambda a: covey.qr(a, "complete", positive_diagonal=True, pivoting=True)[:2],
        TALL,
    ),
    "qr-r": (lambda a: covey.qr(a, "r"), TALL),
    "qr-r-wide": (lambda a: covey.qr(a, "r", pivoting=True).R, WIDE),
    "qr-raw": (lambda a: covey.qr(a, "raw"), TALL),
    "qr-raw-wide": (lambda a: covey.qr(a, "raw", pivoting=True)[:2], WIDE),
    "apply_q": (covey.apply_q, WIDE, (3,), (5, 2)),
    "apply_q-adjoint": (lambda *x: covey.apply_q(*x, adjoint=True), TALL, (2, 3), (3,)),
    "form_q": (lambda *x: covey.form_q(*x, columns=4), WIDE, (2, 3)),
    "qr_update": (lambda *x: covey.qr_update(*x, forget=0.7), SQUARE, (1, 2, 3)),
    "qr_update-row": (covey.qr_update, SQUARE, (3,)),
    "qr_update-anew": (lambda *x: covey.qr_update(*x, forget=0), SQUARE, TALL),
    "lstsq": (covey.lstsq, TALL, (5,)),
    "lstsq-shared": (covey.lstsq, (5, 3), (2, 5, 2)),
    "lstsq-square": (covey.lstsq, SQUARE, (3, 2)),
    "lstsq-wide": (covey.lstsq, WIDE, (3, 2)),
    "lstsq-ridge": (lambda a, b, x: covey.lstsq(a, b, ridge=positive(x)), TALL, (5, 2), EACH),
    "lstsq-wide-ridge": (lambda a, b, x: covey.lstsq(a, b, ridge=positive(x)), WIDE, (3, 2), ()),
    "lstsq-wide-one-ridge": (lambda a, b: covey.lstsq(a, b, ridge=0.3), WIDE, (3,)),
    "lstsq-rank-two": (
        lambda x, y, b: covey.lstsq(x @ y, b, rcond=1e-4),
        *((2, 4, 2), (2, 3), (4,)),
    ),
    "lstsq-truncated": (
        lambda a, b, x: covey.lstsq(a, b, rcond=0.5, ridge=positive(x)),
        *(WIDE, (3, 2), EACH),
    ),
    "gram_solve": (lambda a, b, x: covey.gram_solve(a, b, ridge=positive(x)), TALL, (3, 2), EACH),
    "solve": (covey.solve, SQUARE, (3,)),
    "solve-loaded": (lambda a, b, x: covey.solve(a, b, loading=positive(x)), (3, 3), (3, 2), EACH),
    "solve-pos": (
        lambda a, b: covey.solve(definite(a), b, assume_a="pos", UPLO="U", loading=0.2),
        *(WIDE, (3, 2)),
    ),
    "inv": (covey.inv, SQUARE),
    "inv-pos": (lambda a, x: covey.inv(definite(a), assume_a="pos", loading=positive(x)), WIDE, ()),
    "cholesky": (lambda a: covey.cholesky(definite(a)), WIDE),
    "cholesky-upper": (
        lambda a, x: covey.cholesky(definite(a), upper=True, loading=positive(x)),
        *(WIDE, EACH),
    ),
    "cholesky_solve": (covey.cholesky_solve, SQUARE, (3, 2)),
    "cholesky_solve-upper": (lambda *x: covey.cholesky_solve(*x, upper=True), SQUARE, (3,)),
    "solve_triangular": (covey.solve_triangular, SQUARE, (3, 2)),
    "solve_triangular-adjoint": (
        lambda *x: covey.solve_triangular(*x, lower=True, adjoint=True),
        *(SQUARE, (3, 2)),
    ),
    "det": (covey.det, SQUARE),
    "slogdet": (covey.slogdet, SQUARE),
    "eigh": (lambda a: covey.eigh(hermitian(a)), SQUARE),
    "eigh-largest": (
        lambda a: covey.eigh(hermitian(a), "U", largest=2, phase_reference=-1),
        SQUARE,
    ),
    "eigh-b": (lambda a, b: covey.eigh(hermitian(a), b=definite(b)), SQUARE, (3, 5)),
    "eigh-b-smallest": (
        lambda a, b, x: covey.eigh(hermitian(a), b=definite(b), loading=positive(x), smallest=1),
        *(SQUARE, WIDE, EACH),
    ),
    "eigvalsh": (lambda a: covey.eigvalsh(hermitian(a), largest=2), SQUARE),
    "eigvalsh-b": (
        lambda a, b: covey.eigvalsh(hermitian(a), b=definite(b), loading=0.3),
        *(SQUARE, WIDE),
    ),
    "eig": (covey.eig, SQUARE),
    "eigvals": (covey.eigvals, SQUARE),
    "power_iteration": (lambda a: covey.power_iteration(a + 2, shift=0.1), SQUARE),
    "power_iteration-start": (
        lambda a, v: covey.power_iteration(a + 2, start=v, phase_reference=1),
        *(SQUARE, (3,)),
    ),
    "svd": (covey.svd, SQUARE),
    "svd-tall": (full_svd, TALL),
    "svd-wide": (full_svd, WIDE),
    "svd-null-vector": (covey.svd, (2, 2, 3)),
    "svd-largest": (lambda a: covey.svd(a, largest=2), TALL),
    "svd-largest-wide": (lambda a: covey.svd(a, largest=1), WIDE),
    "svdvals": (covey.svdvals, WIDE),
    "pinv": (covey.pinv, TALL),
    "pinv-truncated": (lambda a: covey.pinv(a, 0.5), WIDE),
    "polar": (covey.polar, TALL),
    "polar-rotation": (lambda a: covey.polar(a.real, rotation=True), (4, 3, 3)),
}

every_case = pytest.mark.parametrize("case", CASES)
real_and_complex = pytest.mark.parametrize("double", [np.float64, np.complex128])


def flat(function):
    def call(*arrays):
        result = function(*arrays)
        return tuple(result) if isinstance(result, tuple) else (result,)

    return call


def sample(case, noise, dtype):
    """Returns the function, which returns a tuple, and its arguments."""
    function, *shapes = CASES[case]
    arrays = [np.asarray(noise(shape, dtype)) for shape in shapes]
    # Finite differences need triangles that are well conditioned.
    if "cholesky_solve" in case or "triangular" in case:
        arrays[0] += 4 * np.eye(3, dtype=dtype)
    return flat(function), arrays


def loss_of(function):
    return lambda *arrays: sum((abs(x + 0.3) ** 2 * abs(x - 1)).sum() for x in function(*arrays))
