import covey
import numpy as np
import pytest


def positive_definite(noise, shape, dtype):
    x = noise((*shape, 4 * shape[-1]), dtype)
    return x @ x.conj().mT


@pytest.mark.parametrize("shape", [(5, 5), (2, 3, 8, 8), (0, 3, 3), (2, 0, 0), (1, 130, 130)])
@pytest.mark.parametrize("triangle", ["L", "u"])
def test_it_stands_in_for_numpy(site, noise, dtype, shape, triangle):
    a = noise(shape, dtype)
    found, expected = site.eigh(a, triangle), np.linalg.eigh(a, triangle)
    values, vectors = site.get(found.eigenvalues), site.get(found.eigenvectors)
    limit = 30 * shape[-1] * np.finfo(dtype).eps
    np.testing.assert_allclose(values, expected.eigenvalues, atol=limit, strict=True)
    alone = site.get(site.eigvalsh(a, triangle))
    np.testing.assert_allclose(alone, expected.eigenvalues, atol=limit, strict=True)
    assert (vectors.shape, vectors.dtype) == (shape, dtype)
    cosines = abs(np.vecdot(vectors, expected.eigenvectors, axis=-2))
    np.testing.assert_allclose(cosines, 1, atol=limit)


def test_options_reach_the_kernel(site):
    a = [[1, -2], [-2, -2]]  # The eigenvalues are -3 and 2, the last with (2, -1).
    assert site.get(site.eigvalsh(a, smallest=1)) == pytest.approx([-3])
    values, vectors = site.eigh(a, largest=1, phase_reference=-1)
    assert site.get(values) == pytest.approx([2])
    assert site.get(vectors)[:, 0] * np.sqrt(5) == pytest.approx([-2, 1])
    assert site.eigh(a, largest=0).eigenvectors.shape == (2, 0)
    assert site.get(site.eigvalsh(a, b=np.eye(2), loading=1)) == pytest.approx([-1.5, 1])


def test_b_broadcasts_and_promotes(site, noise):
    a = positive_definite(noise, (3, 1, 4), np.float32)
    b = positive_definite(noise, (2, 4), np.complex128)
    values, vectors = map(site.get, site.eigh(a, b=b))
    assert (values.shape, vectors.dtype) == ((3, 2, 4), np.complex128)
    np.testing.assert_allclose(a @ vectors, b @ vectors * values[..., None, :], atol=1e-5)
    np.testing.assert_allclose(vectors.conj().mT @ b @ vectors - np.eye(4), 0, atol=1e-13)


def test_a_flagged_matrix_raises_or_is_nan(site):
    b = np.stack([np.eye(2), np.diag([1, -1])])
    with pytest.raises(
        covey.LinAlgError, match=r"matrix \[1\] has a b that is not positive definite"
    ):
        site.eigh(np.eye(2), b=b)
    with pytest.raises(np.linalg.LinAlgError, match="the matrix holds NaN"):
        site.eigvalsh([[np.nan]])
    status = site.get(site.eigh(np.eye(2), b=b, check=False).status)
    assert status.tolist() == [covey.Status.OK, covey.Status.NOT_POSITIVE_DEFINITE]
    values = site.get(site.eigvalsh(np.eye(2), b=b, check=False))
    np.testing.assert_array_equal(values, [[1, 1], [np.nan, np.nan]])


@pytest.mark.parametrize("function", [covey.eigh, covey.eigvalsh])
@pytest.mark.parametrize(
    ("shape", "options", "error", "message"),
    [
        ((2, 3), {}, np.linalg.LinAlgError, "must be square"),
        ((257, 257), {}, ValueError, "limits are 256 rows"),
        ((3, 3), {"UPLO": "X"}, ValueError, "UPLO is 'X'"),
        ((3, 3), {"largest": 4}, ValueError, "largest is 4"),
        ((3, 3), {"smallest": 1.0}, TypeError, "must be an integer"),
        ((3, 3), {"largest": 1, "smallest": 1}, ValueError, "only one"),
        ((3, 3), {"loading": 0.1}, ValueError, "b, which is not given"),
        ((3, 3), {"b": np.eye(3), "loading": -1}, ValueError, "loading is -1"),
        ((3, 3), {"b": np.eye(2)}, np.linalg.LinAlgError, "b is 2 x 2, but must be 3 x 3"),
        ((2, 3, 3), {"b": np.ones((4, 3, 3))}, ValueError, "do not broadcast"),
    ],
)
def test_a_wrong_call_names_its_cause(function, shape, options, error, message):
    with pytest.raises(error, match=message):
        function(np.ones(shape), **options)
