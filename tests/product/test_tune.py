"""tools/tune.py, with the real nvcc."""

import re
import sys

import pytest


def test_a_variant_compiles_and_has_every_symbol_that_it_needs(tmp_path, root, run, with_cuda):
    if not with_cuda:
        pytest.skip("needs nvcc")
    (tmp_path / "plan").write_text("qr f32 2x2 SizeClass<2,2,1,1,64>")
    printed = run(
        sys.executable, root / "tools/tune.py", "plan", "out", "--arch=sm_90", cwd=tmp_path
    )
    assert re.search(r"SizeClass<2,2,1,1,64>: \d+ registers", printed)
    library = tmp_path / "out/qr/f32/2x2/SizeClass_2_2_1_1_64.so"
    assert "covey" not in run("nm", "--dynamic", "--undefined-only", library)
