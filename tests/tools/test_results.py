import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "tools"
HEADER = (
    "cell,matrices,covey_ns,baseline_ns,lapack_ns,copy_ns,speedup,target,ceiling_share,verdict,card"
)


def text_of(times, card="H100"):
    rows = [f"{cell},9,{ns},100,0,1,{100 / ns},0,0.5,,{card}" for cell, ns in times.items()]
    return "\n".join([HEADER, *rows, ""])


@pytest.fixture
def run(tmp_path):
    def run_tool(tool, *texts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text.encode())
        command = [sys.executable, TOOLS / f"{tool}.py", *paths]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run_tool


OLD = {"qr/f32/4x4/large": 10, "qr/f32/8x8/large/row": 10, "eigh/c64/4x4/256": 10}


def test_compare_names_what_changed_and_fails_on_a_regression(run):
    new = dict(zip(OLD, [10.4, 12, 5], strict=True)) | {"power/f32/4x4/large": 1}
    result = run("compare", text_of(OLD), text_of(new))
    slower, faster, summary = result.stdout.splitlines()
    assert (slower.split()[0], slower.split()[-1]) == ("qr/f32/8x8/large/row", "+20.0%")
    assert (faster.split()[0], faster.split()[-1]) == ("eigh/c64/4x4/256", "-50.0%")
    assert summary.startswith("1 slower and 1 faster of 3 cells")
    assert summary.endswith("1 only in the new")
    assert result.returncode == 1


def test_compare_reads_a_file_that_a_spreadsheet_saved_and_notes_another_card(run):
    result = run("compare", text_of(OLD), "\ufeff" + text_of(OLD, "H200").replace("\n", "\r\n"))
    assert result.stdout.startswith("These are times on different cards: H100 and H200\n0 slower")
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no comma-separated column"),
        (text_of(OLD).replace(",", ";"), "no comma-separated column"),
        (text_of(OLD) + "qr/f32/9x9/large,9,1", "line 5"),
        (text_of({"qr/f32/4x4/large": float("nan")}), "not positive"),
        (text_of({"qr/f32/5x5/large": 1}), "no cell in common"),
    ],
)
def test_compare_names_what_is_wrong_with_a_file(run, text, message):
    result = run("compare", text_of(OLD), text)
    assert message in result.stderr
    assert result.returncode == 2


def test_plot_draws_the_pictures_that_the_files_have_points_for(run, tmp_path):
    assert "no square sizes" in run("plot", text_of({"qr/f32/8x4/large": 1})).stderr
    assert run("plot", text_of(OLD)).stdout == "sizes.png\n"
    result = run("plot", text_of(OLD), text_of({"eigh/c64/4x4/1": 2000}))
    assert result.stdout == "sizes.png\nbatches.png\n"
    assert (tmp_path / "batches.png").read_bytes().startswith(b"\x89PNG")


def test_plot_draws_a_heat_map_of_a_grid_of_shapes_alone(run):
    grid = {f"qr/c64/{m}x{n}/large": m for m in (20, 40, 80) for n in (2, 3, 5)}
    assert run("plot", text_of(grid)).stdout == "shapes.png\n"
    assert run("plot", text_of(grid), text_of(OLD)).stdout == "sizes.png\nshapes.png\n"
    scattered = {f"qr/c64/{9 * n}x{n}/large": 1 for n in range(2, 7)}
    assert "grid of shapes" in run("plot", text_of(scattered)).stderr


def test_the_table_marks_cells_below_their_target(run):
    text = text_of({"qr/f32/4x4/large": 1.25, "qr/c64/4x4/large": 2, "qr/f64/4x4/large": 1})
    for verdict in ("near copy", "short", "reached"):
        text = text.replace(",0,0.5,,", f",90,0.5,{verdict},", 1)
    row = run("table", text).stdout.splitlines()[-1]
    assert row.split(" | ")[1:4] == [
        "1.25 ns, **80** (90)†",
        "2 ns, **50** (90) short",
        "1 ns, **100** (90)",
    ]


def test_the_table_adds_the_speed_up_over_lapack_where_there_is_one(run):
    text = text_of({"qr/f32/4x4/large": 4}).replace(",100,0,", ",100,60,")
    assert "| 4 ns, **25**, 15 |" in run("table", text).stdout


def test_a_table_gives_the_ratio_to_a_peer_where_one_was_timed(run):
    header, timed, untimed = text_of({"qr/f32/4x4/large": 10, "qr/c64/4x4/large": 10}).split()
    result = run("table", f"{header},peer_ns\n{timed},25\n{untimed},0\n")
    assert "| 10 ns, **10**, *2.5* | 10 ns, **10** |" in result.stdout
