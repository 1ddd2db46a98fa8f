import resource
import signal
import subprocess
import time
from pathlib import Path

import covey
import numpy as np
import pytest
from command import COMMAND, refusal, run, run_after, saved, written

h5py = pytest.importorskip("h5py")
scipy_io = pytest.importorskip("scipy.io")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

# So that a small result stands for one of 2 GiB.
LOW_LIMIT = "covey._cli.matlab_results.MOST_BYTES = 16"
ENDLESS = "power a.npy --tol=0 --max-iterations=2000000000"


def run_as(form, line, setup="pass", **options):
    if form == "v7.3":
        return run_after(f"{setup}; {LOW_LIMIT}", f"{line} --format mat", **options)
    return run_after(setup, f"{line} --format {form}", **options)


def loaded(form, folder="out"):
    (path,) = Path(folder).iterdir()
    assert path.name == ("results.npz" if form == "npz" else "results.mat")
    if form == "npz":
        with np.load(path) as archive:
            return dict(archive)
    assert scipy_io.matlab.matfile_version(path) == (2 if form == "v7.3" else 1, 0)
    if form == "v7.3":
        with h5py.File(path) as file:
            return {name: v73_variable(dataset) for name, dataset in file.items()}
    variables = scipy_io.loadmat(path, spmatrix=False)
    classes = {name: kind for name, _, kind in scipy_io.whosmat(path)}
    assert all(variables[name].real.dtype == kind for name, kind in classes.items())
    return {name: variables[name] for name in classes}


def v73_variable(dataset):
    kind, array = dataset.attrs["MATLAB_class"].decode(), dataset[...].T
    if "MATLAB_empty" in dataset.attrs:
        return np.empty(array, kind)
    array = array["real"] + 1j * array["imag"] if array.dtype.names else array
    assert array.real.dtype == kind
    return array


def files_in(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_is_the_default_and_is_what_numpy_would_save(hermitian, order):
    np.save("a", np.asarray(hermitian, order=order))
    assert run("qr a.npy -o out").endswith("Wrote q.npy, r.npy, status.npy\n")
    r = np.asarray(covey.qr(hermitian).R, order=order)
    assert Path("out/r.npy").read_bytes() == saved(np.save, r)


@pytest.mark.parametrize(
    ("line", "shape", "dtype"),
    [
        ("svd a.npy", (7, 5, 3), "c8"),
        ("svd a.npy --batch-axis last", (5, 3, 2, 7), "c16"),
        ("lstsq a.npy a.npy --rcond auto", (2, 7, 5, 3), "f4"),
        ("eigh a.npy --triangle lower --largest 0", (7, 3, 3), "f8"),
    ],
)
def test_every_format_holds_the_same_results(noise, line, shape, dtype):
    np.save("a", noise(shape, dtype))
    run(f"{line} -o npy")
    expected = written("npy")
    for form in ("npz", "mat", "v7.3"):
        summary = run_as(form, f"{line} -o {form}")
        assert ("v7.3" in summary) == (form == "v7.3")
        found = loaded(form, form)
        assert found.keys() == expected.keys()
        for name, array in expected.items():
            wanted = array[:, None] if array.ndim == 1 and form != "npz" else array
            np.testing.assert_array_equal(found[name], wanted, strict=True)


@pytest.mark.parametrize("form", ["mat", "v7.3"])
@pytest.mark.parametrize(
    ("shape", "axis", "values", "status"),
    [
        ((4, 4, 7), "last", (4, 7), (1, 7)),
        ((7, 4, 4), "first", (7, 4), (7, 1)),
        ((4, 4), "last", (4, 1), (1, 1)),
        ((4, 4), "first", (4, 1), (1, 1)),
    ],
)
def test_matlab_gets_two_axes_with_the_batch_where_it_was(form, shape, axis, values, status):
    np.save("a", np.ones(shape))
    run_as(form, f"eigh a.npy --batch-axis {axis} -o out")
    shapes = {name: array.shape for name, array in loaded(form).items()}
    assert shapes == {"values": values, "vectors": shape, "status": status}


@pytest.mark.parametrize("form", ["npz", "mat", "v7.3"])
def test_results_can_be_the_next_input_and_are_then_never_overwritten(hermitian, form):
    hermitian[2] = np.nan
    np.save("a", hermitian)
    run_as(form, "qr a.npy -o out", status=1)
    assert loaded(form)["status"].ravel().tolist() == [0, 0, 1, 0, 0, 0, 0]
    before = files_in()
    line = f"svd {next(iter(before))} --key r --batch-axis first --mode values"
    run(f"{line} -o next", status=1)
    values = covey.svdvals(hermitian[3:])
    assert np.allclose(written("next")["values"][3:], values, atol=1e-4)
    assert "is an input" in run_as(form, f"{line} -o out --force", status=2)
    assert files_in() == before


@pytest.mark.parametrize("form", ["npz", "mat"])
def test_several_files_get_a_folder_each_and_force_overwrites(hermitian, form):
    np.save("a", hermitian)
    np.save("b", hermitian[:3])
    line = f"a.npy b.npy --format {form} -o out"
    assert run(f"qr {line}").endswith(f"Wrote results.{form}, with q, r, status\n")
    assert [len(loaded(form, f"out/{name}")["r"]) for name in "ab"] == [7, 3]
    assert f"results.{form} exists; give --force" in refusal(f"eigh {line}")
    run(f"eigh {line} --force")
    assert loaded(form, "out/b").keys() == {"values", "vectors", "status"}
    assert f"out/a/results.{form}, out/b/" in refusal("qr a.npy -o out --force")


@pytest.mark.parametrize(
    ("first", "second"), [("npy", "mat"), ("mat", "npz"), ("npz", "npy"), ("v7.3", "npy")]
)
def test_one_folder_never_mixes_two_formats(hermitian, first, second):
    np.save("a", hermitian)
    run_as(first, "qr a.npy -o out")
    before = files_in()
    for force in ("", "--force"):
        message = refusal(f"qr a.npy --format {second} -o out {force}")
        assert "would not match the new results" in message
        assert all(str(path) in message for path in before)
    assert files_in() == before


def test_a_users_own_results_file_is_no_other_run(hermitian):
    np.save("a", hermitian)
    Path("out/trial").mkdir(parents=True)
    scipy_io.savemat("out/results.mat", {"status": 1})
    np.savez("out/results", scores=np.ones(3))
    Path("out/trial/results.npz").touch()
    before = files_in()
    run("qr a.npy -o out")
    run("qr a.npy -o out --force")
    assert before.items() < files_in().items()


@pytest.mark.parametrize("form", ["npz", "mat", "v7.3"])
def test_a_disk_with_no_room_shows_before_the_solve_and_leaves_the_earlier_results(noise, form):
    np.save("a", noise((2, 8, 8)))
    run_as(form, "qr a.npy -o out")
    before = files_in()
    # Each result is below the limit, and their sum is above.
    np.save("a", noise((14_500, 8, 8)))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    message = run_as(form, f"{ENDLESS} -o out --force", status=2, preexec_fn=limit, timeout=60)
    assert message == "covey: out: File too large\n"
    assert files_in() == before


def test_results_that_need_v73_are_refused_before_any_solve_without_h5py(noise):
    np.save("a", noise((2, 2)))
    np.save("b", noise((9, 8, 8)))
    line = ENDLESS.replace("a.npy", "a.npy b.npy") + " -o out"
    without = "sys.modules['h5py'] = None"
    assert "pip install h5py" in run_as("v7.3", line, without, status=2, timeout=60)
    assert not Path("out").exists()
    run_as("mat", "qr b.npy -o out", without)
    assert loaded("mat")["r"].shape == (9, 8, 8)


@pytest.mark.parametrize("form", ["npz", "mat"])
def test_an_interrupt_leaves_nothing(noise, form):
    np.save("a", noise((100, 16, 16)))
    with subprocess.Popen([*COMMAND, *ENDLESS.split(), "-o", "out", "--format", form]) as process:
        try:
            while process.poll() is None and not list(Path().glob("out/*/0")):
                time.sleep(0.005)
            time.sleep(0.3)
            process.send_signal(signal.SIGTERM)
            assert process.wait(10) == 130
        finally:
            process.kill()
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize("form", ["npz", "mat", "v7.3"])
def test_large_results_stream_through_little_memory(form):
    a = np.lib.format.open_memmap("a.npy", "w+", np.complex64, (8, 8, 300_000), True)
    a[0, 1] = np.arange(300_000) * (1 + 2j)
    a.flush()
    report = "atexit.register(lambda: print(tracemalloc.get_traced_memory()[1]))"
    setup = f"import atexit, h5py, tracemalloc; tracemalloc.start(); {report}"
    summary = run_as(form, "qr a.npy --batch-axis last --mode r -o out", setup)
    assert int(summary.split()[-1]) < a.nbytes / 3
    assert np.array_equal(loaded(form)["r"], a)
