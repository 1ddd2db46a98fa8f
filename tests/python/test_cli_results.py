import resource
from pathlib import Path

import numpy as np
import pytest
from command import refusal, run, written

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def test_several_files_get_a_folder_each(noise):
    np.save("a", noise((3, 3)))
    np.savez("b", noise((2, 4, 2)))
    run("qr a.npy b.npz -o out")
    assert (written("out/a")["r"].shape, written("out/b")["r"].shape) == ((3, 3), (2, 2, 2))
    assert "one name" in refusal("qr a.npy a.npy -o other")
    Path("b.npz").rename("...npz")
    assert "only dots" in refusal("qr a.npy ...npz -o other")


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


def test_a_disk_with_no_room_leaves_the_earlier_results(noise):
    np.save("a", noise((2, 8, 8)))
    run("qr a.npy -o out")
    np.save("a", noise((9000, 8, 8)))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "out: File too large" in refusal("qr a.npy -o out --force", preexec_fn=limit)
    assert [len(array) for array in written().values()] == [2, 2, 2]
