import gc
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import covey
import numpy as np
import pytest


def test_work_is_ordered_on_the_current_stream(cupy, noise):
    host = noise((2000, 32, 32), np.float32)
    source, slow = cupy.asarray(host), cupy.ones((4096, 4096))
    a = cupy.zeros_like(source)
    expected = covey.qr(source, "r").get()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(20):
            slow += slow.T.copy()
        a[...] = source
        assert np.array_equal(covey.qr(a, "r", check=False).get(), expected)


@pytest.mark.parametrize("n", [8, 256])
def test_an_unchecked_call_is_captured_in_a_graph(cupy, noise, n):
    a = cupy.asarray(noise((3, n, n)))
    expected = covey.qr(a, "r").get()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        covey.qr(a, "r")  # Leaves this stream's pool with the memory that the capture will take.
        stream.begin_capture()
        r = covey.qr(a, "r", check=False)
        graph = stream.end_capture()
        r.fill(0)
        graph.launch()
        assert np.array_equal(r.get(), expected)


@pytest.fixture
def pool(cupy):
    """A pool of the test's own, which is current, as is a stream that can be captured."""
    pool = cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc), cupy.cuda.Stream(non_blocking=True):
        yield pool


def captured(cupy, call):
    stream = cupy.cuda.get_current_stream()
    stream.begin_capture()
    try:
        result = call()
    finally:
        graph = stream.end_capture()
    return graph, result


def assert_a_launch_spares_later_arrays(cupy, pool, graph):
    """Takes every free block of the pool, whose unit is 512 bytes."""
    later = [cupy.empty(512, np.uint8) for _ in range(pool.free_bytes() // 512)]
    for array in later:
        array.fill(7)
    graph.launch()
    assert all((array.get() == 7).all() for array in later)


@pytest.mark.parametrize(
    ("shape", "dtype", "call"),
    [
        pytest.param((1024, 4, 4), "f8", lambda a: covey.eigvalsh(a, check=False), id="status"),
        pytest.param((1, 256, 256), "f8", lambda a: covey.qr(a, "r", check=False), id="workspace"),
        pytest.param((64, 4, 4), "i4", lambda a: covey.qr(a, check=False).R, id="cast-and-q"),
        pytest.param((64, 4, 4), "c8", lambda a: covey.qr_update(a, a, check=False), id="triu"),
    ],
)
def test_a_launched_graph_writes_only_its_own_memory(cupy, pool, noise, shape, dtype, call):
    a = cupy.asarray((9 * noise(shape)).astype(dtype))
    expected = call(a).get()
    graph, result = captured(cupy, lambda: call(a))
    result.fill(0)
    assert_a_launch_spares_later_arrays(cupy, pool, graph)
    assert np.array_equal(result.get(), expected)


def test_a_graph_keeps_the_memory_of_a_call_that_raises(cupy, pool):
    a = cupy.ones((64, 4, 4), np.int32)

    def refused():
        # The call fails, after the cast of `a` has been captured.
        failure = RuntimeError("cannot launch")
        with (
            mock.patch("covey._signature.Signature.with_all_batch_axes", side_effect=failure),
            pytest.raises(RuntimeError, match="cannot launch"),
        ):
            covey.eigvalsh(a, check=False)

    refused()
    graph, _ = captured(cupy, refused)
    gc.collect()
    assert_a_launch_spares_later_arrays(cupy, pool, graph)


def test_a_deleted_graph_gives_its_memory_back(cupy, pool, noise):
    a = cupy.asarray(noise((3, 256, 256)))
    covey.qr(a)
    before = pool.used_bytes()
    graph = captured(cupy, lambda: covey.qr(a, check=False))[0]
    graph.launch()
    cupy.cuda.get_current_stream().synchronize()
    assert pool.used_bytes() >= before + 2 * a.nbytes
    del graph
    # CUDA reports the graph's end from a thread of its own, and the next call acts on it.
    deadline = time.monotonic() + 10
    while pool.used_bytes() > before and time.monotonic() < deadline:
        covey.qr(a)
    assert pool.used_bytes() == before


def test_a_graph_with_stream_ordered_memory_is_launched_again_and_again(cupy, noise):
    with cupy.cuda.Stream(non_blocking=True):
        a = cupy.asarray(noise((3, 256, 256)))
        r = covey.qr(a, "r")
        expected = r.get()
        with cupy.cuda.using_allocator(cupy.cuda.malloc_async):
            graph, _ = captured(cupy, lambda: cupy.copyto(r, covey.qr(a, "r", check=False)))
        for _ in range(3):
            r.fill(0)
            graph.launch()
            assert np.array_equal(r.get(), expected)


@pytest.mark.parametrize("n", [8, 256])
def test_a_call_may_be_its_threads_first_use_of_cuda(cupy, noise, n):
    a = cupy.asarray(noise((3, n, n)))
    expected = covey.qr(a, "r").get()  # Leaves the pool with the memory that the thread will take.
    with ThreadPoolExecutor(1) as worker:
        r = worker.submit(covey.qr, a, "r", check=False).result()
    assert np.array_equal(r.get(), expected)


@pytest.mark.parametrize(("offset", "gap"), [(1, 0), (4, 0), (0, 1), (0, 4)])
def test_an_unaligned_array_gives_an_aligned_ones_results(cupy, noise, dtype, offset, gap):
    host = noise((2, 3, 3), dtype)
    records = np.zeros(host.shape, [("value", dtype), ("gap", np.uint8, (gap,))])
    records["value"] = host
    memory = cupy.asarray(np.frombuffer(bytes(offset) + records.tobytes(), np.uint8))
    a = cupy.ndarray(host.shape, dtype, memory.data + offset, strides=records.strides)
    aligned, wide = cupy.asarray(host), cupy.eye(3, dtype=np.complex128)
    for call in (
        lambda a: covey.qr(a).R,
        lambda a: covey.qr(a, "raw").h,
        lambda a: covey.qr_update(a, a),
        lambda a: covey.lstsq(wide, a).x,
    ):
        assert np.array_equal(call(a).get(), call(aligned).get())


def test_masked_entries_are_not_sent_to_the_gpu(cupy):
    with pytest.raises(ValueError, match="b has masked entries"):
        covey.lstsq(cupy.eye(2), np.ma.masked_equal([1.0, 2.0], 2))


def test_a_gpu_array_is_never_moved_unasked(cupy):
    with pytest.raises(ValueError, match="a is on the GPU"):
        covey.qr(cupy.eye(3), backend="eigen")
    with pytest.raises(TypeError, match="start is a CuPy array"):
        covey.power_iteration(np.eye(3), start=cupy.ones(3))


def test_a_flag_cannot_raise_in_a_capture_and_shows_as_nan(cupy, pool):
    r, rows = cupy.eye(2), cupy.array([[[1.0, 0]], [[np.inf, 0]]])
    graph, updated = captured(cupy, lambda: covey.qr_update(r, rows))
    graph.launch()
    assert np.isnan(updated.get()).all((1, 2)).tolist() == [False, True]


@pytest.mark.parametrize("count", [3, 100_000])
def test_a_flag_in_a_batch_of_any_size_raises(cupy, count):
    a = cupy.tile(cupy.eye(2), (count, 1, 1))
    covey.inv(a)
    a[-1] = 0
    with pytest.raises(covey.LinAlgError, match=rf"matrix \[{count - 1}\]"):
        covey.inv(a)


def test_long_runs_of_a_batch_whose_axes_do_not_merge_are_not_copied(cupy, pool):
    a = cupy.random.standard_normal((1000, 20, 16, 16)).swapaxes(0, 1)
    pool.free_all_blocks()
    before = pool.total_bytes()
    values = covey.svdvals(a)
    assert pool.total_bytes() - before < a.nbytes / 10
    assert cupy.array_equal(values, covey.svdvals(a.copy()))
