"""Compiles variants of a kernel, for the benchmark's --variants to time beside the default.

Each line of the plan names an operation, types, a shape and a variant. Braces list alternatives:

    qr f32,c64 16x16 SizeClass<16,16,{1,2},{4,8},128>

A variant is a size class: rows, columns, row lanes, column lanes and registers. Or it is a C++
statement that stands in for the operation's `plan`, with `T`, `problem`, `card` and `go` in scope.
This needs nvcc, but no Bazel.
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
COMPILER = f"{home}/bin/nvcc" if (home := os.getenv("CUDA_HOME")) else "nvcc"
NVCC = [COMPILER, "-std=c++20", "-O3", f"-I{ROOT}", f"-I{ROOT}/lib", "-Xcompiler=-fPIC"]
SUPPORT = [
    "kernels/runtime/cuda/built_code.cu",
    "kernels/runtime/cuda/runtime.cc",
    "lib/call/overlap.cc",
]
SCALARS = {
    "f32": "float",
    "c64": "std::complex<float>",
    "f64": "double",
    "c128": "std::complex<double>",
}
FAULTS = r"error.*|undefined reference.*"
USAGE = r"[1-9]\d* bytes spill stores|\d+ registers"
SOURCE = """
#include "bench/gpu/variant.cuh"
#include "kernels/{operation}/gpu/plan.h"
using namespace covey::kernels;
using T = Native<{scalar}>;
extern "C" std::size_t run_variant(const void* given, const covey::Cuda* gpu) {{
  return run_variant<covey::detail::{title}Problem<{scalar}>>(
      given, gpu, [](const auto& problem, const Card& card, const auto& go) {{ {statement}; }});
}}
"""


class Variant(NamedTuple):
    operation: str
    scalar: str
    shape: str
    text: str

    @property
    def stem(self) -> str:
        """Of its files, and so the end of its cell's name."""
        return re.sub(r"\W+", "_", self.text).strip("_")

    def source(self) -> str:
        operation = "solve" if self.operation == "cholesky" else self.operation
        title = operation.title().replace("_", "")
        statement = self.text
        if re.match(r"SizeClass<", statement):
            statement = f"try_kernel(Register{title}<T, {statement}>{{problem}}, card, go)"
        return SOURCE.format(
            operation=operation, title=title, scalar=SCALARS[self.scalar], statement=statement
        )


def variants(plan: str) -> Iterator[Variant]:
    for line in filter(str.strip, plan.splitlines()):
        operation, scalars, shape, text = line.split(maxsplit=3)
        pieces = re.split(r"[{}]", text)
        choices = [piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces)]
        for scalar, *chosen in itertools.product(scalars.split(","), *choices):
            yield Variant(operation, scalar, shape, "".join(chosen))


def build(variant: Variant, out: Path, flags: list[str]) -> str:
    """Returns a line on its registers and spills, or on why it does not compile."""
    folder = out / variant.operation / variant.scalar / variant.shape
    folder.mkdir(parents=True, exist_ok=True)
    source = folder / f"{variant.stem}.cu"
    source.write_text(variant.source())
    library = source.with_suffix(".so")
    command = [*NVCC, *flags, "-shared", "-Xptxas=-v", str(source), "-o", str(library)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    pattern = FAULTS if result.returncode else USAGE
    return f"{' '.join(variant)}: {', '.join(re.findall(pattern, result.stderr)[:6])}"


def build_all(wanted: Iterable[Variant], out: Path, arch: str) -> Iterator[str]:
    out.mkdir(parents=True, exist_ok=True)
    support = out / "support.a"
    subprocess.run([*NVCC, "-lib", *(ROOT / path for path in SUPPORT), "-o", support], check=True)
    flags = [f"-arch={arch}", "-cudart=shared", f"-L{out}", "-l:support.a", "-Xlinker=-zdefs"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(lambda one: build(one, out, flags), wanted)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("plan", type=Path)
    parser.add_argument("out", type=Path, help="the folder to give to --variants")
    parser.add_argument("--arch", default="native", help="such as sm_90")
    args = parser.parse_args()
    lines = build_all(variants(args.plan.read_text()), args.out, args.arch)
    sys.stdout.writelines(line + "\n" for line in lines)


if __name__ == "__main__":
    main()
