import pickle

import covey
import numpy as np
import pytest


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def assert_like_numpy(site, found, a, mode="reduced"):
    expected = np.linalg.qr(a, mode)
    for ours, theirs in zip(parts(found), parts(expected), strict=True):
        limit = 1000 * np.finfo(theirs.dtype).eps
        np.testing.assert_allclose(site.get(ours), theirs, rtol=0, atol=limit, strict=True)


@pytest.mark.parametrize("mode", ["reduced", "complete", "r", "raw"])
def test_every_mode_agrees_with_numpy(site, noise, dtype, mode):
    for shape in [(4, 4), (3, 7, 3), (2, 3, 3, 5), (0, 4, 2), (2, 0, 3), (2, 3, 0), (2, 0, 2, 2)]:
        a = noise(shape, dtype)
        assert_like_numpy(site, site.qr(a, mode), a, mode)


@pytest.mark.parametrize("mode", ["reduced", "raw"])
def test_any_strides_work_and_the_input_is_unchanged(site, noise, mode):
    base = site.put(noise((4, 6, 8, 8), np.complex128))
    before = base.copy()
    shared = site.xp.broadcast_to(base[0, 0], (5, 8, 8))
    for a in [base.T, base[::2, 1::2, :5], base[::-1, 0, ::-1, ::-2], base.real, base.mT, shared]:
        assert_like_numpy(site, site.qr(a, mode), site.get(a), mode)
    assert (base == before).all()


def test_odd_storage_is_read_correctly(site, noise):
    if site.xp is not np:
        pytest.skip("CuPy has no such arrays")
    a = noise((3, 4, 4), np.complex64)
    record = np.zeros(a.shape, [("tag", np.float32), ("sample", np.complex64)])
    record["sample"] = a
    unaligned = np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)
    for stored in [a.astype(">c8"), record["sample"], unaligned]:
        assert_like_numpy(site, site.qr(stored), a)


@pytest.mark.parametrize("a", [[[1, 2], [3, 4]], np.eye(3, dtype=bool), np.tri(3, dtype=np.uint8)])
def test_integers_become_float64(site, a):
    assert_like_numpy(site, site.qr(a), a)


def test_a_matrix_that_needs_a_workspace_gets_one(site, noise):
    a = noise((2, 600, 100))
    assert_like_numpy(site, site.qr(a), a)


def test_a_flagged_matrix_raises_with_its_index_and_cause(site, noise):
    a = noise((2, 3, 4, 4))
    a[1, 0, 2, 2] = np.nan
    a[1, 2] = np.finfo(float).max
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1, 0\] holds NaN or Inf \(2 of 6"):
        site.qr(a)
    with pytest.raises(np.linalg.LinAlgError, match="the matrix has a result too large"):
        site.qr(a[1, 2], "r")


def test_without_the_check_a_flagged_matrix_has_a_status_and_nan(site, noise):
    a = noise((3, 4, 4))
    a[1, 0, 0] = np.inf
    q, r = result = site.qr(a, check=False)
    assert site.get(result.status).tolist() == [0, covey.Status.NON_FINITE, 0]
    for output in (q, r, site.qr(a, "r", check=False)):
        assert np.isnan(site.get(output)).mean((1, 2)).tolist() == [0, 1, 0]


def test_a_result_has_numpys_fields_and_survives_pickling(noise):
    result = covey.qr(noise((2, 3, 3)))
    copy = pickle.loads(pickle.dumps(result))
    assert copy._fields == ("Q", "R")
    assert np.array_equal(copy.R, result.R)
    assert copy.status.tolist() == [0, 0]


@pytest.mark.parametrize("shape", [(2, 5, 3), (3, 5)])
def test_stored_reflectors_give_numpys_q(site, dtype, noise, shape):
    a = noise(shape, dtype)
    h, tau = map(site.put, np.linalg.qr(a, "raw"))
    q, c = np.linalg.qr(a, "complete").Q, noise((shape[-2], 2), dtype)
    for found, expected in (
        (site.form_q(h, tau), q[..., : min(shape[-2:])]),
        (site.form_q(h, tau, columns=shape[-2]), q),
        (site.apply_q(h, tau, c), q @ c),
        (site.apply_q(h, tau, c[:, 0], adjoint=True), q.conj().mT @ c[:, 0]),
    ):
        assert found.dtype == dtype
        np.testing.assert_allclose(site.get(found), expected, atol=50 * np.finfo(dtype).eps)
