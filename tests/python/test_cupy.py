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


def test_a_gpu_array_is_never_moved_unasked(cupy):
    with pytest.raises(ValueError, match="a is on the GPU"):
        covey.qr(cupy.eye(3), backend="eigen")
    with pytest.raises(TypeError, match="start is a CuPy array"):
        covey.power_iteration(np.eye(3), start=cupy.ones(3))
