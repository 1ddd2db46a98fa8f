"""The SVD, the pseudo-inverse, the polar decomposition, and least squares at any rank."""

import pickle

import covey
import numpy as np
import pytest
import scipy.linalg
from covey import Status

every_shape = pytest.mark.parametrize(
    "shape", [(1, 1), (3, 3), (2, 3, 9, 5), (4, 3, 12), (0, 4, 2), (2, 0, 3), (2, 3, 0)]
)


def assert_close(found, expected):
    limit = 300 * np.finfo(expected.dtype).eps * abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, atol=limit, rtol=0, strict=True)


@pytest.fixture
def sound(noise):
    """Draws well-conditioned matrices."""
    return lambda shape, dtype: noise(shape, dtype) / 4 + 2 * np.eye(*shape[-2:], dtype=dtype)


@every_shape
@pytest.mark.parametrize("full_matrices", [False, True])
def test_svd_stands_in_for_numpys(site, noise, dtype, shape, full_matrices):
    a, k = noise(shape, dtype), min(shape[-2:])
    found, expected = site.svd(a, full_matrices), np.linalg.svd(a, full_matrices)
    assert found._fields == expected._fields
    u, s, vh = map(site.get, found)
    assert [(x.shape, x.dtype) for x in (u, s, vh)] == [(x.shape, x.dtype) for x in expected]
    assert_close(s, expected.S)
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    for q in (u, vh.mT):
        assert_close(
            q.conj().mT @ q, np.broadcast_to(np.eye(q.shape[-1], dtype=dtype), (q.mT @ q).shape)
        )
    assert_close(site.get(site.svd(a, compute_uv=False)), expected.S)
    assert_close(site.get(site.svdvals(a)), expected.S)


@every_shape
def test_pinv_stands_in_for_numpys(site, sound, dtype, shape):
    a = sound(shape, dtype)
    assert_close(site.get(site.pinv(a)), np.linalg.pinv(a))


def test_the_cutoff_has_two_names_and_may_differ_between_matrices():
    a = np.broadcast_to(np.diag([1, 0.1, 0.01]), (2, 3, 3))
    for cutoff in (0.05, np.array([0.05, 0.5]), np.array([[0.005], [0.5]])):
        expected = np.linalg.pinv(
            np.broadcast_to(a, (*np.broadcast_shapes((2,), np.shape(cutoff)), 3, 3)), cutoff
        )
        assert_close(covey.pinv(a, cutoff), expected)
        assert_close(covey.pinv(a, rtol=cutoff), expected)
    with pytest.raises(ValueError, match="rcond and rtol"):
        covey.pinv(a, 0.1, rtol=0.1)
    with pytest.raises(covey.LinAlgError, match=r"\[1\] .* an rcond that is negative"):
        covey.pinv(a, np.array([0.1, -1]))


def test_the_largest_triplets_are_reduced(noise):
    a = noise((2, 7, 5), np.complex128)
    whole, (u, s, vh) = covey.svd(a), covey.svd(a, largest=2)
    assert_close(u, whole.U[..., :2])
    assert_close(s, whole.S[..., :2])
    assert_close(vh, whole.Vh[..., :2, :])
    assert_close(covey.svd(a, compute_uv=False, largest=2), s)


def test_polar_agrees_with_scipys(site, sound, dtype):
    a = sound((6, 4), dtype)
    for found, expected in zip(site.polar(a), scipy.linalg.polar(a), strict=True):
        assert_close(site.get(found), expected)


def test_a_rotation_aligns_points_that_lie_in_a_plane(noise):
    points = noise((50, 10, 3), np.float64) * [1, 1, 0]
    turns = np.linalg.qr(noise((50, 3, 3), np.float64)).Q
    turns *= np.linalg.det(turns)[:, None, None]
    assert_close(covey.polar(turns @ points.mT @ points, rotation=True).U, turns)


def test_lstsq_with_rcond_stands_in_for_numpys_at_any_rank(site, noise, dtype):
    for shape in ((6, 4), (3, 7)):
        a, b = noise(shape, dtype), noise((shape[0], 2), dtype)
        a[:, 1:3] = a[:, :1]
        a[-1] = 0
        x, _, rank, _ = np.linalg.lstsq(a, b, rcond=1e-5)
        for rcond in ("auto", 1e-5):
            found = site.lstsq(a, b, rcond=rcond)
            assert_close(site.get(found.x), x)
            assert_close(site.get(found.residual_norm), np.linalg.norm(a @ x - b, axis=0))
            assert site.get(found.rank) == rank
        assert_close(site.get(site.lstsq(a, b[:, 0], rcond="auto").x), x[:, 0])


def test_the_error_for_dependent_columns_names_rcond():
    with pytest.raises(covey.LinAlgError, match=r"covey\.lstsq: .* rank deficient; rcond='auto'"):
        covey.lstsq(np.ones((3, 2)), np.ones(3))


def test_without_rcond_the_rank_is_full_or_zero_and_a_ridge_hides_it():
    a, b = np.stack([np.eye(3, 2), np.ones((3, 2))]), np.ones(3)
    result = covey.lstsq(a, b, check=False)
    assert pickle.loads(pickle.dumps(result)).rank.tolist() == [2, 0]
    assert covey.lstsq(a, b, ridge=1).rank is None
    ridged = covey.lstsq(a, b, ridge=1, rcond="auto")
    assert ridged.rank.tolist() == [2, 1]
    assert_close(ridged.x, covey.lstsq(a, b, ridge=1).x)


def test_a_flagged_matrix_has_a_rank_of_zero():
    result, status = covey.lstsq([[[1.0]], [[np.nan]]], [1.0], rcond="auto", return_status=True)
    assert (status.tolist(), result.rank.tolist()) == ([Status.OK, Status.NON_FINITE], [1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: covey.svd(np.ones((257, 257))), "shorter side may be at most 256"),
        (lambda: covey.svd(np.ones((3, 2)), largest=3), "largest is 3"),
        (lambda: covey.pinv(np.ones((3, 2)), -1), "rcond is -1"),
        (lambda: covey.lstsq(np.ones((3, 2)), np.ones(3), rcond="warn"), "a number or 'auto'"),
        (lambda: covey.lstsq(np.ones((4097, 2)), np.ones(4097), rcond=0), "4096 rows"),
        (lambda: covey.polar(np.ones((2, 3))), "at least as many rows"),
        (lambda: covey.polar(np.ones((2, 2), complex), rotation=True), "complex"),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
