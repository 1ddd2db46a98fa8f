"""Measures the size classes on this machine's card, and writes kernels/tuning/own_card.h.

Each class is timed beside its neighbours in lanes and registers, on a batch of matrices that
fill it. The benchmark checks every result. A second run starts from the first one's winners.
A class takes about 100 processor-seconds to compile, so choose those that your work uses.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import results
from size_classes import SCALARS, SizeClass, Table, read_tables, with_tables
from tune import ROOT, Variant, build_all

TUNING = ROOT / "kernels/tuning"
# A smaller gain may be noise.
LEAST_GAIN = 1.03
MAJOR_CAPABILITY = 75  # In the CUdevice_attribute of cuda.h.


class Kernel(NamedTuple):
    operation: str
    name: str
    problem: str = "problem"
    go: str = "go"

    def variant(self, scalar: str, size: SizeClass) -> Variant:
        columns = size.rows if self.name == "PanelQr" else size.columns
        kernel = f"{self.name}<T, SizeClass<{', '.join(map(str, size))}>>{{{self.problem}}}"
        text = f'if (!try_kernel({kernel}, card, {self.go})) throw std::length_error("no room")'
        return Variant(self.operation, scalar, f"{size.rows}x{columns}", text)


ABREAST = "with_warps_abreast(go, card, hopper::{}_warps_abreast)"
# By the name of its table.
KERNELS = {
    "qr": Kernel("qr", "RegisterQr"),
    "panel_qr": Kernel("qr", "PanelQr"),
    "eigh": Kernel("eigh", "RegisterEigh", go=ABREAST.format("eigh")),
    "power": Kernel("power", "RegisterPower"),
    "solve": Kernel("solve", "RegisterSolve", "SharedOutProblem<T>{problem}"),
    "cholesky": Kernel("cholesky", "RegisterCholesky", "SharedOutProblem<T>{problem}"),
    "svd": Kernel("svd", "RegisterSvd", go=ABREAST.format("svd")),
}


class Sweep(NamedTuple):
    """One class, and its rivals."""

    table: str
    scalar: str
    current: SizeClass

    def variants(self) -> dict[SizeClass, Variant]:
        sizes = self.current, *self.current.neighbours()
        return {size: KERNELS[self.table].variant(self.scalar, size) for size in sizes}


def time_of(variant: Variant, batch: str, bench: Path, folder: Path) -> float | str:
    """Or the benchmark's last words. Each variant has a process, since a GPU's fault is sticky."""
    out = folder / "times.csv"
    cell = ["--op", variant.operation, "--type", variant.scalar, "--shape", variant.shape]
    options = [f"--variants={folder}", f"--benchmark_filter=/{variant.stem}", f"--out={out}"]
    command = [str(bench), *cell, "--batch", batch, *options]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        return (run.stderr or run.stdout).strip().rpartition("\n")[2]
    return next(iter(results.read(out).values())).covey_ns


def winner(sweep: Sweep, batch: str, bench: Path, folder: Path) -> SizeClass | None:
    """None if no candidate compiled, fitted the card and passed."""
    timed = {size: time_of(one, batch, bench, folder) for size, one in sweep.variants().items()}
    times = {size: time for size, time in timed.items() if isinstance(time, float)}
    name = f"{sweep.table} {sweep.scalar} {sweep.current.rows}x{sweep.current.columns}"
    if not times:
        print(f"{name}: no candidate ran: {timed[sweep.current]}")
        return None
    best = min(times, key=times.__getitem__)
    if sweep.current in times and times[sweep.current] < LEAST_GAIN * times[best]:
        best = sweep.current
    verdict = "kept" if best == sweep.current else "now"
    grid = f"{best.row_lanes}x{best.column_lanes} lanes and {best.registers} registers"
    print(f"{name}: {verdict} {grid}, {times[best]:g} ns; {len(times)} of {len(timed)} ran")
    return best


def compile_all(sweeps: list[Sweep], folder: Path) -> None:
    """A kernel refuses some grids, but never the one that it has."""
    variants = list(dict.fromkeys(one for sweep in sweeps for one in sweep.variants().values()))
    print(f"compiling {len(variants)} candidates for {len(sweeps)} classes", flush=True)
    lines = dict(zip(variants, build_all(variants, folder, "native"), strict=True))
    for sweep in sweeps:
        if "error" in (line := lines[sweep.variants()[sweep.current]]).rpartition('")')[2]:
            sys.exit(f"a class that is in use does not compile: {line}")


def card_generation() -> int:
    """Of the card that CUDA takes first, which is the one that the benchmark times."""
    driver = ctypes.CDLL("libcuda.so.1")
    major = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetAttribute(ctypes.byref(major), MAJOR_CAPABILITY, 0):
        sys.exit("CUDA finds no card to tune")
    return major.value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev tune", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    operations = sorted({kernel.operation for kernel in KERNELS.values()})
    parser.add_argument("--op", nargs="+", choices=operations, default=operations)
    parser.add_argument("--type", nargs="+", choices=SCALARS, default=list(SCALARS))
    parser.add_argument("--rows", nargs="+", type=int, help="only the classes with so many rows")
    parser.add_argument("--batch", default="large", help="matrices in a call; 128 MiB by default")
    parser.add_argument("--bench", type=Path, required=True, help="./dev gives this")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    generation = card_generation()
    header = TUNING / "own_card.h"
    own = read_tables(header.read_text())
    if others := {table.generation for table in own.values()} - {generation}:
        sys.exit(f"{header} is for generation {min(others)}, and this card's is {generation}")
    tables = read_tables("".join(path.read_text() for path in TUNING.glob("hopper/*.h"))) | own
    sweeps = dict.fromkeys(
        Sweep(name, scalar, row.size_class)
        for name, kernel in KERNELS.items()
        if kernel.operation in args.op
        for scalar in args.type
        for row in tables[name, scalar].rows
        if args.rows is None or row.size_class.rows in args.rows
    )
    if not sweeps:
        sys.exit("no size class has so many rows; the tables are in kernels/tuning/hopper")

    any_ran = False
    with tempfile.TemporaryDirectory() as name:
        compile_all(list(sweeps), Path(name))
        for sweep in sweeps:
            if (best := winner(sweep, args.batch, args.bench, Path(name))) is None:
                continue
            any_ran = True
            key = sweep.table, sweep.scalar
            rows = [
                row._replace(size_class=best) if row.size_class == sweep.current else row
                for row in tables[key].rows
            ]
            own[key] = tables[key] = Table(generation, rows)
            header.write_text(with_tables(header.read_text(), own))
    if not any_ran:
        sys.exit("nothing could be timed, so nothing is written")
    print(f"wrote {header}; now run ./dev test")


if __name__ == "__main__":
    main()
