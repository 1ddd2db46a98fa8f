"""NumPy's odd arrays, and code that was written for numpy.linalg."""

import pickle

import covey
import numpy as np
import pytest


def unaligned(a):
    return np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


def read_only(a):
    return np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape)


def byte_swapped(a):
    return a.astype(a.dtype.newbyteorder())


def with_batch_axes_that_do_not_merge(a):
    return np.ascontiguousarray(a.swapaxes(0, 1)).swapaxes(0, 1) if a.ndim > 2 else a


def field_of_records(a):
    records = np.zeros(a.shape, [("flag", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


@pytest.mark.parametrize(
    "disguise",
    [unaligned, read_only, byte_swapped, with_batch_axes_that_do_not_merge, field_of_records],
)
def test_an_odd_array_gives_a_plain_ones_results(dtype, calls, same_results, disguise):
    for function, arguments, options in calls(dtype):
        found = function(*map(disguise, arguments), **options)
        same_results(found, function(*arguments, **options), np.asarray)


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[:, :, ::-1, 1::2],
        lambda a: a.swapaxes(0, 1),
        lambda a: a[:, :3],
        lambda a: np.broadcast_to(a[:, :1], a.shape),
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_read_only_strided_array_goes_in_with_no_copy(noise, peak_bytes, view, threads):
    a = view(read_only(noise((20, 30, 32, 32))))
    assert peak_bytes(lambda: covey.svdvals(a, threads=threads)) < a.nbytes / 10
    assert np.allclose(covey.svdvals(a, threads=threads), np.linalg.svdvals(a))


def test_batch_axes_in_any_order_give_each_matrix_its_own_result(site, noise):
    a = site.put(noise((12, 1, 11, 3, 3)) + 4 * np.eye(3)).transpose(2, 1, 0, 3, 4)[::-1]
    b = site.put(noise((20, 1, 3, 2)))[::2]
    x = site.get(site.solve(a, b, loading=site.put(np.zeros(12))))
    assert np.allclose(x, np.linalg.solve(site.get(a), site.get(b)))


def test_a_list_takes_the_precision_of_the_arrays():
    a = np.eye(2, dtype=np.float32)
    assert covey.solve(a, [1, 2.5]).dtype == covey.solve(a.tolist(), a).dtype == np.float32
    assert covey.lstsq(a, ((1j,), (2,))).x.dtype == np.complex64
    assert covey.solve(a.astype(int), [1, 2]).dtype == covey.inv(a.tolist()).dtype == np.float64
    assert covey.solve(a, [np.ones(2), np.ones(2)]).dtype == np.float64
    with pytest.raises(ValueError, match="b is a list with an entry too large"):
        covey.solve(a, [1e40, 0])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_gives_matrices_whose_product_is_the_matrix_one(noise):
    a = np.asmatrix(noise((3, 3)))
    q, r = covey.qr(a)
    assert np.allclose(q * r, a)
    assert list(map(type, covey.eigh(a))) == list(map(type, np.linalg.eigh(a)))


def test_results_survive_pickling(calls, same_results):
    for function, arguments, options in calls(np.float32):
        result = function(*arguments, **options)
        same_results(pickle.loads(pickle.dumps(result)), result, np.asarray)


def test_a_result_is_pickled_whole_and_under_its_public_name():
    stored = pickle.dumps(covey.eigh([[np.nan]], check=False))
    assert b"covey._" not in stored
    assert pickle.loads(stored).status == covey.Status.NON_FINITE
