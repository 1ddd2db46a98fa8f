"""Runs a test that takes `site` on each kind of array and back end."""

import os
import tracemalloc
from pathlib import Path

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


# JAX would take most of the GPU's memory from the other tests.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["JAX_NUM_CPU_DEVICES"] = "4"


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request):
    torch = pytest.importorskip("torch")
    if request.param == "cuda" and not (_core.gpu_name() and torch.cuda.is_available()):
        pytest.skip("needs a GPU, and PyTorch for it")
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def jax_device(request):
    """It is also the default device."""
    jax = pytest.importorskip("jax")
    if request.param == "cuda" and not (_core.gpu_name() and jax.default_backend() == "gpu"):
        pytest.skip("needs a GPU, and JAX for it")
    device = jax.devices(request.param)[0]
    with jax.default_device(device):
        yield device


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


@pytest.fixture
def calls(noise):
    """One call for each form of result, as (function, arrays, options)."""

    def each(dtype):
        tall, b = noise((2, 3, 5, 4), dtype), noise((3, 5, 2), dtype)
        square = tall[..., :4, :] / 8 + 1
        definite = square + 4 * np.eye(4, dtype=dtype)
        return [
            *[(covey.qr, [tall], {"mode": mode}) for mode in ("reduced", "complete", "r", "raw")],
            (covey.qr, [tall[0, 0]], {"pivoting": True}),
            (covey.apply_q, [tall.mT, square[..., 0] / 2, b], {"adjoint": True}),
            (covey.form_q, [tall.mT, square[0, 0, 0] / 2], {"columns": 5}),
            (covey.eigh, [square], {"largest": 2}),
            (covey.eigvalsh, [square[0, 0]], {"UPLO": "U"}),
            (covey.eig, [definite], {}),
            (covey.eigvals, [definite[0, 0]], {}),
            (covey.power_iteration, [square], {"tol": 0, "max_iterations": 9}),
            (covey.power_iteration, [square[0, 0]], {"tol": 0, "max_iterations": 9}),
            (covey.lstsq, [tall, b], {"ridge": 0.5}),
            (covey.lstsq, [tall, b[0, :, 0]], {}),
            (covey.gram_solve, [tall, b[:, :4]], {}),
            (covey.qr_update, [square, tall], {"forget": 0.5}),
            (covey.solve, [definite, b[:, :4]], {}),
            (covey.solve, [definite, b[0, :4, 0]], {"assume_a": "pos", "loading": 0.5}),
            (covey.inv, [definite], {}),
            (covey.cholesky, [definite], {"upper": True}),
            (covey.cholesky_solve, [definite, b[:, :4]], {}),
            (covey.solve_triangular, [definite, b[:, :4]], {"adjoint": True}),
            (covey.det, [definite], {}),
            (covey.slogdet, [definite], {}),
            (covey.slogdet, [definite[0, 0]], {}),
            (covey.svd, [tall], {}),
            (covey.svd, [tall.mT], {"largest": 2}),
            (covey.svdvals, [tall], {}),
            (covey.pinv, [tall], {"rcond": 0.01}),
            (covey.polar, [tall], {}),
            (covey.lstsq, [tall, b], {"rcond": "auto"}),
        ]

    return each


@pytest.fixture
def same_results():
    def check(found, expected, to_numpy, exactly=True):
        pairs = [(found, expected)]
        if isinstance(expected, tuple):
            assert type(found) is type(expected)
            hidden = ("status", "rank", "iterations", "residual")
            names = [name for name in hidden if getattr(expected, name, None) is not None]
            fields = [(getattr(found, name), getattr(expected, name)) for name in names]
            pairs = [*zip(found, expected, strict=True), *fields]
        for given, wanted in pairs:
            array = to_numpy(given)
            assert (array.shape, array.dtype) == (wanted.shape, wanted.dtype)
            assert (
                np.array_equal(array, wanted) if exactly else np.allclose(array, wanted, atol=1e-4)
            )

    return check


@pytest.fixture
def peak_bytes():
    """Of what NumPy allocates in a call."""

    def measure(call):
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    return measure


@pytest.fixture
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(covey.__file__).resolve().parents[1]), os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hermitian(noise):
    a = noise((7, 4, 4), np.complex64) / 8 + 1
    return a + a.conj().mT
