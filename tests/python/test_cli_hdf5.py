import subprocess
import sys
from pathlib import Path

import covey
import numpy as np
import pytest
from command import assert_written, refusal, run, run_after, written

h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

ONES = np.ones((5, 3, 3))


def save(name="a.h5", **nodes):
    with h5py.File(name, "w") as file:
        for key, node in nodes.items():
            file[key] = node


def assert_solves(a, arguments="a.h5"):
    run(f"qr {arguments} --mode r -o out --force")
    np.testing.assert_array_equal(written()["r"], covey.qr(a, "r"), strict=True)


@pytest.mark.parametrize("key", ["scan/R", "/scan/R", "alias", "scan/near", "latest/R"])
def test_a_key_is_a_path_through_groups_and_soft_links(hermitian, key):
    links = {"alias": "/scan/R", "scan/near": "R", "latest": "scan"}
    links = {name: h5py.SoftLink(target) for name, target in links.items()}
    save(**{"scan/R": hermitian, "R": ONES}, **links)
    assert_solves(hermitian, f"a.h5 --key {key}")


def test_the_only_numeric_dataset_needs_no_key(hermitian):
    with h5py.File("a.HDF5", "w") as file:
        file[b"caf\xe9/R"] = hermitian
        file["second name"] = file[b"caf\xe9/R"]
        file["alias"] = h5py.SoftLink("/second name")
        file["broken"] = h5py.SoftLink("/gone")
        file["note"] = "text"
        file["log"] = np.zeros(3, [("time", "f8"), ("gain", "f4")])
    assert_solves(hermitian, "a.HDF5")


def test_a_refusal_lists_the_keys_to_choose_from():
    save(**{"scan/A": ONES, "scan/b": ONES, "fs": 8.0, "note": "text"})
    every = "choose with --key among 'fs', 'scan/A', 'scan/b'\n"
    assert refusal("qr a.h5 -o out").endswith(f"several arrays; {every}")
    assert refusal("qr a.h5 --key fs/A -o out").endswith(f"has no 'fs/A'; {every}")
    assert refusal("qr a.h5 --key scan -o out").endswith(
        "'scan' is a group, but must be a dataset; choose with --key among 'scan/A', 'scan/b'\n"
    )
    save(**{f"frame{number:02}": ONES for number in range(60)})
    assert refusal("qr a.h5 -o out").endswith("'frame49', and 10 more\n")


def test_one_file_gives_a_and_b_with_their_batch_axes_last(noise):
    a, b = noise((6, 5, 4)), noise((6, 5, 1))
    save(A=np.moveaxis(a, 0, -1), b=np.moveaxis(b, 0, -1))
    run("lstsq a.h5 --key A --key b --batch-axis last -o out")
    x, norm = covey.lstsq(a, b)
    assert_written(x=np.moveaxis(x, 0, -1), residual_norm=norm.T)


STORAGES = [{}, {"chunks": (2, 3, 3), "compression": "gzip", "shuffle": True, "fletcher32": True}]


@pytest.mark.parametrize("storage", STORAGES, ids=["contiguous", "compressed"])
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<c16", ">c8", ">i2", "?"])
def test_any_type_byte_order_and_storage_is_read(noise, dtype, storage):
    a = (noise((7, 5, 4), complex if "c" in dtype else float) * 100).astype(dtype)
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        # One byte leaves the next dataset unaligned.
        file["flag"] = np.uint8([1])
        file.create_dataset("a", data=a, **storage)
    assert_solves(a, "a.h5 --key a")


@pytest.mark.parametrize(
    ("fields", "storage", "dtype"),
    [
        ([("real", "<f4"), ("imag", "<f4")], STORAGES[0], "c8"),
        ([("real", "<f8"), ("imag", "<f8")], STORAGES[1], "c16"),
        ([("Re", ">f4"), ("Im", ">f4")], STORAGES[0], "c8"),
        ([("imag", "<f8"), ("real", "<f8")], STORAGES[0], "c16"),
        ([("real", "<f4"), ("imaginary", "<f8")], STORAGES[0], "c16"),
        ([("r", "<i2"), ("i", "<i2")], STORAGES[1], "c16"),
    ],
)
def test_a_compound_of_two_parts_is_complex(noise, fields, storage, dtype):
    a = (noise((7, 5, 4), complex) * 100).round()
    compound = np.empty(a.shape, fields)
    for name, _ in fields:
        compound[name] = a.real if name[0] in "rR" else a.imag
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=compound, **storage)
    assert_solves(a.astype(dtype))


@pytest.mark.parametrize("chunks", [None, (2,)])
def test_elements_that_are_arrays_give_the_last_axes(noise, chunks):
    a = noise((7, 5, 4))
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", (7,), np.dtype(("f8", (5, 4))), chunks=chunks)[...] = a
    assert_solves(a)


def test_integers_in_part_of_a_word_are_converted(noise):
    a = (noise((5, 4)) * 100).astype(np.int16)
    twelve_bits = h5py.h5t.STD_I16LE.copy()
    twelve_bits.set_precision(12)
    twelve_bits.set_offset(4)
    with h5py.File("a.h5", "w") as file:
        h5py.h5d.create(file.id, b"a", twelve_bits, h5py.h5s.create_simple(a.shape))
        file["a"][...] = a
    assert_solves(a)


def test_a_dataset_that_was_never_written_holds_its_fill_value():
    with h5py.File("a.h5", "w", userblock_size=512) as file:
        file.create_dataset("a", (3, 3), "f8", fillvalue=2)
    assert_solves(np.full((3, 3), 2.0))


@pytest.mark.parametrize("chunks", [None, (1, 7001, 8, 8)])
def test_a_large_dataset_is_read_whole_and_streams_unless_it_has_chunks(chunks):
    a = np.zeros((2, 250_000, 8, 8), np.float32)
    a[..., 0, 0] = np.arange(500_000).reshape(2, -1)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", data=a, chunks=chunks)
    report = "atexit.register(lambda: print(tracemalloc.get_traced_memory()[1]))"
    setup = f"import atexit, h5py, tracemalloc; tracemalloc.start(); {report}"
    peak = int(run_after(setup, "qr a.h5 --mode r -o out").split()[-1])
    assert peak < a.nbytes * (1.4 if chunks else 0.4)
    assert np.array_equal(abs(np.load("out/r.npy", "r")[..., 0, 0]), a[..., 0, 0])


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (np.array([[b"ab", b"cd"]] * 2), "'a' holds strings"),
        ("text", "'a' holds strings"),
        (np.zeros((2, 2), [("x", "f4"), ("y", "f4")]), "records with the fields 'x', 'y'"),
        (h5py.Empty("f8"), "'a' holds nothing"),
        (ONES.astype(np.float16), "dtype float16"),
        (ONES[:0], "the array is empty"),
        (1.0, "zero-dimensional"),
        (h5py.SoftLink("/gone"), "'a' is a dangling link: the file has no '/gone'"),
        (h5py.SoftLink("/a"), "a loop of links"),
        (np.dtype("f8"), "no numeric array"),
    ],
)
def test_what_is_no_array_of_numbers_is_named(node, cause):
    save(a=node)
    assert cause in refusal("qr a.h5 -o out")
    assert not Path("out").exists()


def test_oversized_matrices_are_refused_before_loading():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("a", (10**6, 10**6), "f8", chunks=(64, 64))
    assert "the limit is 1048576 x 256" in refusal("qr a.h5 -o out")


def test_a_missing_filter_is_named():
    with h5py.File("a.h5", "w") as file:
        # HDF5 keeps the codes from 256 to 511 for tests.
        options = {"chunks": (3, 3), "compression": 300, "allow_unknown_filter": True}
        dataset = file.create_dataset("a", (3, 3), "f8", **options)
        dataset.id.write_direct_chunk((0, 0), b"packed")
    assert "'a' needs HDF5's filter 300, which is not installed" in refusal("qr a.h5 -o out")


def test_a_damaged_or_missing_file_is_named(noise):
    with h5py.File("a.h5", "w") as file:
        dataset = file.create_dataset("a", data=noise((9, 4, 4)), compression="gzip")
        start = dataset.id.get_chunk_info(0).byte_offset
    whole = Path("a.h5").read_bytes()
    for content in (whole[:20], whole[:-1], whole[:start] + bytes(8) + whole[start + 8 :]):
        Path("a.h5").write_bytes(content)
        assert "a.h5: the file is truncated or damaged" in refusal("qr a.h5 -o out")
    Path("a.h5").write_text("1,2\n3,4\n")
    assert "not in HDF5's format" in refusal("qr a.h5 -o out")
    Path("a.mat").write_bytes(whole)
    assert "name it .h5" in refusal("qr a.mat -o out")
    assert "b.h5: No such file" in refusal("qr b.h5 -o out")


def test_a_file_that_is_being_written_is_refused(monkeypatch):
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    with h5py.File("a.h5", "w", locking=True) as file:
        file["a"] = ONES
        file.flush()
        assert "another program has the file open" in refusal("qr a.h5 -o out")


@pytest.mark.parametrize("key", ["outside/R", "alias"])
def test_a_link_to_another_file_is_not_followed(key):
    save("b.h5", **{"scan/R": ONES})
    save(outside=h5py.ExternalLink("b.h5", "/scan"), alias=h5py.SoftLink("/outside/R"), near=ONES)
    assert "link to '/scan' in another file, 'b.h5'" in refusal(f"qr a.h5 --key {key} -o out")
    assert "among 'near', 'outside'" in refusal("qr a.h5 -o out")
    assert_solves(ONES, "a.h5 --key near")


def test_numbers_in_another_file_are_not_read():
    save("b.h5", R=ONES)
    ONES.tofile("raw")
    layout = h5py.VirtualLayout(ONES.shape, "f8")
    layout[...] = h5py.VirtualSource("b.h5", "R", ONES.shape)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("external", ONES.shape, "f8", external="raw")
        file.create_virtual_dataset("virtual", layout)
    assert "stored in another file, 'raw'" in refusal("qr a.h5 --key external -o out")
    assert "is a virtual dataset" in refusal("qr a.h5 --key virtual -o out")


def test_h5py_is_needed_only_for_hdf5_and_is_named_when_missing():
    program = "import sys, covey._cli; print('h5py' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
    save(a=ONES)
    np.save("a", ONES)
    without = "sys.modules['h5py'] = None"
    assert "none flagged" in run_after(without, "qr a.npy -o out")
    message = run_after(without, "qr a.h5 -o other", status=2)
    assert message == "covey: this needs h5py; install it with: pip install h5py\n"
