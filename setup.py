"""Has Bazel build the compiled core of the Python package."""

import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import PlatformError

PINNED = Path(".bazelversion").read_text().strip()
MAJOR = PINNED.split(".")[0]
ADVICE = f"""Install Bazel {PINNED}, or Bazelisk, which fetches it. With conda, this also
brings the two header libraries that covey needs:

    conda install -c conda-forge bazel={MAJOR} eigen xsimd
"""


class BuildWithBazel(build_ext):
    def build_extension(self, ext: Extension) -> None:
        with tempfile.TemporaryDirectory() as work:
            # `./dev package` has built it already.
            core = os.environ.get("COVEY_BUILT_CORE") or build_core(Path(work))
            target = Path(self.get_ext_fullpath(ext.name))
            target.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["strip", "-o", target, core], check=True)


def require_bazel() -> None:
    """Other major versions lack the built-in rules or the flags that covey uses."""
    if shutil.which("bazel") is None:
        raise PlatformError(f"covey is built by Bazel {MAJOR}, which is not on the path. {ADVICE}")
    found = subprocess.check_output(["bazel", "--version"], text=True).strip()
    if not found.startswith(f"bazel {MAJOR}."):
        raise PlatformError(f"covey is built by Bazel {MAJOR}, but the path has {found}. {ADVICE}")


def build_core(work: Path) -> Path:
    """Leaves no server, and no file outside `work`."""
    require_bazel()
    command = ["bazel", "--batch", f"--output_base={work}/base", "build", "//python:_core.abi3.so"]
    # A sandbox has a /tmp of its own, and pip keeps nanobind in the real one.
    command.append("--spawn_strategy=local")
    environment = os.environ | {"COVEY_PYTHON": sys.executable}
    subprocess.run([*command, f"--symlink_prefix={work}/"], env=environment, check=True)
    return work / "bin/python/_core.abi3.so"


setup(
    version=runpy.run_path("bazel/version.bzl")["VERSION"],
    ext_modules=[Extension("covey._core", [], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithBazel},
    options={"bdist_wheel": {"py_limited_api": "cp312"}},
)
