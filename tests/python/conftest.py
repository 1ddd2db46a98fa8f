"""Runs a test that takes `site` on each kind of array and back end."""

import covey
import numpy as np
import pytest
from covey import _core


class Site:
    """Calls covey with NumPy arrays moved to one library, and checks that results are its own."""

    def __init__(self, xp, **options):
        self.xp = xp
        self.options = options

    def __getattr__(self, name):
        function = getattr(covey, name)
        return lambda a, *rest, **options: function(self.put(a), *rest, **self.options, **options)

    def put(self, a):
        return a if self.xp is np else self.xp.asarray(a)

    def get(self, result):
        assert isinstance(result, self.xp.ndarray | np.generic)
        return result if self.xp is np else result.get()


def need_gpu():
    if _core.gpu_name() is None:
        pytest.skip("needs a GPU")


@pytest.fixture
def cupy():
    need_gpu()
    return pytest.importorskip("cupy")


@pytest.fixture(params=["cpu", "eigen", "cuda", "cuda-block", "cupy"])
def site(request):
    if request.param == "cpu":
        return Site(np)
    if request.param == "eigen":
        return Site(np, backend="eigen")
    if request.param == "cupy":
        return Site(request.getfixturevalue("cupy"))
    need_gpu()
    return Site(np, backend="cuda", kernel="block" if request.param == "cuda-block" else "auto")


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128])
def dtype(request):
    return request.param


@pytest.fixture
def noise():
    rng = np.random.default_rng(1)

    def draw(shape, dtype=np.float64):
        real, imaginary = rng.standard_normal((2, *shape))
        return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)

    return draw
