"""Square systems, inverses, Cholesky factors, triangles and determinants."""

import inspect
import re

import covey
import numpy as np
import pytest
from covey import Status

EYE = np.eye(3)
every_shape = pytest.mark.parametrize("shape", [(1, 1), (5, 5), (2, 3, 9, 9), (0, 4, 4), (2, 0, 0)])


def assert_close(found, expected):
    limit = 300 * np.finfo(expected.dtype).eps * abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, atol=limit, rtol=0, strict=True)


def loaded(a, loading):
    mean = abs(a.diagonal(0, -2, -1)).mean(-1)
    return (a + (loading * mean)[..., None, None] * np.eye(a.shape[-1])).astype(a.dtype)


@pytest.fixture
def general(noise):
    """Draws well-conditioned matrices, whose determinants have either sign."""
    return lambda shape, dtype: np.linalg.qr(noise(shape, dtype)).Q + noise(shape, dtype) / 32


@pytest.fixture
def definite(noise):
    def draw(shape, dtype):
        a = noise(shape, dtype)
        return a @ a.conj().mT / 16 + np.eye(shape[-1], dtype=dtype)

    return draw


@every_shape
def test_solve_inv_and_the_determinants_stand_in_for_numpys(site, general, noise, dtype, shape):
    a, n = general(shape, dtype), shape[-1]
    for b in (noise((n,), dtype), noise((n, 3), dtype), noise((4, 1, 1, n, 2), dtype)):
        assert_close(site.get(site.solve(a, b)), np.linalg.solve(a, b))
    assert_close(site.get(site.inv(a)), np.linalg.inv(a))
    assert_close(site.get(site.det(a)), np.linalg.det(a))
    found, expected = site.slogdet(a), np.linalg.slogdet(a)
    assert found._fields == expected._fields
    for array, wanted in zip(found, expected, strict=True):
        assert_close(site.get(array), wanted)


@every_shape
@pytest.mark.parametrize("upper", [False, True])
def test_a_covariance_is_factored_and_solved_by_one_triangle(site, definite, dtype, shape, upper):
    a = definite(shape, dtype)
    b, half = a[..., :2].conj(), np.triu(a) if upper else np.tril(a)
    x, options = np.linalg.solve(a, b), {"assume_a": "pos", "UPLO": "U" if upper else "L"}
    factor = site.get(site.cholesky(half, upper=upper))
    assert_close(factor, np.linalg.cholesky(a, upper=upper))
    assert_close(site.get(site.cholesky_solve(factor, b, upper=upper)), x)
    assert_close(site.get(site.solve(half, b, **options)), x)
    assert_close(site.get(site.inv(half, **options)), np.linalg.inv(a))


@pytest.mark.parametrize("lower", [False, True])
def test_a_triangle_or_its_adjoint_is_solved(site, definite, noise, dtype, lower):
    a, b = definite((3, 5, 5), dtype), noise((5, 2), dtype)
    triangle = np.tril(a) if lower else np.triu(a)
    for adjoint, matrix in [(False, triangle), (True, triangle.conj().mT)]:
        x = site.get(site.solve_triangular(a, b, lower=lower, adjoint=adjoint))
        assert_close(x, np.linalg.solve(matrix, b))


def test_integers_and_mixed_types_promote_as_in_numpy():
    a = [[2, 1], [1, 3]]
    assert_close(covey.inv(a), np.linalg.inv(a))
    for b in (np.complex64([1, 1j]), np.float64([1, 2])):
        assert_close(covey.solve(np.float32(a), b), np.linalg.solve(np.float32(a), b))
    assert type(covey.det(a)) is type(np.linalg.det(a))


def test_a_loading_is_one_number_or_one_per_matrix(site, definite, noise):
    a, b = definite((2, 1, 4, 4), np.complex64), noise((4, 2), np.complex64)
    for loading in (0.5, np.array([0, 0.5, 7])):
        full = loaded(a, loading)
        for assume_a in ("gen", "pos"):
            options = {"assume_a": assume_a, "loading": loading}
            assert_close(site.get(site.solve(a, b, **options)), np.linalg.solve(full, b))
            assert_close(site.get(site.inv(a, **options)), np.linalg.inv(full))
        assert_close(site.get(site.cholesky(a, loading=loading)), np.linalg.cholesky(full))
        values = site.get(site.eigvalsh(b @ b.conj().T, b=a, loading=loading))
        assert_close(values, site.get(site.eigvalsh(b @ b.conj().T, b=full)))


def test_a_singular_matrix_has_a_determinant_and_a_vast_one_a_logarithm(site):
    singular, vast = np.float32([[1, 0], [2, 0]]), np.float32(1e30 * EYE)
    assert site.get(site.det(singular)) == 0
    assert list(map(site.get, site.slogdet(singular))) == [0, -np.inf]
    assert site.get(site.slogdet(vast).logabsdet) == pytest.approx(90 * np.log(10))
    with pytest.raises(covey.LinAlgError, match="too large for its dtype; slogdet"):
        site.det(vast)


def test_every_function_returns_its_status_and_then_raises_for_no_matrix(calls, same_results):
    each = calls(np.float32)
    public = {name for name in covey.__all__ if inspect.isfunction(getattr(covey, name))}
    assert {function.__name__ for function, _, _ in each} == public
    for function, (a, *rest), options in each:
        assert "return_status" in inspect.signature(function).parameters
        result, status = function(a, *rest, **options, return_status=True)
        same_results(result, function(a, *rest, **options), np.asarray)
        assert status.shape == a.shape[:-2]
        assert not status.any()

        spoilt = a.copy()
        spoilt[(0,) * (a.ndim - 2)] = np.nan
        _, status = function(spoilt, *rest, **options, return_status=True)
        assert status.ravel().tolist() == [Status.NON_FINITE] + [Status.OK] * (status.size - 1)
        with pytest.raises(covey.LinAlgError, match="holds NaN"):
            function(spoilt, *rest, **options)


@pytest.mark.parametrize(
    ("function", "bad", "options", "message"),
    [
        ("inv", np.ones((3, 3)), {}, "is singular to working precision; .* loading would mend it"),
        ("inv", 0 * EYE, {}, "is singular .* no loading can mend it"),
        ("inv", 0 * EYE, {"assume_a": "pos", "loading": 1}, "is not .* no loading can mend it"),
        ("inv", np.diag([1, -1, 1]), {"assume_a": "pos"}, "is not .* indefinite.*assume_a='gen'"),
        ("cholesky", 0 * EYE, {}, "is not positive definite; .* no loading can mend it"),
        ("cholesky", EYE, {"loading": [0, -1]}, "holds NaN or Inf, or has a loading that is neg"),
        ("cholesky_solve", np.diag([1, 0, 1]), {"b": EYE}, "has a zero on its diagonal"),
        ("solve_triangular", np.diag([1, 0, 1]), {"b": EYE}, "has a zero on its diagonal"),
    ],
)
def test_a_flagged_matrix_is_named_with_what_would_help(site, function, bad, options, message):
    with pytest.raises(np.linalg.LinAlgError, match=rf"covey.{function}: matrix \[1\] {message}"):
        getattr(site, function)(np.stack([EYE, bad]), **options)


@pytest.mark.parametrize("bad", [np.ones((3, 3)), np.diag([1, 0, 1]), np.diag([1, -9, 1])])
@pytest.mark.parametrize(
    "call",
    [
        lambda site, a, **options: site.cholesky(a, **options),
        lambda site, a, **options: site.inv(np.triu(a), assume_a="pos", UPLO="U", **options),
        lambda site, a, **options: site.eigvalsh(EYE.astype(a.dtype), b=a, **options),
    ],
)
def test_the_loading_that_a_message_names_mends_the_matrix(site, dtype, bad, call):
    with pytest.raises(covey.LinAlgError, match="not positive definite") as caught:
        call(site, bad.astype(dtype))
    (loading,) = re.findall(r"loading=([\d.e+-]+)", str(caught.value))
    assert np.isfinite(site.get(call(site, bad.astype(dtype), loading=float(loading)))).all()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: covey.inv(EYE[:2]), np.linalg.LinAlgError, "must be square"),
        (lambda: covey.solve(EYE, np.ones((4, 1))), ValueError, "must be 3 x 1"),
        (lambda: covey.solve(EYE, EYE, assume_a="sym"), ValueError, "assume_a is 'sym'"),
        (lambda: covey.inv(EYE, assume_a="pos", UPLO="X"), ValueError, "UPLO is 'X'"),
        (lambda: covey.cholesky(EYE, loading=-1), ValueError, "loading is -1"),
        (lambda: covey.cholesky(EYE, loading=[1j]), TypeError, "loading is complex"),
        (lambda: covey.inv([EYE, EYE], loading=[1, 2, 3]), ValueError, "do not broadcast"),
        (lambda: covey.eigh(EYE, loading=[1]), ValueError, "b, which is not given"),
    ],
)
def test_a_wrong_call_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()
