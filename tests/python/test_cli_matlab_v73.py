"""The same variables, saved with -v7 and with -v7.3, give the same results or the same refusal."""

from pathlib import Path

import covey
import numpy as np
import pytest
from command import assert_written, matlab_string, refusal, run, run_after, saved, written

h5py = pytest.importorskip("h5py")
scipy_io = pytest.importorskip("scipy.io")
scipy_sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

HEADER = b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM"
CLASSES = {"float64": "double", "float32": "single", "bool": "logical", "object": "cell"}
STRING = object()


def class_of(dtype):
    name = np.empty(0, dtype).real.dtype.name
    return CLASSES.get(name, name)


def put(group, name, value, **storage):
    """Writes a value as MATLAB does."""

    def marked(node, kind, **attributes):
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        node.attrs.update({f"MATLAB_{key}": number for key, number in attributes.items()})
        return node

    def references(values):
        pool = group.file.require_group("#refs#")
        nodes = [put(pool.create_group(str(len(pool))), "item", item) for item in values.flat]
        return np.array([node.ref for node in nodes], h5py.ref_dtype).reshape(values.shape).T

    if value is STRING:
        group.file.require_group("#subsystem#")["MCOS"] = np.ones((3, 3))
        handle = group.create_dataset(name, data=np.ones((1, 6), np.uint32))
        return marked(handle, "string", object_decode=np.int32(3))
    if isinstance(value, str):
        letters = np.uint16([[ord(letter)] for letter in value])
        return marked(group.create_dataset(name, data=letters), "char", int_decode=np.int32(2))
    if isinstance(value, dict):
        struct = marked(group.create_group(name), "struct")
        for field, item in value.items():
            put(struct, field, item)
        return struct
    if scipy_sparse.issparse(value):
        parts = group.create_group(name)
        parts.update(data=value.data, ir=value.indices, jc=value.indptr)
        return marked(parts, class_of(value.dtype), sparse=np.uint64(value.shape[0]))
    value = np.atleast_2d(value)
    if value.dtype.names:
        struct = marked(group.create_group(name), "struct")
        struct.update({field: references(value[field]) for field in value.dtype.names})
        return struct
    kind = class_of(value.dtype)
    if value.size == 0:
        shape = group.create_dataset(name, data=np.uint64(value.shape))
        return marked(shape, kind, empty=np.uint8(1))
    if kind == "cell":
        return marked(group.create_dataset(name, data=references(value)), kind)
    if value.dtype.kind == "c":
        value = np.rec.fromarrays([value.real, value.imag], names="real,imag")
    stored = value.astype(np.uint8) if kind == "logical" else value
    return marked(group.create_dataset(name, data=stored.T, **storage), kind)


def save_v73(path, variables, **storage):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value, **storage)
    with Path(path).open("r+b") as file:
        file.write(HEADER)


def save_both(variables, **storage):
    Path("v7").mkdir()
    Path("v73").mkdir()
    plain = {name: value for name, value in variables.items() if value is not STRING}
    string = matlab_string() if len(plain) < len(variables) else b""
    Path("v7/a.mat").write_bytes(saved(scipy_io.savemat, plain) + string)
    save_v73("v73/a.mat", variables, **storage)


def assert_same_results(line):
    assert run(f"{line} -o out", cwd="v73") == run(f"{line} -o out", cwd="v7")
    new, old = (
        {path.name: path.read_bytes() for path in Path(version, "out").iterdir()}
        for version in ("v73", "v7")
    )
    assert new == old


def cell(*items):
    array = np.empty(len(items), object)
    for number, item in enumerate(items):
        array[number] = item
    return array


PAGES = np.random.default_rng(1).uniform(0, 100, (5, 3, 7))
MATRIX = PAGES[..., 0]
HERMITIAN = PAGES[:3] + PAGES[:3].transpose(1, 0, 2)
SPARSE = scipy_sparse.csc_array(MATRIX)


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}], ids=["plain", "compressed"])
@pytest.mark.parametrize("dtype", ["f8", "f4", "c16", "c8", "i2", "u8", "?"])
def test_each_class_is_solved_alike(dtype, storage):
    a = PAGES + 1j * PAGES[::-1] if "c" in dtype else PAGES > 30 if dtype == "?" else PAGES
    save_both({"A": a.astype(dtype)}, **storage)
    assert_same_results("qr a.mat --batch-axis last")


@pytest.mark.parametrize(
    ("line", "variables"),
    [
        ("eigh a.mat", {"R": HERMITIAN}),
        ("eigh a.mat", {"R": HERMITIAN.T}),
        ("lstsq a.mat --key A --key b", {"A": PAGES, "b": PAGES[:, :1]}),
        ("qr a.mat", {"row": MATRIX[0], "note": "text"}),
        ("qr a.mat", {"A": MATRIX, "label": STRING}),
        ("qr a.mat", {"A": MATRIX, "settings": {"fs": 8.0, "more": cell("text", np.ones(4))}}),
        ("qr a.mat", {"A": MATRIX, "nothing": cell()}),
        ("qr a.mat --key A", {"A": MATRIX, "data": cell(PAGES), "S": SPARSE}),
    ],
)
def test_the_variable_and_its_batch_axes_are_chosen_alike(line, variables):
    save_both(variables)
    assert_same_results(line)


@pytest.mark.parametrize(
    ("options", "variables", "cause"),
    [
        ("", {}, "no numeric array"),
        ("", {"A": PAGES}, "is ambiguous"),
        ("", {"b": MATRIX, "A": MATRIX, "note": "text"}, "among 'A', 'b'\n"),
        ("", {"A": MATRIX, "none": np.empty((0, 0))}, "several arrays"),
        ("--key #refs#", {"A": MATRIX, "c": cell(1.0)}, "has no '#refs#'"),
        ("--key s/A", {"s": {"A": MATRIX}}, "has no 's/A'"),
        ("", {"A": np.empty((0, 3, 2))}, "empty, of shape (0, 3, 2)"),
        ("", {"A": np.ones((2, 300))}, "2 x 300, but the limit"),
        ("", {"A": "text"}, "of class char"),
        ("", {"A": cell(MATRIX)}, "of class cell"),
        ("", {"A": {"R": MATRIX}}, "of class struct"),
        ("", {"A": SPARSE}, "of class sparse,"),
        ("", {"A": SPARSE > 30}, "of class sparse logical"),
        ("", {"label": STRING}, "of class opaque"),
        ("", {"fs": 8.0, "label": STRING}, "may be in 'label'"),
        ("", {"fs": 8.0, "data": {"gain": 2.0}}, "may be in 'data'"),
        ("", {"A": MATRIX, "data": SPARSE}, "may be in 'data'"),
        ("", {"A": MATRIX, "data": {"trial": cell(1.0, {"R": PAGES})}}, "may be in 'data'"),
        ("", {"A": MATRIX, "s": np.rec.fromarrays([cell(1.0, PAGES)], names="R")}, "may be in 's'"),
    ],
)
def test_a_refusal_is_the_same(options, variables, cause):
    save_both(variables)
    new, old = (refusal(f"qr a.mat {options} -o out", cwd=version) for version in ("v73", "v7"))
    assert new == old
    assert cause in new


def test_complex_integers_are_solved_in_double_precision():
    parts = np.rec.fromarrays(np.int32([MATRIX * 1e7, MATRIX[::-1]]), names="real,imag")
    save_v73("a.mat", {})
    with h5py.File("a.mat", "r+") as file:
        file.create_dataset("A", data=parts.T).attrs["MATLAB_class"] = np.bytes_("int32")
    run("qr a.mat --mode r -o out")
    a = parts["real"] + 1j * parts["imag"]
    np.testing.assert_array_equal(written()["r"], covey.qr(a, "r"), strict=True)


def test_it_keeps_matlabs_axes_under_hdf5s_suffix_and_needs_no_scipy():
    save_v73("a.h5", {"A": MATRIX})
    run_after("sys.modules['scipy'] = None", "qr a.h5 --mode r -o out")
    assert_written(r=covey.qr(MATRIX, "r"))


def test_a_cell_that_holds_itself_ends_the_search_for_data():
    save_v73("a.mat", {"A": MATRIX, "loop": cell(1.0)})
    with h5py.File("a.mat", "r+") as file:
        file["loop"][0, 0] = file["loop"].ref
    assert "1 matrix of 5 x 3" in run("qr a.mat -o out", timeout=60)


def test_oversized_matrices_are_refused_before_loading():
    save_v73("a.mat", {})
    with h5py.File("a.mat", "r+") as file:
        vast = file.create_dataset("A", (10**6, 10**6), "f8", chunks=(64, 64))
        vast.attrs["MATLAB_class"] = np.bytes_("double")
    assert "the limit is 1048576 x 256" in refusal("qr a.mat -o out")


@pytest.mark.parametrize("end", [60, 300, 600, -30])
def test_a_truncated_file_is_named(end):
    save_v73("a.mat", {"A": MATRIX})
    Path("a.mat").write_bytes(Path("a.mat").read_bytes()[:end])
    assert "a.mat: the file is truncated" in refusal("qr a.mat -o out")
