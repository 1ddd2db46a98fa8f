"""Tests of covey as users get it: installed, fetched from git, and documented.

They need what `./dev test` has built.
"""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the builds that take long")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def full(pytestconfig):
    return pytestconfig.getoption("--full")


@pytest.fixture(scope="session")
def with_cuda(gpu_code):
    return bool(gpu_code(ROOT / "bazel-bin/examples/first"))


@pytest.fixture(scope="session")
def run():
    """Returns a command's output. It cannot import the checkout's Python package."""

    def call(*command, cwd=None, fails=False, **environment):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            | environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        assert (done.returncode != 0) == fails, done.stdout
        return done.stdout

    return call


@pytest.fixture(scope="session")
def package(tmp_path_factory, run):
    """An installation of what is built, which has then been moved."""
    folder = tmp_path_factory.mktemp("package")
    run(ROOT / "package/assemble", "first place", cwd=folder)
    return (folder / "first place").rename(folder / "moved")


@pytest.fixture(scope="session")
def git_url(tmp_path_factory, run):
    """A repository of the working tree as it stands."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    run(*git, "init", "--initial-branch=main", cwd=copy)
    run(*git, "add", ".", cwd=copy)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "-m", "The working tree", cwd=copy)
    return copy.as_uri()


@pytest.fixture(scope="session")
def gpu_code():
    """Returns the kinds of code in a program's fat binaries. Not every toolkit has cuobjdump."""

    def kinds_in(path):
        data, found = path.read_bytes(), set()
        for fat in re.finditer(re.escape(struct.pack("<IHH", 0xBA55ED50, 1, 16)), data):
            at = fat.end() + 8
            end = at + struct.unpack_from("<Q", data, fat.end())[0]
            while at < end:
                kind, header, payload, generation = struct.unpack_from("<H2xIQ12xI", data, at)
                found.add(f"{'compute' if kind == 1 else 'sm'}_{generation}")
                at += header + payload
        return found

    return kinds_in
