"""tools/tune.py, with the real nvcc."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_a_variant_compiles_and_links_with_all_that_it_calls(tmp_path):
    (tmp_path / "plan").write_text("qr f32 2x2 SizeClass<2,2,1,1,64>")
    command = [sys.executable, ROOT / "tools/tune.py", "plan", "out", "--arch", "sm_90"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.fullmatch(r"qr f32 2x2 SizeClass<2,2,1,1,64>: \d+ registers\n", printed)
    assert (tmp_path / "out/qr/f32/2x2/SizeClass_2_2_1_1_64.so").is_file()
