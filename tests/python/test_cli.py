import io
import os
import pickle
import pty
import resource
import signal
import struct
import subprocess
import sys
import termios
import time
import zipfile
import zlib
from pathlib import Path

import covey
import numpy as np
import pytest
from covey import _core

scipy_io = pytest.importorskip("scipy.io")
scipy_sparse = pytest.importorskip("scipy.sparse")
COMMAND = [sys.executable, "-m", "covey"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(covey.__file__).resolve().parents[1]), os.pathsep)
    monkeypatch.chdir(tmp_path)


def run(line, *more, status=0, **options):
    done = subprocess.run(
        [*COMMAND, *line.split(), *more], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status == 2 else done.stdout + done.stderr


def refusal(line, *more, **options):
    message = run(line, *more, status=2, **options)
    assert message.count("\n") == 1, message
    return message


def written(folder="out"):
    return {path.stem: np.load(path) for path in Path(folder).glob("*")}


def assert_written(folder="out", **expected):
    found = written(folder)
    assert not found.pop("status").any()
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype)
        assert np.allclose(found[name], array, atol=1e-5)


@pytest.fixture
def hermitian(noise):
    a = noise((7, 4, 4), np.complex64) / 8 + 1
    return a + a.conj().mT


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
    run("power a.npy --shift 1 -o power")
    values, vectors = covey.power_iteration(a, shift=1)
    assert_written("power", values=values, vectors=vectors)
    run("lstsq a.npy b.npy --ridge 2 -o lstsq")
    x, norm = covey.lstsq(a, b, ridge=2)
    assert_written("lstsq", x=x, residual_norm=norm)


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


def test_a_key_picks_an_array_and_matlabs_order_goes_in_and_out(noise):
    a, b = noise((2, 3, 5, 4), np.complex128), noise((2, 3, 5, 1))
    x, norm = covey.lstsq(a, b)
    np.savez_compressed("both", A=a, b=b)
    assert "--key among 'A', 'b'" in refusal("qr both.npz -o out")
    assert "has no 'c'" in refusal("qr both.npz --key c -o out")
    run("lstsq both.npz --key A --key b -o out")
    assert_written(x=x, residual_norm=norm)

    def last(array, axes):
        return np.moveaxis(array, range(-axes, 0), range(axes))

    scipy_io.savemat("a.mat", {"A": last(a, 2), "note": "text"})
    np.save("b", last(b, 2))
    run("lstsq a.mat b.npy --batch-axis last -o last")
    assert_written("last", x=last(x, 2), residual_norm=last(norm, 1))
    assert "of class char" in refusal("qr a.mat --key note -o other")


def element(kind, data, order="<"):
    if 0 < len(data) <= 4:
        return struct.pack(f"{order}I", len(data) << 16 | kind) + data.ljust(4, b"\0")
    return struct.pack(f"{order}II", kind, len(data)) + data + bytes(-len(data) % 8)


def of_class(number, *parts, order="<"):
    flags = element(6, struct.pack(f"{order}II", number, 0), order)
    return element(14, flags + b"".join(parts), order)


def matlab_string():
    shape = element(5, struct.pack("<ii", 6, 1))
    reference = of_class(13, shape, element(1, b""), element(6, bytes(24)))
    return of_class(17, *(element(1, text) for text in (b"label", b"MCOS", b"string")), reference)


@pytest.mark.parametrize(
    "beside", [{}, {"note": "text"}, {"settings": {"fs": 48000.0, "gains": np.ones(4)}}]
)
def test_strings_and_settings_beside_a_matlab_array_do_no_harm(hermitian, beside):
    content = saved(scipy_io.savemat, {"R": hermitian[0], **beside}) + matlab_string()
    Path("a.mat").write_bytes(content)
    run("qr a.mat --mode r -o out")
    assert_written(r=covey.qr(hermitian[0], "r"))


@pytest.mark.parametrize(
    ("numeric", "data"),
    [
        (48000.0, {"R": np.eye(4)}),
        (48000.0, scipy_sparse.eye_array(4).tocsc()),
        (np.arange(5.0), np.array([np.eye(2), np.eye(3)], object)),
        (np.eye(3), {"trial": {"R": np.ones((4, 4, 9))}}),
    ],
)
def test_a_variable_beside_the_data_is_solved_only_by_its_key(numeric, data):
    scipy_io.savemat("a.mat", {"data": data, "other": numeric})
    assert "may be in 'data'" in refusal("qr a.mat -o out")
    run("qr a.mat --key other --mode r -o out")
    assert_written(r=covey.qr(np.atleast_2d(numeric), "r"))


@pytest.mark.parametrize(
    ("flags", "dtype", "packed", "order", "form"),
    [
        (0x806, "c16", ("i4", "i4"), "<", "plain"),
        (0x806, "c16", ("i4", "f8"), "<", "compressed"),
        (0x806, "c16", ("u4", "u1"), ">", "plain"),
        (0x806, "c16", ("f4", "f8"), ">", "compressed"),
        (0x806, "c16", ("u1", "i4"), "<", "plain"),
        (0x806, "c16", ("i4", "u1"), "<", "beside a string"),
        (0x80C, "c16", ("i4", "i4"), "<", "plain"),
        (0x807, "c8", ("u1", "u1"), "<", "plain"),
        (0x007, "f4", ("u1",), "<", "beside a string"),
        (0x006, "f8", ("f4",), "<", "plain"),
        (0x006, "f8", ("i4",), "<", "plain"),
        (0x209, "f8", ("u1",), "<", "plain"),
    ],
)
def test_matlabs_class_and_not_its_packing_gives_the_precision(flags, dtype, packed, order, form):
    codes = {"u1": 2, "i4": 5, "u4": 6, "f4": 7, "f8": 9}
    # Single precision cannot hold the large entries.
    large = np.array([[800_000_101, 3], [800_000_007, 800_000_001]])
    parts = [(np.tri(2) if kind == "u1" else large).astype(order + kind) for kind in packed]
    contents = [(5, struct.pack(f"{order}ii", 2, 2)), (1, b"R")]
    contents += [(codes[kind], x.tobytes("F")) for kind, x in zip(packed, parts, strict=True)]
    variable = of_class(flags, *(element(*content, order) for content in contents), order=order)
    if form == "compressed":
        compressed = zlib.compress(variable)
        variable = struct.pack(f"{order}II", 15, len(compressed)) + compressed
    header = b"MATLAB 5.0".ljust(124) + struct.pack(f"{order}HH", 0x100, 0x4D49)
    string = matlab_string() if form == "beside a string" else b""
    Path("a.mat").write_bytes(header + string + variable)
    run("qr a.mat --mode r -o out")
    a = sum(part.astype(float) * unit for part, unit in zip(parts, (1, 1j), strict=False))
    np.testing.assert_array_equal(written()["r"], covey.qr(a.astype(dtype), "r"), strict=True)


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("qr a.mat -o out", (8, 4, 100)),
        ("qr a.mat -o out", (5000, 2, 3)),
        ("eigh a.mat -o out", (4, 4, 4)),
        ("check power a.mat", (3, 3, 2, 2)),
        ("lstsq a.mat a.mat -o out", (8, 4, 9)),
    ],
)
def test_a_matlab_array_with_two_readings_needs_the_batch_axis(line, shape):
    scipy_io.savemat("a.mat", {"A": np.ones(shape)})
    assert f"--batch-axis last for matrices of {shape[0]} x {shape[1]}" in refusal(line)


def test_a_matlab_array_with_one_reading_is_read_that_way(hermitian, noise):
    scipy_io.savemat("first.mat", {"R": hermitian})
    scipy_io.savemat("last.mat", {"R": np.moveaxis(hermitian, 0, -1), "b": noise((4, 1, 7))})
    run("eigh first.mat last.mat --key R -o out")
    values = covey.eigvalsh(hermitian)
    assert np.allclose(written("out/first")["values"], values, atol=1e-5)
    assert np.allclose(written("out/last")["values"], values.T, atol=1e-5)
    run("lstsq last.mat --key R --key b -o x")
    assert written("x")["x"].shape == (4, 1, 7)


@pytest.mark.parametrize(("of_a", "of_b"), [((3, 3), (3,)), ((3,), (3, 2)), ((), (2, 3))])
def test_pages_pair_up_from_the_left(noise, of_a, of_b):
    a, b = noise((6, 2, *of_a)), noise((6, 1, *of_b))
    scipy_io.savemat("ab.mat", {"A": a, "b": b})
    run("lstsq ab.mat --key A --key b --batch-axis last -o out")
    x = written()["x"]
    for page in np.ndindex(x.shape[2:]):
        pair = (array[:, :, *page[: array.ndim - 2]] for array in (a, b))
        assert np.allclose(x[:, :, *page], np.linalg.lstsq(*pair)[0])


@pytest.mark.parametrize(
    ("a", "b", "axis"), [((4, 3, 5), (4, 5), "last"), ((4, 4, 3), (4, 4), "first")]
)
def test_a_vector_for_each_matrix_is_not_taken_for_shared_columns(noise, a, b, axis):
    np.savez("both", A=noise(a), b=noise(b))
    line = f"lstsq both.npz --key A --key b --batch-axis {axis} -o out"
    assert "could be a vector" in refusal(line)


def test_several_files_get_a_folder_each(noise):
    np.save("a", noise((3, 3)))
    np.savez("b", noise((2, 4, 2)))
    run("qr a.npy b.npz -o out")
    assert (written("out/a")["r"].shape, written("out/b")["r"].shape) == ((3, 3), (2, 2, 2))
    assert "one name" in refusal("qr a.npy a.npy -o other")
    Path("b.npz").rename("...npz")
    assert "only dots" in refusal("qr a.npy ...npz -o other")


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


def saved(save, *arguments, **named):
    file = io.BytesIO()
    save(file, *arguments, **named)
    return file.getvalue()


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
    ("a.csv", b"1,2\n3,4\n", "is not a .npy, .npz or .mat file"),
    ("a.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM".ljust(500), "save with -v7"),
    ("a.mat", saved(scipy_io.savemat, {"s": {"a": ONES}}), "'s' is of class struct"),
    ("a.mat", saved(scipy_io.savemat, {"a": scipy_sparse.csc_array(ONES[0] > 0)}), "sparse"),
    ("a.npz", saved(np.savez), "no numeric array"),
    ("a.npy", saved(np.save, ONES[:0]), "the array is empty"),
    ("a.npy", saved(np.save, np.ones(3)), "one-dimensional"),
    ("a.npy", saved(np.save, ONES.astype(np.float16)), "dtype float16"),
    (
        "a.npy",
        saved(np.save, np.ones((3, 3, 300))),
        "the limit is 4096 x 256; or is --batch-axis last",
    ),
    ("a.npz", saved(vast_npz), "the limit is 4096 x 256"),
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
    assert "threads is 0" in refusal("qr a.npy --threads 0 -o out")
    assert "b.npy" in refusal("qr a.npy -o b.npy")
    assert not Path("out").exists()


def test_earlier_results_are_overwritten_only_on_request(noise):
    np.save("a", noise((3, 3)))
    Path("out").mkdir()
    np.save("out/status", [7])
    assert "status.npy exists; give --force" in refusal("qr a.npy -o out")
    assert {name: array.tolist() for name, array in written().items()} == {"status": [7]}
    run("qr a.npy -o out --force")
    assert written()["status"] == 0
    assert "is an input" in refusal("qr out/r.npy -o out --force")
    assert "q.npy would not match" in refusal("qr a.npy --mode r -o out --force")


def test_one_folder_never_mixes_two_runs(hermitian):
    np.save("a", hermitian)
    np.save("b", hermitian[:3])
    run("eigh a.npy -o out")
    assert "values.npy, out/vectors.npy would not match" in refusal("qr b.npy --force -o out")
    assert [len(array) for array in written().values()] == [7, 7, 7]
    run("power b.npy --force -o out")
    assert [len(array) for array in written().values()] == [3, 3, 3]


def test_force_leaves_no_other_files_results_beside_the_new_ones(hermitian):
    for name in "abc":
        np.save(name, hermitian)
    run("eigh a.npy b.npy -o out")
    assert "out/b/values.npy" in refusal("eigh a.npy c.npy -o out --force")
    assert "out/a/values.npy" in refusal("eigh c.npy -o out --force")
    run("eigh c.npy -o one")
    assert "one/values.npy" in refusal("eigh a.npy b.npy -o one --force")


def test_an_input_with_a_results_name_is_no_other_run(hermitian):
    np.save("x", hermitian)
    run("qr x.npy -o .")
    run("qr x.npy -o . --force")
    assert np.array_equal(np.load("x.npy"), hermitian)


def test_results_that_cannot_all_be_placed_leave_the_earlier_ones(hermitian):
    np.save("a", hermitian)
    np.save("b", hermitian)
    run("qr a.npy -o out/a")
    Path("out/b").touch()
    np.save("a", hermitian[:3])
    assert "out/b" in refusal("qr a.npy b.npy -o out --force")
    assert [len(array) for array in written("out/a").values()] == [7, 7, 7]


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


def test_a_disk_with_no_room_leaves_the_earlier_results(noise):
    np.save("a", noise((2, 8, 8)))
    run("qr a.npy -o out")
    np.save("a", noise((9000, 8, 8)))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "out: File too large" in refusal("qr a.npy -o out --force", preexec_fn=limit)
    assert [len(array) for array in written().values()] == [2, 2, 2]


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
@pytest.mark.parametrize("operation", ["qr", "eigh", "power"])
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


def test_info_names_the_version_and_the_machine():
    output = run("info")
    for fact in (covey.__version__, "eigen", _core.simd_name(), _core.gpu_name() or "none"):
        assert fact in output
