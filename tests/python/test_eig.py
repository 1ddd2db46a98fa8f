"""Eigenproblems of any square matrices."""

import pickle

import covey
import numpy as np
import pytest
from covey import Status


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (2, 3, 7, 7), (0, 4, 4), (2, 0, 0)])
def test_eig_stands_in_for_numpys_but_is_always_complex(site, noise, dtype, shape):
    a, n = noise(shape, dtype), shape[-1]
    found, expected = site.eig(a), np.linalg.eig(a)
    assert found._fields == expected._fields
    w, v = map(site.get, found)
    assert (w.shape, v.shape) == (expected.eigenvalues.shape, expected.eigenvectors.shape)
    assert w.dtype == v.dtype == np.promote_types(dtype, np.complex64)
    limit = 300 * n * np.finfo(dtype).eps
    np.testing.assert_allclose(a @ v, v * w[..., None, :], atol=limit, rtol=0)
    np.testing.assert_allclose(np.linalg.norm(v, axis=-2), 1, atol=limit)
    moduli = np.sort(abs(expected.eigenvalues))[..., ::-1]
    np.testing.assert_allclose(abs(w), moduli, atol=limit, rtol=0)
    np.testing.assert_allclose(site.get(site.eigvals(a)), w, atol=limit, rtol=0)


def test_a_rotation_has_an_exact_pair_with_the_upper_value_first(site):
    w = site.get(site.eigvals(np.array([[0.0, -2, 0], [2, 0, 0], [0, 0, -1]])))
    np.testing.assert_allclose(w, [2j, -2j, -1], atol=1e-15)
    assert (w[1], w[2].imag) == (w[0].conj(), 0)


def test_integers_give_complex128_and_a_result_can_be_pickled():
    found = pickle.loads(pickle.dumps(covey.eig([[2, 1], [0, 3]])))
    np.testing.assert_array_equal(found.eigenvalues, np.array([3, 2], complex), strict=True)
    assert found.status == Status.OK


@pytest.mark.parametrize("function", [covey.eig, covey.eigvals])
def test_bad_input_raises_numpys_error_with_its_cause(function):
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        function(np.ones((3, 4)))
    with pytest.raises(np.linalg.LinAlgError, match=r"matrix \[1\] holds NaN"):
        function(np.array([[[1.0]], [[np.nan]]]))
    with pytest.raises(ValueError, match="256"):
        function(np.zeros((257, 257)))
