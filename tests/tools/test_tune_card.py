"""./dev tune, in a copy of the sources, with stand-ins for nvcc, the card and the benchmark."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The grid of 4 x 8 is the quickest by far, but its result is wrong. 2 x 4 gains a tenth.
BENCH = """
options = dict(word.split("=") for word in sys.argv if "=" in word)
name = options["--benchmark_filter"]
time = 1 if "32_32_4_8_" in name else 9 if "32_32_2_4_" in name else 10
header = "cell,covey_ns,baseline_ns,lapack_ns,copy_ns,target,ceiling_share,verdict,card"
open(options["--out"], "w").write(f"{header}\\nqr/f32/32x32/large{name},{time},1,0,1,0,0,,A100\\n")
sys.exit(time == 1)
"""


@pytest.fixture
def tune(tmp_path):
    for folder in "tools", "kernels", "lib":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    # This checkout may have been tuned.
    header = tmp_path / "kernels/tuning/own_card.h"
    header.write_text(
        re.sub("(?s)(clang-format off\n).*(// clang-format on)", r"\1\2", header.read_text())
    )

    def run(*arguments, generation=8, bench=BENCH, nvcc=""):
        for name, body in ("nvcc", nvcc), ("bench", bench):
            (tmp_path / name).write_text(f"#!{sys.executable}\nimport sys\n{body}\n")
            (tmp_path / name).chmod(0o755)
        driver = f"""int cuInit(int flags) {{ return 0; }}
            int cuDeviceGetAttribute(int* value) {{ *value = {generation}; return 0; }}"""
        compiler = ["gcc", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
        subprocess.run(compiler, input=driver, text=True, check=True)
        command = [sys.executable, tmp_path / "tools/tune_card.py", "--bench", tmp_path / "bench"]
        paths = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LD_LIBRARY_PATH": str(tmp_path)}
        environment = os.environ | paths | {"CUDA_HOME": ""}
        return subprocess.run(
            [*command, *arguments], env=environment, capture_output=True, text=True, check=False
        )

    return run


def test_the_quickest_right_candidate_enters_a_table_that_compiles(tune, tmp_path):
    assert tune("--op", "qr", "--type", "f32", "--rows", "32", "64").returncode == 0
    assert tune("--op", "eigh", "--type", "c64", "--rows", "8").returncode == 0
    source = """
        #include "kernels/tuning/hopper/panel_qr.h"
        #include "kernels/tuning/hopper/qr.h"
        #include "kernels/tuning/own_card.h"
        using namespace covey::kernels;
        constexpr auto& tuned = own_card::qr<float>;
        static_assert(tuned.generation == 8 && own_card::eigh<Complex<float>>.generation == 8);
        static_assert(own_card::qr<double>.generation == -1);
        static_assert(tuned.classes.size() == hopper::qr<float>.classes.size());
        static_assert(tuned.classes[9].row_lanes == 2 && tuned.classes[9].column_lanes == 4);
        static_assert(tuned.classes[7].registers == hopper::qr<float>.classes[7].registers);
        static_assert(own_card::panel_qr<float>.classes[1].least_columns ==
                      hopper::panel_qr<float>.classes[1].least_columns);
    """
    compiler = ["g++", "-std=c++20", "-fsyntax-only", "-I.", "-Ilib", "-xc++", "-"]
    subprocess.run(compiler, input=source, text=True, cwd=tmp_path, check=True)


def test_another_generations_tables_are_not_overwritten(tune, tmp_path):
    choice = "--op", "power", "--type", "f32", "--rows", "4"
    tune(*choice)
    before = (tmp_path / "kernels/tuning/own_card.h").read_text()
    result = tune(*choice, generation=12)
    assert "is for generation 8, and this card's is 12" in result.stderr
    assert (tmp_path / "kernels/tuning/own_card.h").read_text() == before


def test_rows_that_no_class_has_are_refused(tune):
    result = tune("--rows", "1000")
    assert result.returncode == 1
    assert "no size class" in result.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"bench": "sys.exit('the card is busy')"}, "the card is busy"),
        ({"nvcc": "'-lib' in sys.argv or sys.exit('error: a typo')"}, "error: a typo"),
    ],
)
def test_a_sweep_that_cannot_run_says_why_and_writes_nothing(tune, tmp_path, fault, message):
    header = "kernels/tuning/own_card.h"
    before = (tmp_path / header).read_text()
    result = tune("--op", "power", "--type", "f32", "--rows", "4", **fault)
    assert result.returncode == 1
    assert message in result.stdout + result.stderr
    assert (tmp_path / header).read_text() == before
