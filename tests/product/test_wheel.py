import sys
import zipfile

import covey
import pytest

PROGRAM = "import covey; print(covey.__file__, covey.eigvalsh([[2, 1], [1, 2]]))"


@pytest.fixture
def python(tmp_path, run):
    """A new environment, which borrows NumPy and pip."""
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path / "env")
    return tmp_path / "env/bin/python"


def check_installed(python, run):
    output = run(python, "-c", PROGRAM, cwd=python.parent)
    assert output.startswith(str(python.parents[1]))
    assert output.endswith("[1. 3.]\n")
    assert f"covey {covey.__version__}" in run(python.with_name("covey"), "info")


def test_the_wheel_is_abi3_typed_and_needs_only_numpy(package):
    (wheel,) = package.glob(f"covey-{covey.__version__}-cp312-abi3-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"covey/py.typed", "covey/_core.pyi", "covey/_core.abi3.so"} <= {*archive.namelist()}
        lines = archive.read(f"covey-{covey.__version__}.dist-info/METADATA").decode().splitlines()
    needs = [line for line in lines if line.startswith("Requires-Dist") and "extra" not in line]
    assert needs == ["Requires-Dist: numpy>=2"]
    assert {"Provides-Extra: cli", "Provides-Extra: dask"} <= {*lines}


def test_the_extension_exports_only_its_entry_point(run):
    table = run("nm", "--dynamic", "--defined-only", "--just-symbols", covey._core.__file__)
    assert table.split() == ["PyInit__core"]


def test_the_wheel_installs_with_its_command(run, package, python):
    run(python, "-m", "pip", "install", "--no-index", *package.glob("*.whl"))
    check_installed(python, run)


def test_importing_it_loads_none_of_the_extras(run, root):
    extras = "{'cupy', 'dask', 'h5py', 'jax', 'scipy', 'torch', 'tqdm'}"
    program = f"import sys, covey._cli; covey.qr([[1]]); print({extras} & set(sys.modules))"
    built = str(root / "bazel-bin/python/package")
    assert run(sys.executable, "-c", program, PYTHONPATH=built) == "set()\n"


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "not on the path"), ("9.0.1", "bazel 9.0.1")]
)
def test_installing_from_git_without_bazel_7_says_what_to_install(
    tmp_path, run, python, git_url, version, cause
):
    install = [python, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(run("sh", "-c", "command -v git").strip())
    if version:
        (tmp_path / "bin/bazel").write_text(f"#!/bin/sh\necho bazel {version}\n")
        (tmp_path / "bin/bazel").chmod(0o755)
    output = run(*install, f"git+{git_url}", fails=True, PATH=str(tmp_path / "bin"))
    assert cause in output
    assert "conda install -c conda-forge bazel=7" in output


def test_bazelisk_and_the_environment_have_the_same_bazel(root):
    pinned = (root / ".bazelversion").read_text().strip()
    assert f"- bazel={pinned}\n" in (root / "environment.yml").read_text()


def test_pip_builds_it_from_git(run, python, git_url, full):
    if not full:
        pytest.skip("needs --full")
    run(python, "-m", "pip", "install", f"git+{git_url}", CONDA_PREFIX="")
    check_installed(python, run)
