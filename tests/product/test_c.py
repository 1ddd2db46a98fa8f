"""The package's C interface: from C99, from C++17, and through ctypes."""

import ctypes
import re
import shlex
import shutil
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint64, c_void_p

import covey
import numpy as np
import pytest


# These layouts are those of version 1.1. Programs hold them, so they must not follow the header.
class View(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("type", c_int32), ("shape_and_strides", c_int64 * 6))


class Option(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("real", c_double), ("imaginary", c_double), ("view", View))


class Executor(ctypes.Structure):
    _fields_ = (
        ("kind", c_int32),
        ("threads", c_int32),
        ("kernel", c_int32),
        ("stream", c_void_p),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("needed_bytes", c_void_p),
        ("reserved", c_uint64 * 4),
    )


BATCH = 3
TYPES = [np.float32, np.float64, np.complex64, np.complex128]


@pytest.fixture(scope="module")
def library(package):
    loaded = ctypes.CDLL(package / "lib/libcovey.so.1")
    loaded.covey_version.restype = loaded.covey_error_message.restype = c_char_p
    loaded.covey_cpu.restype = Executor
    return loaded


def view_of(library, array, items=None):
    """Through NumPy's own DLPack tensor."""
    capsule, view = array.__dlpack__(), View()
    address = ctypes.pythonapi["PyCapsule_GetPointer"]
    address.restype, address.argtypes = c_void_p, (ctypes.py_object, c_char_p)
    items = array.ndim - 1 if items is None else items
    if library.covey_from_dlpack(
        c_void_p(address(capsule, b"dltensor")), items, ctypes.byref(view)
    ):
        raise ValueError(library.covey_error_message().decode())
    return view


def call(library, function, arrays, options):
    listed = [
        Option(name.encode(), view=view_of(library, value))
        if isinstance(value, np.ndarray)
        else Option(name.encode(), value.real, value.imag)
        for name, value in options.items()
    ]
    status = np.full(BATCH, -1, np.int32)
    error = getattr(library, f"covey_{function}")(
        ctypes.byref(library.covey_cpu(1)),
        *(view_of(library, array) for array in (*arrays, status)),
        (Option * len(listed))(*listed),
        c_size_t(len(listed)),
    )
    assert error == 0, library.covey_error_message()
    assert not status.any()


def cases(dtype):
    """Yields a C function, its inputs and options, and the outputs that Python gives for them."""
    parts = np.random.default_rng(1).random((2, BATCH, 6, 6))
    full = (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
    tall, b = full[..., :4], full[..., 4:]
    square, c = tall[:, :4] + 3 * np.eye(4, dtype=dtype), b[:, :4]
    definite = square @ square.conj().mT
    each = np.array([0.1, 0.2, 0.3], full.real.dtype)
    reflectors, tau = covey.qr(tall, "raw")
    shift = -0.5 + 0.25j if np.iscomplexobj(full) else -0.5

    yield "qr", [tall], {}, covey.qr(tall)
    unique = {"positive_diagonal": True}
    yield "qr", [tall], unique, covey.qr(tall, "complete", **unique)
    yield "qr_r", [tall], {}, [covey.qr(tall, "r")]
    product = covey.apply_q(reflectors, tau, b, adjoint=True)
    yield "apply_q", [reflectors.mT, tau, b], {"adjoint": True}, [product]
    yield "form_q", [reflectors.mT, tau], {}, [covey.form_q(reflectors, tau, columns=5)]
    yield "lstsq", [tall, b], {"ridge": each}, covey.lstsq(tall, b, ridge=each)
    fit = covey.lstsq(tall, b, rcond=0.3)
    yield "lstsq_any_rank", [tall, b], {"rcond": 0.3}, [*fit, fit.rank.astype(np.int32)]
    yield "gram_solve", [tall, c], {"ridge": 0.5}, [covey.gram_solve(tall, c, ridge=0.5)]
    yield "solve", [square, c], {"loading": each}, [covey.solve(square, c, loading=each)]
    inverse = covey.inv(definite, assume_a="pos")
    yield "inv", [np.triu(definite)], {"positive_definite": True, "upper": True}, [inverse]
    yield "cholesky", [definite], {"upper": True}, [covey.cholesky(definite, upper=True)]
    yield "cholesky_solve", [square, c], {}, [covey.cholesky_solve(square, c)]
    yield "solve_triangular", [square, c], {}, [covey.solve_triangular(square, c)]
    x = covey.solve_triangular(square, c, lower=True, adjoint=True)
    yield "solve_triangular", [square, c], {"upper": False, "adjoint": True}, [x]
    yield "det", [square], {}, [covey.det(square)]
    yield "slogdet", [square], {}, covey.slogdet(square)
    pair = covey.power_iteration(square, shift=shift, tol=0, max_iterations=3)
    yield "power_iteration", [square], {"shift": shift, "tolerance": 0, "max_iterations": 3}, pair
    pencil = {"b": definite, "smallest": 3}
    hermitian = square + square.conj().mT
    yield "eigh", [hermitian], pencil, covey.eigh(hermitian, **pencil)
    yield "eigvalsh", [hermitian], {}, [covey.eigvalsh(hermitian)]
    yield "eig", [square], {}, covey.eig(square)
    yield "eigvals", [square], {}, [covey.eigvals(square)]
    for a in (tall, tall.mT):
        yield "svd", [a], {}, covey.svd(a, full_matrices=True)
        yield "svd", [a], {}, covey.svd(a, full_matrices=False)
    yield "svdvals", [tall], {"largest": 2}, [covey.svdvals(tall)[:, :2]]
    yield "pinv", [tall], {"rcond": each}, [covey.pinv(tall, each)]
    yield "polar", [tall], {}, covey.polar(tall)


def assert_close(found, expected, function=""):
    tolerance = 200 * np.finfo(found.real.dtype).eps if found.dtype.kind != "i" else 0
    assert np.abs(found - expected).max() <= tolerance * np.abs(expected).max(), function


@pytest.mark.parametrize("dtype", TYPES)
def test_each_function_gives_pythons_results(library, dtype):
    for function, inputs, options, expected in cases(dtype):
        outputs = [np.zeros_like(array) for array in expected]
        call(library, function, [*inputs, *outputs], options)
        for found, wanted in zip(outputs, expected, strict=True):
            assert_close(found, wanted, function)


def test_the_calls_in_place_overwrite_their_argument(library):
    a = np.random.default_rng(2).random((BATCH, 6, 4))
    factors, tau, pivots = a.copy(), np.zeros((BATCH, 4)), np.zeros((BATCH, 4), np.int32)
    call(library, "qr_in_place", [factors, tau], {"pivots": pivots})
    _, r, order = covey.qr(a, pivoting=True)
    assert_close(np.triu(factors[:, :4]), r)
    assert_close(pivots, order)

    expected = covey.qr_update(r, a, forget=0.5)
    call(library, "qr_update", [a, r], {"forget": 0.5})
    assert_close(r, expected)


def test_those_tests_call_every_operation_of_the_header(package):
    header = (package / "include/covey/c.h").read_text()
    declared = set(re.findall(r"covey_(\w+)\(const covey_executor", header))
    assert declared == {case[0] for case in cases(np.float32)} | {"qr_in_place", "qr_update"}


def test_a_tensor_of_another_type_is_refused(library):
    with pytest.raises(ValueError, match="type is not float32, float64"):
        view_of(library, np.zeros((2, 2, 2), np.float16))
    with pytest.raises(ValueError, match="items is 3"):
        view_of(library, np.zeros((2, 2, 2)), items=3)


def test_the_version_is_the_packages(library):
    assert library.covey_version().decode() == covey.__version__


@pytest.mark.parametrize(
    "compiler", [["gcc", "-std=c99"], ["g++", "-std=c++17", "-xc++"]], ids=["c99", "c++17"]
)
def test_pkg_config_builds_the_first_program(tmp_path, root, run, package, compiler):
    flags = run(
        "pkg-config", "--cflags", "--libs", "covey", PKG_CONFIG_PATH=f"{package}/lib/pkgconfig"
    )
    strict = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
    run(*compiler, *strict, root / "examples/first.c", *shlex.split(flags), cwd=tmp_path)
    assert "eigenvalue is 1000" in run(tmp_path / "a.out", LD_LIBRARY_PATH=f"{package}/lib")


def test_a_cmake_project_keeps_its_own_standard(tmp_path, root, run, package):
    shutil.copy(root / "examples/first.c", tmp_path)
    shutil.copy(root / "tests/product/cmake_c/CMakeLists.txt", tmp_path)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={package}")
    assert "-std=gnu++20" not in run("cmake", "--build", tmp_path / "out", "--verbose")
    for program in ("first", "first_in_cxx17"):
        assert "eigenvalue is 1000" in run(tmp_path / "out" / program)
