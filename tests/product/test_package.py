import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
from covey import _core

HAS_GPU = _core.gpu_name() is not None


@pytest.fixture(scope="module")
def consumer(tmp_path_factory, root, run, package, with_cuda):
    project = tmp_path_factory.mktemp("consumer")
    shutil.copytree(root / "examples", project / "examples")
    for name in (
        "examples/first.cc",
        "tests/product/every_call.cc",
        "tests/product/cmake/CMakeLists.txt",
    ):
        shutil.copy(root / name, project)
    options = [f"-DCMAKE_PREFIX_PATH={package}", f"-DWITH_CUDA={with_cuda}"]
    run("cmake", "-S", project, "-B", project / "out", *options, "-DCMAKE_CXX_FLAGS=-Wall -Werror")
    run("cmake", "--build", project / "out", "--parallel", 2)
    return project / "out"


def test_a_cmake_project_builds_and_runs_the_first_program(run, consumer):
    assert "eigenvalues 998 and 1000" in run(consumer / "first")


def test_every_call_links_and_a_missing_gpu_is_a_clear_error(run, consumer):
    output = run(consumer / "every_call")
    assert "Reference works\nCpu works" in output
    assert re.search("Cuda works" if HAS_GPU else "driver is missing|no CUDA", output)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_a_cmake_projects_own_kernel_calls_covey(run, consumer):
    assert "the worst residual is" in run(consumer / "fused_covariance")


@pytest.mark.parametrize(
    "compiler", [["g++"], ["clang-22", "--driver-mode=g++"]], ids=["gcc", "clang"]
)
def test_pkg_config_builds_the_first_program(tmp_path, root, run, package, compiler):
    flags = run(
        "pkg-config", "--cflags", "--libs", "covey", PKG_CONFIG_PATH=f"{package}/lib/pkgconfig"
    )
    source = root / "examples/first.cc"
    run(*compiler, "-std=c++20", "-c", source, *shlex.split(flags)[:1], cwd=tmp_path)
    run("g++", "first.o", *shlex.split(flags), cwd=tmp_path)
    assert "998 and 1000" in run(tmp_path / "a.out", LD_LIBRARY_PATH=f"{package}/lib")


def test_only_coveys_own_interface_is_exported(run, package):
    table = run("nm", "--dynamic", "--defined-only", "--demangle", package / "lib/libcovey.so")
    symbols = [line.split(maxsplit=2)[2].split("@@") for line in table.splitlines()]
    minor = "COVEY_CXX_" + _core.version.rsplit(".", 1)[0]
    in_c = [name for name, *version in symbols if version == ["COVEY_C"]]
    names = [name for name, *version in symbols if version == [minor]]
    assert {name for name, *_ in symbols} - {"COVEY_C", minor} == {*in_c, *names}
    header = (package / "include/covey/c.h").read_text()
    assert set(in_c) == set(re.findall(r"(covey_\w+)\(", header))
    public = r"(void |unsigned long |typeinfo (name )?for )?covey::(detail::|\w+_name|\w*Error)"
    assert len(names) > 100
    assert [name for name in names if not re.match(public, name)] == []
    assert [name for name in names if re.search("kernels|host_ref|Eigen|lambda", name)] == []


def test_the_library_needs_no_driver_and_nothing_from_where_it_was_built(run, package):
    dynamic = run("readelf", "--dynamic", package / "lib/libcovey.so")
    needed = set(re.findall(r"NEEDED.*\[(?:lib)?([\w+]+)", dynamic))
    assert needed <= {"c", "dl", "gcc_s", "ld", "m", "pthread", "rt", "stdc++"}
    assert "PATH" not in dynamic


@pytest.mark.parametrize("header", ["covey.h", "eigh.h", "executor.h", "view.h", "device_buffer.h"])
def test_an_older_standard_gets_one_error_that_says_what_to_do(tmp_path, run, package, header):
    (tmp_path / "old.cc").write_text(f"#include <covey/{header}>\ncovey::Cpu cpu;\n")
    command = ["g++", "-std=c++17", "-fsyntax-only", f"-I{package}/include", "old.cc"]
    (error,) = re.findall(".*error.*", run(*command, cwd=tmp_path, fails=True))
    assert "need -std=c++20; for an older standard, include <covey/c.h>" in error


def test_the_default_package_is_portable_and_has_code_for_every_generation(
    tmp_path, root, run, full, with_cuda, gpu_code
):
    if not (full and with_cuda):
        pytest.skip("needs nvcc and --full")
    run(root / "dev", "package", tmp_path, COVEY_CUDA_ARCHS="")
    expected = {"compute_75", "sm_80", "sm_90", "sm_100", "sm_120"}
    if "release 12.6" in run("sh", "-c", '"${CUDA_HOME:+$CUDA_HOME/bin/}nvcc" --version'):
        expected -= {"sm_100", "sm_120"}
    assert gpu_code(tmp_path / "lib/libcovey.so") == expected
    (wheel,) = tmp_path.glob("covey-*-manylinux_2_28_*.whl")
    assert wheel.stat().st_size < 100e6
    with zipfile.ZipFile(wheel) as archive:
        core = Path(archive.extract("covey/_core.abi3.so", tmp_path))
    assert gpu_code(core) == expected
    assert "PATH" not in run("readelf", "--dynamic", core, tmp_path / "lib/libcovey.so")
