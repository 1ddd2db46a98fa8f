"""Each example checks its own results, and fails if they are wrong."""

import subprocess
import sys
from pathlib import Path

import pytest
from covey import _core

FOLDER = Path(__file__).parents[2] / "examples"
EXAMPLES = sorted(FOLDER.glob("*.c[cu]"))


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs(root, run, source):
    if source.suffix == ".cu" and _core.gpu_name() is None:
        pytest.skip("needs a GPU")
    assert run(root / "bazel-bin/examples" / source.stem)


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda path: path.stem)
def test_a_python_example_runs(script):
    subprocess.run([sys.executable, script], check=True)
