import struct
import zlib
from pathlib import Path

import covey
import numpy as np
import pytest
from command import assert_written, element, matlab_string, of_class, refusal, run, saved, written

scipy_io = pytest.importorskip("scipy.io")
scipy_sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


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
