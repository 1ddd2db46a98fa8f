import covey
import numpy as np
import pytest


def assert_close(found, expected):
    limit = 300 * np.finfo(expected.dtype).eps * abs(expected).max(initial=1)
    np.testing.assert_allclose(found, expected, atol=limit, rtol=0, strict=True)


def gram(a):
    return a.conj().mT @ a


@pytest.mark.parametrize("shape", [(12, 4), (3, 9), (2, 3, 40, 5), (0, 6, 2), (4, 0), (0, 4)])
def test_lstsq_is_the_pseudoinverse(site, noise, dtype, shape):
    a, b = noise(shape, dtype), noise((shape[-2], 3), dtype)
    x, residual_norm = map(site.get, site.lstsq(a, b))
    assert_close(x, np.linalg.pinv(a) @ b)
    assert_close(residual_norm, np.linalg.norm(a @ x - b, axis=-2))


def test_a_ridge_is_one_number_or_one_per_matrix(site, noise):
    a, b = noise((2, 1, 9, 4), np.complex64), noise((9, 2), np.float32)
    ridges = np.array([0, 0.5, 7])
    x = site.get(site.lstsq(a, b, ridge=ridges).x)
    expected = np.linalg.solve(gram(a) + ridges[:, None, None] * np.eye(4), a.conj().mT @ b)
    assert_close(x, expected.astype(np.complex64))
    assert_close(site.get(site.lstsq(a, b, ridge=7).x), x[:, 2:])
    assert_close(site.get(site.gram_solve(a, a.conj().mT @ b, ridge=ridges)), x)


def test_a_b_with_one_axis_is_one_column(site):
    x, residual_norm = map(site.get, site.lstsq([[1], [1]], [1, 3]))
    assert (x.shape, residual_norm.shape) == ((1,), ())
    assert (x[0], residual_norm) == pytest.approx((2, np.sqrt(2)))
    assert site.get(site.gram_solve([[1], [1]], [1])) == pytest.approx([0.5])


def test_a_flagged_matrix_raises_or_is_nan(site):
    a = np.stack([np.eye(2), np.ones((2, 2))])
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] is rank deficient"):
        site.lstsq(a, np.eye(2))
    status = site.get(site.lstsq(a, np.eye(2), check=False).status)
    assert status.tolist() == [covey.Status.OK, covey.Status.RANK_DEFICIENT]
    x = site.get(site.gram_solve(a, [1, 2], check=False))
    np.testing.assert_allclose(x, [[1, 2], [np.nan, np.nan]])


def test_updates_from_zeros_give_the_unique_r(site, noise, dtype):
    a = noise((3, 20, 5), dtype)
    r = site.qr_update(np.zeros((5, 5), dtype), a[:, :19])
    before = site.get(r).copy()
    updated = site.get(site.qr_update(r, a[0, 19], forget=0.25))
    assert_close(gram(updated), gram(a[:, :19]) / 4 + gram(a[0, 19:]))
    assert_close(before, site.get(site.qr(a[:, :19], "r", positive_diagonal=True)))
    np.testing.assert_array_equal(site.get(r), before)


def test_a_bad_frame_raises_or_leaves_r_as_it_was(site):
    r, rows = np.diag([3.0, -1.0]), np.array([[[4, 0]], [[np.nan, 1]]])
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] holds NaN"):
        site.qr_update(r, rows)
    assert_close(site.get(site.qr_update(r, rows, check=False)), np.stack([np.diag([5, 1]), r]))


def test_pivoting_adds_the_order_to_every_mode(site, noise, dtype):
    a = noise((2, 7, 5), dtype)
    result = site.qr(a, pivoting=True, positive_diagonal=True)
    q, r, p = map(site.get, result)
    assert_close(q @ r, np.take_along_axis(a, p[:, None], -1))
    assert (np.diff(r.diagonal(0, 1, 2).real, append=0) < 0).all()
    assert result.P is result[2]
    assert result.status.shape == (2,)
    for mode, fields in [("r", 2), ("raw", 3), ("complete", 3)]:
        other = site.qr(a, mode, pivoting=True)
        assert len(other) == fields
        np.testing.assert_array_equal(site.get(other.P), p)


EYE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: covey.lstsq(EYE, np.ones((4, 1))), np.linalg.LinAlgError, "must be 3 x 1"),
        (lambda: covey.gram_solve(EYE[:, :2], EYE), np.linalg.LinAlgError, "must be 2 x 3"),
        (lambda: covey.lstsq(EYE, 1), np.linalg.LinAlgError, r"b has shape \(\)"),
        (lambda: covey.lstsq(EYE, EYE, ridge=-1), ValueError, "ridge is -1"),
        (lambda: covey.lstsq(EYE, EYE, ridge=1j), TypeError, "ridge is complex"),
        (lambda: covey.lstsq([EYE, EYE], EYE, ridge=[1, 2, 3]), ValueError, "do not broadcast"),
        (lambda: covey.lstsq(EYE, EYE, ridge="3"), TypeError, "ridge is text"),
        (lambda: covey.lstsq(EYE, EYE, ridge=[-1.0]), covey.LinAlgError, "ridge that is negative"),
        (lambda: covey.qr_update(EYE, EYE, forget=np.ones(2)), TypeError, "forget is an array"),
        (lambda: covey.qr_update(EYE[:2], EYE), np.linalg.LinAlgError, "r is 2 x 3, but"),
        (lambda: covey.qr_update(EYE, [1, 2]), np.linalg.LinAlgError, "must be 2 x 2"),
        (lambda: covey.qr_update(EYE, EYE, forget=1.5), ValueError, "forget is 1.5"),
        (lambda: covey.qr(EYE, "raw", positive_diagonal=True), ValueError, "raw format"),
    ],
)
def test_a_wrong_call_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("batch", "rows"),
    [((5,), (5,)), ((2, 5), (2, 5)), ((5, 5), (5, 5)), ((2, 5), (5,)), ((5, 1), (5, 1))],
)
def test_one_row_for_each_triangle_is_not_given_to_all(site, noise, batch, rows):
    r, rows = np.zeros((*batch, 3, 3)), noise((*rows, 3))
    with pytest.raises(ValueError, match=r"ambiguous.*rows\[\.\.\., None, :\].*rows\[None"):
        site.qr_update(r, rows)
    each = site.get(site.qr_update(r, rows[..., None, :]))
    assert_close(gram(each), r + gram(rows[..., None, :]))


@pytest.mark.parametrize(
    ("batch", "rows"),
    [((5,), ()), ((5,), (1,)), ((5,), (4,)), ((5,), (1, 5)), ((1,), (5,)), ((2, 5), (5, 1))],
)
def test_rows_that_are_not_ambiguous_broadcast(site, noise, batch, rows):
    r, rows = np.zeros((*batch, 3, 3)), noise((*rows, 3))
    assert_close(gram(site.get(site.qr_update(r, rows))), r + gram(np.atleast_2d(rows)))


def test_the_least_forget_keeps_its_digits_and_a_smaller_one_is_refused():
    r, silence = 1e38 * np.eye(2, dtype=np.float32), np.zeros(2, np.float32)
    assert np.allclose(covey.qr_update(r, silence, forget=4e-76), 2 * np.eye(2), rtol=1e-6)
    with pytest.raises(ValueError, match="too small for single precision"):
        covey.qr_update(r, silence, forget=1e-86)
    assert covey.qr_update(r.astype(np.float64), silence, forget=1e-86)[0, 0] == pytest.approx(1e-5)
