import os
import pickle
import pty
import signal
import subprocess
import sys
import termios
import time
import zipfile
from pathlib import Path

import covey
import numpy as np
import pytest
from command import COMMAND, assert_written, matlab_string, refusal, run, saved, written
from covey import _core

scipy_io = pytest.importorskip("scipy.io")
scipy_sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_each_command_writes_its_results(hermitian, noise):
    a, b = hermitian, noise((7, 4, 2), np.float32)
    np.save("a", a)
    np.save("b", b)
    assert "7 matrices of 4 x 4 in complex64, none flagged" in run("qr a.npy -o qr")
    assert_written("qr", q=covey.qr(a).Q, r=covey.qr(a).R)
    run("qr a.npy --mode r --positive-diagonal -o r")
    assert_written("r", r=covey.qr(a, "r", positive_diagonal=True))
    run("eigh a.npy --largest 2 -o eigh")
    values, vectors = covey.eigh(a, largest=2)
    assert_written("eigh", values=values, vectors=vectors)
    run("eig a.npy -o eig")
    values, vectors = covey.eig(a)
    assert_written("eig", values=values, vectors=vectors)
    run("eig a.npy --mode values -o eigvals")
    assert_written("eigvals", values=covey.eigvals(a))
    run("power a.npy --shift 1 -o power")
    values, vectors = covey.power_iteration(a, shift=1)
    assert_written("power", values=values, vectors=vectors)
    run("lstsq a.npy b.npy --ridge 2 -o lstsq")
    x, norm = covey.lstsq(a, b, ridge=2)
    assert_written("lstsq", x=x, residual_norm=norm)
    run("solve a.npy b.npy --loading 2 -o solve")
    assert_written("solve", x=covey.solve(a, b, loading=2))
    run("lstsq a.npy b.npy --rcond 0.5 -o ranked")
    ranked = covey.lstsq(a, b, rcond=0.5)
    assert_written("ranked", x=ranked.x, residual_norm=ranked.residual_norm, rank=ranked.rank)
    run("svd a.npy --largest 2 -o svd")
    u, values, vh = covey.svd(a, largest=2)
    assert_written("svd", u=u, values=values, vh=vh)
    run("svd a.npy --mode values -o values")
    assert_written("values", values=covey.svdvals(a))
    run("pinv a.npy --rcond auto -o pinv")
    assert_written("pinv", inverse=covey.pinv(a))
    run("polar a.npy -o polar")
    assert_written("polar", u=covey.polar(a).U, hermitian=covey.polar(a).H)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda a: a.astype(">f4"),
        lambda a: np.asfortranarray(a.astype(">c16")),
        lambda a: (a * 100).astype(np.int16),
        lambda a: a > 0,
        lambda a: a[0, 0],
        lambda a: a[0],
    ],
)
def test_any_order_type_and_number_of_batch_axes_just_works(noise, form):
    a = form(noise((2, 3, 5, 4)))
    np.save("a", a)
    run("qr a.npy -o out")
    assert_written(q=covey.qr(a).Q, r=covey.qr(a).R)
    assert written()["status"].shape == a.shape[:-2]


@pytest.mark.parametrize(
    ("a", "b", "axis"), [((4, 3, 5), (4, 5), "last"), ((4, 4, 3), (4, 4), "first")]
)
def test_a_vector_for_each_matrix_is_not_taken_for_shared_columns(noise, a, b, axis):
    np.savez("both", A=noise(a), b=noise(b))
    line = f"lstsq both.npz --key A --key b --batch-axis {axis} -o out"
    assert "could be a vector" in refusal(line)


@pytest.mark.parametrize("line", ["qr", "qr --mode r", "eigh", "power"])
def test_flagged_matrices_are_named_and_the_rest_written(hermitian, line):
    hermitian[2, 0, 3] = np.nan
    hermitian[5] = np.inf
    np.save("a", hermitian)
    assert "2 flagged\n  non_finite: 2, 5\n" in run(f"{line} a.npy -o out", status=1)
    found = written()
    assert found.pop("status").tolist() == [0, 0, 1, 0, 0, 1, 0]
    assert all(
        np.isfinite(array[:2]).all() and np.isnan(array[2]).all() for array in found.values()
    )


def test_a_matrix_that_is_not_hermitian_needs_a_triangle(hermitian):
    hermitian[0, 0, 1] *= 1 + 1e-5
    hermitian[4, 0, 1] += 1
    np.save("a", hermitian)
    assert "matrix 4 is not Hermitian" in refusal("eigh a.npy -o out")
    assert "matrix 4 is not Hermitian" in refusal("check eigh a.npy")
    assert written() == {}
    run("eigh a.npy --triangle upper -o out")
    assert np.allclose(written()["values"], np.linalg.eigvalsh(hermitian, "U"), atol=1e-5)


def test_solve_takes_a_covariance_whole_or_by_one_triangle(hermitian, noise):
    a, b = hermitian + 4 * np.eye(4, dtype=np.float32), noise((4,), np.float32)
    a[5] = 0
    np.savez("both", A=a, b=b)
    line = "solve both.npz --key A --key b --assume pos"
    assert "not_positive_definite: 5" in run(f"{line} -o out", status=1)
    assert np.allclose(written()["x"][:5], np.linalg.solve(a[:5], b), atol=1e-5)
    np.savez("both", A=np.triu(a[:5]), b=b)
    assert "matrix 0 is not Hermitian" in refusal(f"{line} -o upper")
    run(f"{line} --triangle upper -o upper")
    assert_written("upper", x=np.linalg.solve(a[:5], b))


def vast_npz(file):
    """Its header promises 8 TB."""
    with zipfile.ZipFile(file, "w") as archive, archive.open("a.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(member, header)


ONES = np.ones((50, 3, 3))
MATLAB_EYE = saved(scipy_io.savemat, {"a": np.eye(2)})
BAD_FILES = [
    ("a.npy", b"", "the file is empty"),
    ("a.mat", b"", "the file is empty"),
    ("a.h5", b"", "the file is empty"),
    *[("a.npy", saved(np.save, ONES)[:end], "truncated") for end in (7, 40, 128, -1)],
    ("a.npz", saved(np.savez, ONES)[:-30], "truncated"),
    *[("a.mat", saved(scipy_io.savemat, {"a": ONES})[:end], "truncated") for end in (60, 150, -30)],
    ("a.npy", saved(np.save, ONES) * 2, "one appended to another"),
    ("a.npz", saved(np.savez, ONES) * 2, "one appended to another"),
    ("a.npy", saved(np.save, ONES) + ONES.tobytes(), "more data than its header"),
    ("a.mat", MATLAB_EYE + MATLAB_EYE[128:], "2 arrays named 'a'"),
    ("a.mat", saved(scipy_io.savemat, {"fs": 8.0}) + matlab_string(), "of class opaque"),
    ("a.npy", pickle.dumps(ONES), "pickled"),
    ("a.npy", saved(np.save, ONES.astype(object)), "pickled"),
    ("a.npz", saved(np.savez, ONES.astype(object)), "pickled"),
    ("a.csv", b"1,2\n3,4\n", "is not a .npy, .npz, .mat, .h5 or .hdf5 file"),
    ("a.mat", saved(scipy_io.savemat, {"s": {"a": ONES}}), "'s' is of class struct"),
    ("a.mat", saved(scipy_io.savemat, {"a": scipy_sparse.csc_array(ONES[0] > 0)}), "sparse"),
    ("a.npz", saved(np.savez), "no numeric array"),
    ("a.npy", saved(np.save, ONES[:0]), "the array is empty"),
    ("a.npy", saved(np.save, np.ones(3)), "one-dimensional"),
    ("a.npy", saved(np.save, ONES.astype(np.float16)), "dtype float16"),
    (
        "a.npy",
        saved(np.save, np.ones((3, 3, 300))),
        "the limit is 1048576 x 256; or is --batch-axis last",
    ),
    ("a.npz", saved(vast_npz), "the limit is 1048576 x 256"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_a_bad_file_gets_one_line_with_its_cause(name, content, cause):
    Path(name).write_bytes(content)
    message = refusal(f"qr {name} -o out")
    assert name in message
    assert cause in message
    assert not Path("out").exists()


def test_a_wrong_request_gets_one_line(noise):
    np.save("a", noise((2, 4, 3)))
    np.save("b", noise((2, 4)))
    assert "no\\nfile.npy: No such file" in refusal("qr -o out", "no\nfile.npy")
    assert "must be square" in refusal("power a.npy -o out")
    assert "two files" in refusal("lstsq a.npy -o out")
    assert "b has 2 rows, but A has 4" in refusal("lstsq a.npy b.npy -o out")
    assert "must be square" in refusal("solve a.npy a.npy -o out")
    assert "solve takes two files" in refusal("check solve a.npy")
    assert "takes one file" in refusal("check qr a.npy a.npy")
    assert "needs --assume pos" in run("solve a.npy b.npy --triangle upper -o out", status=2)
    assert "only for solve" in run("check qr a.npy --assume pos", status=2)
    assert "threads is 0" in refusal("qr a.npy --threads 0 -o out")
    assert "b.npy" in refusal("qr a.npy -o b.npy")
    assert not Path("out").exists()


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full", ">/dev/full 2>&1", ">&- 2>&-"])
@pytest.mark.parametrize("status", [0, 1])
def test_the_exit_status_holds_when_nothing_can_be_printed(redirection, status):
    np.save("a", np.full((2, 2), np.nan if status else 1))
    shell = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "qr", "a.npy", "-o", "out"]
    assert subprocess.run(shell, check=False).returncode == status
    assert written()["status"] == status
    assert subprocess.run(shell, check=False).returncode == 2


def test_a_name_that_the_terminal_cannot_show_is_escaped(monkeypatch):
    np.save("é", np.eye(2))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "\\xe9.npy: 1 matrix" in run("qr é.npy -o out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_an_interrupt_ends_a_long_call_and_leaves_nothing(noise, number, backend):
    if backend == "cuda" and _core.gpu_name() is None:
        pytest.skip("needs a GPU")
    np.save("a", noise((100, 16, 16)))
    arguments = ["power", "a.npy", "--tol=0", "--max-iterations=2000000000", "-o", "out"]
    with subprocess.Popen(
        [*COMMAND, *arguments, "--backend", backend],
        stderr=subprocess.PIPE,
        # A job in the background would inherit an order to ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        try:
            while process.poll() is None and not list(Path().glob("out/*/2")):
                time.sleep(0.005)
            time.sleep(0.3)
            process.send_signal(number)
            assert (process.wait(2 if backend == "cpu" else 10), process.stderr.read()) == (
                130,
                b"covey: interrupted\n",
            )
        finally:
            process.kill()
    assert written() == {}


@pytest.mark.parametrize("fortran", [False, True])
def test_a_large_file_streams_through_little_memory_with_a_bar_on_a_terminal(fortran):
    pytest.importorskip("tqdm")
    a = np.lib.format.open_memmap("a.npy", "w+", np.float32, (3, 250_000, 8, 8), fortran)
    a[..., 0, 0] = np.arange(750_000).reshape(3, -1)
    a[2, 222_222, 1, 1] = np.nan
    a.flush()
    program = (
        "import tracemalloc, covey._cli as cli; tracemalloc.start(); "
        "cli.main('qr a.npy --mode r -o out'.split()); print(tracemalloc.get_traced_memory()[1])"
    )
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    output = subprocess.check_output([sys.executable, "-c", program], stderr=terminal, text=True)
    assert b"750k" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert "non_finite: [2, 222222]" in output
    assert int(output.split()[-1]) < a.nbytes / 4
    assert np.count_nonzero(abs(np.load("out/r.npy", "r")[..., 0, 0]) != a[..., 0, 0]) == 1


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize("operation", ["qr", "eigh", "eig", "power", "svd"])
def test_check_reports_the_ratios_and_the_worst_matrix(hermitian, operation, backend):
    if backend == "cuda" and _core.gpu_name() is None:
        pytest.skip("needs a GPU")
    # Every matrix but one is solved exactly.
    hermitian[np.arange(7) != 3] = 0
    np.save("a", hermitian)
    lines = run(f"check {operation} a.npy --backend {backend}").splitlines()
    assert all(0 < float(line.split()[3].rstrip(",")) < 30 for line in lines[1:3])
    assert all(line.endswith("at matrix 3") for line in lines[1:3])
    assert "agrees with Eigen" in lines[3]
    hermitian[1] = np.nan
    np.save("a", hermitian)
    assert "non_finite: 1" in run(f"check {operation} a.npy --backend {backend}", status=1)
    np.save("a", hermitian * np.nan)
    assert "nothing to compare" in run(f"check {operation} a.npy --backend {backend}", status=1)


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("assume", "shape", "flag"),
    [("gen", (7, 4, 2), "rank_deficient"), ("pos", (4,), "not_positive_definite")],
)
def test_check_solve_agrees_with_eigen_and_names_a_singular_matrix(
    hermitian, backend, assume, shape, flag
):
    if backend == "cuda" and _core.gpu_name() is None:
        pytest.skip("needs a GPU")
    a = hermitian + 4 * np.eye(4, dtype=np.float32)
    np.save("a", a)
    np.save("b", np.ones(shape, np.float32))
    line = f"check solve a.npy b.npy --assume {assume} --backend {backend}"
    lines = run(line).splitlines()
    assert all(0 < float(text.split()[3].rstrip(",")) < 30 for text in lines[1:3])
    assert "agrees with Eigen" in lines[3]
    a[2] = 0
    np.save("a", a)
    assert f"{flag}: 2" in run(line, status=1)


def test_info_names_the_version_and_the_machine():
    output = run("info")
    for fact in (covey.__version__, "eigen", _core.simd_name(), _core.gpu_name() or "none"):
        assert fact in output
