import shutil

import pytest

# These tests have no network, from which a real workspace gets Bazel's own rule sets.
OFFLINE = 'load("@covey//bazel:offline.bzl", "offline_stand_ins")\noffline_stand_ins()\n'


@pytest.fixture
def project(tmp_path, root):
    for name in ("examples/first.c", "examples/first.cc", "tests/product/every_call.cc"):
        shutil.copy(root / name, tmp_path)
    shutil.copy(root / "tests/product/bazel/BUILD.consumer", tmp_path / "BUILD")
    return tmp_path


@pytest.fixture
def build(tmp_path_factory, project, root, run, git_url):
    def call(*arguments, edit=lambda text: text, **environment):
        text = (root / "tests/product/bazel/WORKSPACE.consumer").read_text()
        (project / "WORKSPACE").write_text(
            edit(text).replace("file:///path/to/covey", git_url) + OFFLINE
        )
        bazel = ["bazel", "--batch", f"--output_base={tmp_path_factory.mktemp('bazel')}"]
        # Bazel's sandbox has a /tmp of its own, which would hide an environment that lies there.
        flags = ["--noenable_bzlmod", "--cxxopt=-std=c++20", "--sandbox_add_mount_pair=/tmp"]
        return run(*bazel, "build", *flags, *arguments, cwd=project, **environment)

    return call


def test_a_project_builds_its_one_operation_from_git(project, run, build):
    build("--nocheck_visibility", "//:first_alone", COVEY_NO_CUDA="1")
    assert "On the CPU, the last matrix has the" in run(project / "bazel-bin/first_alone")


def test_a_toolkit_that_is_too_old_gives_a_cpu_build_that_says_why(tmp_path_factory, build):
    toolkit = tmp_path_factory.mktemp("toolkit")
    (toolkit / "bin").mkdir()
    (toolkit / "bin/nvcc").write_text("#!/bin/sh\necho 'Cuda tools, release 12.4, V12.4.131'\n")
    (toolkit / "bin/nvcc").chmod(0o755)
    output = build("--nobuild", "//:all", CUDA_HOME=str(toolkit), COVEY_NO_CUDA="")
    assert "for the CPU alone, since nvcc was from CUDA 12.4, and covey needs 12.6" in output


def test_a_project_with_no_cuda_toolkit_builds_from_git(project, run, build, full):
    if not full:
        pytest.skip("needs --full")
    build("//:all", COVEY_NO_CUDA="1")
    assert "On the CPU, the last matrix has the eigenvalues 998" in run(project / "bazel-bin/first")
    assert "eigenvalue is 1000" in run(project / "bazel-bin/first_in_c")
    output = run(project / "bazel-bin/every_call")
    assert "Reference works\nCpu works" in output
    assert "this build of covey has no CUDA back end, since COVEY_NO_CUDA was set" in output


def test_a_project_builds_from_git_with_cuda(project, run, build, full, with_cuda, gpu_code):
    if not (full and with_cuda):
        pytest.skip("needs nvcc and --full")
    build("--compilation_mode=opt", "--@covey//bazel:cuda_archs=80", "//:first")
    assert "eigenvalues 998 and 1000" in run(project / "bazel-bin/first")
    assert gpu_code(project / "bazel-bin/first") == {"sm_80", "compute_80"}


def test_a_local_repository_resolves_too(root, build):
    def with_local_path(text):
        return f"local_repository(name='covey', path={str(root)!r})\n" + text.split("\n)\n")[1]

    build("--nobuild", "//:all", edit=with_local_path)
