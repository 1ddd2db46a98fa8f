"""Draws speed-up against size and shape, and time against batch, from the benchmark's result files.

It writes sizes.png from the square cells at the large batch, shapes.png from those that --rows and
--columns gave, and batches.png from the shapes that were timed at several batches.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import results
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from results import Cell, Result

COLOURS = {"f32": "#0072b2", "c64": "#d55e00", "f64": "#009e73", "c128": "#cc79a7"}
BASELINES = {
    "qr": "cuBLAS geqrfBatched",
    "lstsq": "cuBLAS gelsBatched",
    "power": "50 × cuBLAS gemvStridedBatched",  # noqa: RUF001
    "eigh": "the faster batched cuSOLVER call",
}

# For each panel's operation, and each line in it, the points.
type Panels[Line] = dict[str, dict[Line, dict[int, Result]]]


def panels_of(figure: Figure, operations: list[str]) -> Iterator[tuple[Axes, str]]:
    columns = min(len(operations), 2)
    rows = -(-len(operations) // columns)
    figure.set_size_inches(5.5 * columns, 3.3 * rows + 0.3)
    for number, operation in enumerate(operations, 1):
        axes = figure.add_subplot(rows, columns, number)
        axes.set_title(f"{operation}, against {BASELINES.get(operation, 'its baseline')}", size=11)
        axes.set_yscale("log")
        axes.grid(alpha=0.3)
        yield axes, operation


def draw_sizes(figure: Figure, cells: dict[Cell, Result]) -> None:
    panels: Panels[str] = defaultdict(lambda: defaultdict(dict))
    for cell, result in cells.items():
        if cell.batch == "large" and cell.rows == cell.columns <= 256:
            panels[cell.operation][cell.scalar][cell.rows] = result
    if not panels:
        return
    for axes, operation in panels_of(figure, list(panels)):
        for scalar, points in panels[operation].items():
            sizes = sorted(points)
            speedups = [points[n].speedup for n in sizes]
            axes.plot(sizes, speedups, ".-", ms=3, lw=1, color=COLOURS.get(scalar), label=scalar)
        axes.axhline(1, color="black", lw=1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_yticks([y for y in (1, 2, 5, 10, 20, 50, 100, 200) if y < axes.get_ylim()[1]])
        axes.set(xlabel="n", ylabel="speed-up", xticks=range(0, 257, 32))
        axes.legend(ncols=4, fontsize=9)


def grids_in(cells: dict[Cell, Result]) -> dict[str, dict[tuple[int, int], Result]]:
    """For each operation and type, the cells, if they fill most of a grid of rows by columns."""
    shapes: dict[str, dict[tuple[int, int], Result]] = defaultdict(dict)
    for cell, result in cells.items():
        if cell.batch == "large":
            shapes[f"{cell.operation}, {cell.scalar}"][cell.rows, cell.columns] = result
    grids = {}
    for title, found in shapes.items():
        # Squares may come from a range of sizes, so the other shapes give the grid its lines.
        rows, columns = (
            {shape[axis] for shape in found if shape[0] != shape[1]} for axis in (0, 1)
        )
        grid = {(m, n): result for (m, n), result in found.items() if m in rows and n in columns}
        if 2 * len(grid) > len(rows) * len(columns) > 8:
            grids[title] = grid
    return grids


def draw_shapes(figure: Figure, cells: dict[Cell, Result]) -> None:
    grids = grids_in(cells)
    if not grids:
        return
    panel_rows = -(-len(grids) // 2)
    figure.set_size_inches(6.5 * min(len(grids), 2) + 1, 6 * panel_rows + 0.3)
    for number, (title, grid) in enumerate(grids.items(), 1):
        axes = figure.add_subplot(panel_rows, min(len(grids), 2), number)
        rows, columns = (sorted(set(side)) for side in zip(*grid, strict=True))
        speedups = [
            [grid[m, n].speedup if (m, n) in grid else math.nan for n in columns] for m in rows
        ]
        image = axes.imshow(speedups, norm=LogNorm(1, 16), cmap="viridis", aspect="auto")
        for (m, n), result in grid.items():
            mark = "†" if result.ceiling_share >= 1 / 1.3 else ""
            text = f"{result.speedup:.{1 if result.speedup < 10 else 0}f}{mark}"
            colour = "white" if result.speedup < 4 else "black"
            axes.text(
                columns.index(n),
                rows.index(m),
                text,
                ha="center",
                va="center",
                size=6.5,
                color=colour,
            )
        axes.set_xticks(range(len(columns)), map(str, columns), size=8)
        axes.set_yticks(range(len(rows)), map(str, rows), size=8)
        axes.set(xlabel="columns", ylabel="rows")
        axes.set_title(title, size=11, parse_math=False)
        if number == len(grids):
            figure.colorbar(
                image,
                ax=figure.axes,
                label="speed-up",
                ticks=[1, 2, 4, 8, 16],
                format="{x:g}",
                shrink=0.5,
            ).minorticks_off()


def draw_batches(figure: Figure, cells: dict[Cell, Result]) -> None:
    lines: dict[Cell, dict[int, Result]] = defaultdict(dict)
    for cell, result in cells.items():
        if cell.batch.isdigit():
            lines[cell._replace(batch="")][int(cell.batch)] = result
    panels: Panels[Cell] = defaultdict(dict)
    for line, points in lines.items():
        if len(points) > 1:
            panels[line.operation][line] = points
    if not panels:
        return
    for axes, operation in panels_of(figure, list(panels)):
        for line, points in panels[operation].items():
            batches = sorted(points)
            label = f"{line.scalar} {line.rows}x{line.columns}"
            (ours,) = axes.plot(
                batches, [b * points[b].covey_ns / 1e3 for b in batches], ".-", label=label
            )
            theirs = [b * points[b].baseline_ns / 1e3 for b in batches]
            axes.plot(batches, theirs, "--", lw=1, color=ours.get_color())
        axes.set(xscale="log", xlabel="matrices", ylabel="microseconds (baseline dashed)")
        axes.legend(fontsize=9)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev plot", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--to", type=Path, default=Path(), help="the folder for the pictures")
    args = parser.parse_args()
    try:
        cells = {
            cell: result
            for path in args.files
            for cell, result in results.read(path).items()
            if not cell.extras
        }
        if any(result.lapack_ns for result in cells.values()):
            BASELINES.update(dict.fromkeys(BASELINES, "Eigen"))
        figures = {}
        for name, draw in (
            ("sizes.png", draw_sizes),
            ("shapes.png", draw_shapes),
            ("batches.png", draw_batches),
        ):
            figure = Figure(layout="constrained")
            figure.suptitle(", ".join(sorted({r.card for r in cells.values()})), parse_math=False)
            draw(figure, cells)
            if figure.axes:
                figures[args.to / name] = figure
        if not figures:
            parser.error(
                "there are no square sizes or grid of shapes at the large batch, and no batches"
            )
        args.to.mkdir(parents=True, exist_ok=True)
        for path, figure in figures.items():
            figure.savefig(path, dpi=110)
            print(path)
    except (results.BadFileError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
