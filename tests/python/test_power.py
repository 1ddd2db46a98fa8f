import covey
import numpy as np
import pytest


def covariances(noise, shape, dtype):
    x = noise((*shape, 3 * shape[-1]), dtype)
    x[..., 0] *= 20
    return x @ x.conj().mT


@pytest.mark.parametrize("shape", [(5,), (3, 8), (2, 3, 4), (0, 3), (2, 130)])
def test_it_finds_the_last_pair_of_eigh(site, noise, dtype, shape):
    a = covariances(noise, shape, dtype)
    result = site.power_iteration(a)
    value, vector = map(site.get, result)
    values, vectors = np.linalg.eigh(a)
    limit = 500 * np.finfo(dtype).eps
    np.testing.assert_allclose(value, values[..., -1].astype(dtype), rtol=limit, strict=True)
    np.testing.assert_allclose(abs(np.vecdot(vector, vectors[..., -1])), 1, rtol=limit)
    assert (site.get(result.residual) < limit * values[..., -1]).all()
    assert result.residual.dtype == values.dtype
    assert (site.get(result.iterations) > 0).all()
    assert result.status.shape == shape[:-1]


def test_options_reach_the_kernel(site):
    a = np.array([[1, -2], [-2, -2]])  # The eigenvalues are -3 and 2, the last with (2, -1).
    assert site.get(site.power_iteration(a).eigenvalue) == pytest.approx(-3)
    value, vector = site.power_iteration(a, shift=np.float32(-2), phase_reference=-1)
    assert site.get(value) == pytest.approx(2)
    assert site.get(vector) * np.sqrt(5) == pytest.approx([-2, 1])
    assert site.power_iteration(a, tol=0, max_iterations=np.int64(7)).iterations == 7
    assert site.power_iteration(a, tol=1e-2).iterations < site.power_iteration(a).iterations
    turned = site.power_iteration(np.diag([1j, -1j]), shift=0.5j)
    assert site.get(turned.eigenvalue) == pytest.approx(-1j)


def test_start_broadcasts_both_ways(site):
    a = np.diag([3.0, 2.0, 1.0])
    one_step = {"tol": 0, "max_iterations": 1}
    each = site.power_iteration(a, start=np.eye(3), **one_step)
    assert site.get(each.eigenvalue).tolist() == [3, 2, 1]
    stacked = site.power_iteration(np.stack([a, 2 * a]), start=[0, 5, 0], **one_step)
    assert site.get(stacked.eigenvalue).tolist() == [2, 4]


def test_a_start_on_another_eigenvector_still_finds_the_dominant_one(site):
    found = site.power_iteration(np.diag([3.0, 2.0, 1.0]), start=np.eye(3))
    assert site.get(found.eigenvalue) == pytest.approx([3, 3, 3])


def test_a_tie_raises_or_keeps_its_last_estimate(site):
    a = np.stack([np.diag([2.0, 1.0]), np.diag([1.0, -1.0])])
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] did not converge"):
        site.power_iteration(a)
    result = site.power_iteration(a, max_iterations=80, check=False)
    assert site.get(result.status).tolist() == [covey.Status.OK, covey.Status.NOT_CONVERGED]
    assert result.iterations[1] == 80
    assert np.isfinite(site.get(result.eigenvector)).all()
