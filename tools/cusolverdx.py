"""Builds cuSolverDx's kernels for the cells named on standard input, for the benchmark's --peers.

Each cell gets every style that suits it, and the benchmark reports the fastest. Kernels that the
folder already holds are kept. This needs the CUDA toolkit, but no GPU and no Bazel.
"""

import argparse
import functools
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import mathdx
from mathdx import Job, Operator, Trait
from results import Cell

KERNEL = Path(__file__).resolve().parent.parent / "bench/gpu/cusolverdx.cuh"
ARRAYS = ("a", "b", "tau", "values", "u", "vh", "pivots", "info")
STYLES = ("block", "padded", "thread", "staged")
SCALARS = {"f32": ("float", 1), "c64": ("float", 2), "f64": ("double", 1), "c128": ("double", 2)}
MOST_SHARED_BYTES = 227 << 10  # Hopper's.

# cuSolverDx's routine, and its arguments.
ROUTINES = {
    "qr": ("geqrf", "a tau"),
    "lstsq": ("gels", "a tau b"),
    "eigh": ("heev", "a values work info"),
    "eigvalsh": ("heev", "a values work info"),
    "svd": ("gesvd", "a values u vh work info"),
    "svdvals": ("gesvd", "a values work info"),
    "cholesky": ("potrf", "a info"),
    "solve-pos": ("posv", "a b info"),
    "solve": ("gesv", "a pivots b info"),
}


class Kernel(NamedTuple):
    operation: str
    scalar: str
    m: int
    n: int
    style: str

    @property
    def is_shared(self) -> bool:
        return self.style in ("block", "padded")

    @property
    def stride(self) -> int:
        """An odd one spares bank conflicts."""
        return self.m | 1 if self.style == "padded" else self.m

    @property
    def arguments(self) -> list[str]:
        return ROUTINES[self.operation][1].split()

    def is_worth_building(self) -> bool:
        if self.style == "padded":
            return self.stride != self.m
        return self.style == "block" or self.m * self.n <= 64

    def bytes_of(self, entry: str) -> int:
        real, parts = SCALARS[self.scalar]
        size = 4 if real == "float" else 8
        return {"int": 4, "Real": size, "Scalar": size * parts}[entry]

    def operators(self) -> dict[Operator, int | tuple[int, ...]]:
        routine, (real, parts) = ROUTINES[self.operation][0], SCALARS[self.scalar]
        has_b = "b" in self.arguments
        found: dict[Operator, int | tuple[int, ...]] = {
            Operator.FUNCTION: mathdx.FUNCTIONS[routine],
            Operator.SIZE: (self.m, self.n, 1) if has_b else (self.m, self.n),
            Operator.IS_COMPLEX: parts - 1,
            Operator.PRECISION: mathdx.PRECISIONS[real],
            Operator.IS_BLOCK: int(self.is_shared),
            Operator.ARRANGEMENT: (0,) * (3 if self.operation == "svd" else 1 + has_b),
        }
        if routine in ("heev", "potrf", "posv"):
            found[Operator.IS_LOWER] = 1
        if routine in ("gels", "gesv"):
            found[Operator.TRANSPOSE_MODE] = 0
        if routine == "heev":
            found[Operator.JOB] = Job.OVERWRITE if self.operation == "eigh" else Job.NONE
        if routine == "gesvd":
            vectors = Job.ALL if self.m == self.n else Job.SOME
            found[Operator.JOB] = (vectors if self.operation == "svd" else Job.NONE,) * 2
        if self.stride != self.m:
            of_others = (self.m, self.n) if self.operation == "svd" else (self.m,) * has_b
            found[Operator.LEADING_DIMENSION] = (self.stride, *of_others)
        return found

    def source(self, matrices: int, threads: int, work: int) -> tuple[str, int]:
        """Returns it with the bytes of shared memory. `work` counts one matrix's workspace."""
        m, n, (real, parts) = self.m, self.n, SCALARS[self.scalar]
        shapes = {"a": (m, n), "u": (m, n), "vh": (n, n), "b": (m, 1), "info": (1, 1)}
        keeps_a = self.operation in ("qr", "cholesky", "eigh")
        types, operands, offset = [], [], 0
        for name in self.arguments:
            entry = {"values": "Real", "pivots": "int", "info": "int"}.get(name, "Scalar")
            rows, columns = (work, 1) if name == "work" else shapes.get(name, (n, 1))
            stride = self.stride if name == "a" else rows
            is_written = keeps_a if name == "a" else name not in ("work", "pivots")
            array = ARRAYS.index(name) if name in ARRAYS else 0
            fields = array, rows, columns, stride, offset, name in ("a", "b"), is_written
            types.append(f"{entry}*")
            operands.append(f"Operand<{entry}, {', '.join(str(int(x)) for x in fields)}>{{}}")
            offset += -(-matrices * stride * columns * self.bytes_of(entry) // 16) * 16
        staging = threads * (m * n | 1) * self.bytes_of("Scalar") * (self.style == "staged")
        definitions = f"""
            using Real = {real};
            struct alignas(sizeof(Real) * {parts}) Scalar {{ Real parts[{parts}]; }};
            enum class Style {{ {", ".join(STYLES)} }};
            constexpr Style style = Style::{self.style};
            constexpr int threads = {threads}, matrices = {matrices};
            #define ARGUMENT_TYPES {", ".join(types)}
            #define OPERANDS {", ".join(operands)}
        """
        return f"{definitions}\n{KERNEL.read_text()}", offset if self.is_shared else staging


def compile_to(path: Path, kernel: Kernel, compiler: mathdx.Compiler) -> None:
    operators = kernel.operators()
    if kernel.is_shared:
        matrices = compiler.trait(operators, Trait.SUGGESTED_BATCHES_PER_BLOCK)
        operators[Operator.BATCHES_PER_BLOCK] = matrices
        threads = compiler.trait(operators, Trait.SUGGESTED_BLOCK_DIM)
        operators[Operator.BLOCK_DIM] = (threads, 1, 1)
    else:
        matrices = threads = 64 if kernel.m * kernel.n * kernel.bytes_of("Scalar") > 256 else 128
    work = compiler.trait(operators, Trait.WORKSPACE_SIZE) if "work" in kernel.arguments else 0
    work = -(-work // matrices) if kernel.is_shared else work
    source, shared_bytes = kernel.source(matrices, threads, max(work, 1))
    if shared_bytes > MOST_SHARED_BYTES:
        raise mathdx.RefusedError("it does not fit shared memory")
    path.with_suffix(".cubin").write_bytes(compiler.cubin(operators, source))
    path.write_text(f"{matrices} {threads} {shared_bytes}\n")


def build(args: argparse.Namespace, toolkit: Path, kernel: Kernel) -> str:
    name = f"{kernel.operation}/{kernel.scalar}/{kernel.m}x{kernel.n}/{kernel.style}"
    path = args.out / f"{name}.launch"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        if not path.exists():
            compile_to(path, kernel, mathdx.Compiler(args.libmathdx, toolkit, args.arch))
    except mathdx.RefusedError as error:
        return f"{name}: left out, since {error}"
    return f"{name}: built"


def kernels_for(cells: list[Cell]) -> list[Kernel]:
    every = (
        Kernel(cell.operation, cell.scalar, cell.rows, cell.columns, style)
        for cell in cells
        if cell.operation in ROUTINES and not cell.extras and cell.rows >= cell.columns
        for style in STYLES
    )
    return [
        kernel
        for kernel in dict.fromkeys(every)
        if kernel.is_worth_building()
        and kernel.m * kernel.n * kernel.bytes_of("Scalar") < MOST_SHARED_BYTES
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libmathdx", type=Path, help="the path of libmathdx.so.0")
    parser.add_argument("out", type=Path, help="the folder to give to --peers")
    parser.add_argument("--arch", type=int, default=90)
    args = parser.parse_args()
    nvcc = shutil.which("nvcc") or parser.error("nvcc is not on the path")
    kernels = kernels_for([Cell.named(name) for name in sys.stdin.read().split()])
    # No handle is ever freed, so each kernel gets a process of its own.
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), max_tasks_per_child=1) as pool:
        toolkit = Path(nvcc).resolve().parent.parent
        for line in pool.map(functools.partial(build, args, toolkit), kernels):
            print(line, flush=True)


if __name__ == "__main__":
    main()
