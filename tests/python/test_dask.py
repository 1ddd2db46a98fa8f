import os
import signal
import time
import tracemalloc

import covey
import numpy as np
import pytest
from covey._call import Call

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


def in_chunks(array, batch_chunks=2):
    """Also splits each matrix, which covey must put together again."""
    return da.from_array(array, chunks=(batch_chunks,) * (array.ndim - 1) + (1,))


@pytest.fixture
def solved(monkeypatch):
    """Gains an item for each chunk that is solved."""
    calls, solve = [], Call.solve
    monkeypatch.setattr(Call, "solve", lambda *x, **named: calls.append(1) or solve(*x, **named))
    return calls


def test_every_call_is_lazy_and_gives_numpys_results(dtype, calls, same_results, solved):
    def computed(lazy):
        result = lazy.compute()
        assert (lazy.shape, lazy.dtype) == (result.shape, result.dtype)
        return result

    for function, arguments, options in calls(dtype):
        solved.clear()
        found = function(*map(in_chunks, arguments), **options)
        assert not solved
        same_results(found, function(*arguments, **options), computed, exactly=False)


def test_each_chunk_is_solved_once_for_all_its_results(noise, solved):
    result = covey.qr(da.from_array(noise((50, 4, 3)), chunks=(10, 4, 3)))
    dask.compute(result.Q, result.R, result.status)
    assert len(solved) == 5


def test_a_chunk_of_a_vast_batch_takes_only_its_own_memory():
    a = da.ones((10**8, 2, 2), chunks=(10**5, 2, 2), dtype=np.float32)
    tracemalloc.start()
    assert np.allclose(covey.eigvalsh(a)[:3].compute(), [0, 2], atol=1e-6)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 << 20


@pytest.mark.parametrize("mode", ["reduced", "r", "raw"])
def test_a_pivoted_result_is_computed_whole(noise, mode):
    (result,) = dask.compute(covey.qr(in_chunks(noise((5, 4, 3))), mode, pivoting=True))
    assert all(isinstance(array, np.ndarray) for array in result)


def test_batch_axes_broadcast_between_dask_and_numpy_arrays(noise):
    a, b, ridge = noise((5, 1, 4, 2)), noise((3, 4, 1)), np.arange(5.0)[:, None]
    expected = covey.lstsq(a, b, ridge=ridge).x
    assert np.allclose(covey.lstsq(in_chunks(a), b, ridge=in_chunks(ridge, 3)).x, expected)
    assert np.allclose(covey.lstsq(a=a, b=in_chunks(b), ridge=ridge).x, expected)
    assert np.allclose(
        covey.lstsq(a[0, 0], in_chunks(b[0, :, 0])).x, covey.lstsq(a[0, 0], b[0, :, 0]).x
    )
    assert covey.qr(da.ones((0, 3, 3))).R.compute().shape == (0, 3, 3)


def test_a_wrong_call_fails_at_once_and_a_bad_matrix_when_it_is_computed():
    a = np.tile(np.eye(3), (4, 6, 1, 1))
    a[3, 4, 0, 0] = np.nan
    with pytest.raises(ValueError, match="largest is 4"):
        covey.eigh(in_chunks(a), largest=4)
    with pytest.raises(ValueError, match="backend is 'gpu'"):
        covey.eigh(in_chunks(a), backend="gpu")
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        covey.eigh(in_chunks(a[0])[da.arange(6) > 2])
    lazy = covey.eigvalsh(in_chunks(a))
    with pytest.raises(covey.LinAlgError, match=r"matrix \[3, 4\] holds NaN"):
        lazy.compute()
    assert np.argwhere(covey.eigh(in_chunks(a), check=False).status.compute()).tolist() == [[3, 4]]


def test_whole_shapes_and_not_chunks_decide_whether_rows_are_ambiguous(noise):
    r = np.zeros((6, 3, 3))
    with pytest.raises(ValueError, match="ambiguous"):
        covey.qr_update(in_chunks(r), noise((6, 3)))
    with pytest.raises(ValueError, match="ambiguous"):
        covey.qr_update(r, in_chunks(noise((6, 3))))
    shared = noise((2, 3))
    assert np.allclose(covey.qr_update(in_chunks(r), shared), covey.qr_update(r, shared))


def test_chunks_on_a_gpu_are_solved_there(cupy, noise):
    a = cupy.asarray(noise((50, 4, 4)))
    r = covey.qr(da.from_array(a, chunks=(10, 4, 4))).R
    assert isinstance(r._meta, cupy.ndarray)
    assert isinstance(r.compute(), cupy.ndarray)
    assert cupy.allclose(r.compute(), covey.qr(a).R)


@pytest.mark.parametrize("loses_a_worker", [False, True])
def test_a_cluster_gives_one_processs_bits(noise, loses_a_worker):
    distributed = pytest.importorskip("distributed")

    def slowly(chunk):
        time.sleep(0.1)
        return chunk

    a = noise((1000, 6, 6), np.complex64)
    alone = [covey.eigh(chunk) for chunk in np.split(a, 40)]
    lazy = covey.eigh(da.from_array(a, chunks=(25, 6, 6)).map_blocks(slowly, dtype=a.dtype))
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=100,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid)
        values, vectors = client.persist(list(lazy))
        parts = distributed.futures_of(vectors)
        while not all(
            set(held) & {part.key for part in parts} for held in client.has_what().values()
        ):
            time.sleep(0.01)
        if loses_a_worker:
            os.kill(min(workers.values()), signal.SIGKILL)
            assert not all(part.done() for part in parts)
        values, vectors = dask.compute(values, vectors)
    assert np.array_equal(values, np.concatenate([result.eigenvalues for result in alone]))
    assert np.array_equal(vectors, np.concatenate([result.eigenvectors for result in alone]))


def test_a_lazy_loading_and_status_follow_their_matrices():
    a, loading = np.ones((4, 2, 2)), np.array([1.0, 0, 3, 0])
    inverse, status = covey.inv(in_chunks(a), loading=in_chunks(loading), return_status=True)
    assert status.compute().tolist() == [covey.Status.OK, covey.Status.RANK_DEFICIENT] * 2
    assert np.allclose(inverse.compute()[2], np.linalg.inv(a[2] + 3 * np.eye(2)))
    with pytest.raises(covey.LinAlgError, match=r"matrix \[3\] is singular"):
        covey.inv(in_chunks(a), loading=[1, 1, 1, 0]).compute()
