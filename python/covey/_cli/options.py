"""The command line's grammar."""

import argparse
import functools
import os
from collections.abc import Sequence
from pathlib import Path

from covey import _core
from covey._cli import commands
from covey._cli.formats import FORMATS

_EXIT_STATUS = """The exit status is 0 when all is well, 1 when some matrices are flagged (the
results are still written) or fail a check, and 2 when nothing could be done."""


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "covey", description="Solves batches of small matrices from files.", epilog=_EXIT_STATUS
    )
    parser.add_argument("--version", action="version", version=f"covey {_core.version}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    add_verb = functools.partial(verbs.add_parser, epilog=_EXIT_STATUS, allow_abbrev=False)

    def solver(name: str, summary: str, files: str) -> argparse.ArgumentParser:
        verb = add_verb(name, help=summary, description=summary)
        verb.set_defaults(command=commands.solve, operation=name)
        verb.add_argument("files", nargs="+", type=Path, metavar="FILE", help=files)
        verb.add_argument(
            "-o", "--output", type=Path, required=True, metavar="DIR", help="where the results go"
        )
        verb.add_argument("-f", "--force", action="store_true", help="overwrite earlier results")
        verb.add_argument(
            "--format",
            choices=FORMATS,
            default="npy",
            help="a .npy file for each result (the default), or all in results.npz or results.mat",
        )
        _add_input_options(verb)
        return verb

    several = ".npy, .npz, .mat, .h5 or .hdf5; with several, each has its own folder in DIR"
    qr = solver("qr", "factor each matrix, and write q, r and status", several)
    qr.add_argument("--mode", choices=("reduced", "complete", "r"), default="reduced")
    qr.add_argument("--positive-diagonal", action="store_true", help="make the factors unique")

    eigh = solver("eigh", "write Hermitian matrices' values, vectors and status", several)
    _add_triangle(eigh)
    selection = eigh.add_mutually_exclusive_group()
    selection.add_argument("--largest", type=int, metavar="K", help="only the K greatest")
    selection.add_argument("--smallest", type=int, metavar="K", help="only the K least")

    eig = solver("eig", "write any square matrices' values, vectors and status", several)
    eig.add_argument("--mode", choices=("full", "values"), default="full")

    power = solver("power", "write the dominant pairs' values, vectors and status", several)
    power.add_argument("--tol", type=float, help="of the residual, relative to the matrix's norm")
    power.add_argument("--max-iterations", type=int, default=1000, metavar="N")
    power.add_argument("--shift", type=complex, default=0, help="find the value furthest from this")

    pair = "A and then b; or one file, with a --key for each"
    lstsq = solver("lstsq", "minimise |Ax - b|, and write x, residual_norm and status", pair)
    lstsq.add_argument(
        "--ridge",
        type=float,
        default=0,
        help="the weight of |x|^2; to load a covariance's diagonal, see solve",
    )
    _add_rcond(lstsq, "take A at any rank, and also write rank; ")

    solve = solver("solve", "solve Ax = b for a square A, and write x and status", pair)
    _add_assumption(solve)
    _add_triangle(solve)
    solve.add_argument(
        "--loading",
        type=float,
        default=0,
        help="add this times the diagonal's mean magnitude to it",
    )

    svd = solver("svd", "factor each matrix, and write u, values, vh and status", several)
    svd.add_argument("--mode", choices=("reduced", "full", "values"), default="reduced")
    svd.add_argument("--largest", type=int, metavar="K", help="only the K greatest, reduced")
    _add_rcond(solver("pinv", "write each matrix's pseudo-inverse, and status", several))
    polar = solver("polar", "factor A = U H, and write u, hermitian and status", several)
    polar.add_argument("--rotation", action="store_true", help="give U a determinant of +1")

    summary = "run a file's matrices against Eigen, and report the worst"
    check = add_verb("check", help=summary, description=summary)
    check.set_defaults(command=commands.check)
    check.add_argument("operation", choices=("qr", "eigh", "eig", "power", "solve", "svd"))
    check.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="one; for solve, " + pair
    )
    _add_input_options(check)
    _add_assumption(check)
    _add_triangle(check)

    info = verbs.add_parser("info", help="name the version, back ends, GPU and SIMD set")
    info.set_defaults(command=commands.info)
    options = parser.parse_args(arguments)
    given = vars(options)
    if given.get("operation") == "solve" and options.triangle and options.assume != "pos":
        parser.error("--triangle needs --assume pos, since a general matrix is read whole")
    if given.get("assume") == "pos" and options.operation != "solve":
        parser.error("--assume is only for solve")
    return options


def _add_input_options(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--key",
        action="append",
        default=[],
        help="the array to take from a .npz or .mat file, or group/dataset from an HDF5 file",
    )
    verb.add_argument(
        "--batch-axis",
        choices=("first", "last"),
        help="where the batch axes lie, in the inputs and the results; MATLAB has them last. "
        "The default is first, but a .mat file that can be read both ways needs this option",
    )
    verb.add_argument("--backend", choices=("cpu", "cuda", "eigen"), default="cpu")
    verb.add_argument(
        "--threads",
        type=int,
        default=len(os.sched_getaffinity(0)),
        metavar="N",
        help="for the CPU; by default, one for each processor",
    )


def _add_rcond(verb: argparse.ArgumentParser, effect: str = "") -> None:
    def cutoff(text: str) -> float | str:
        return text if text == "auto" else float(text)

    verb.add_argument(
        "--rcond",
        type=cutoff,
        help=effect + "singular values up to this times the largest count as zero, "
        "and auto is max(m, n) * eps",
    )


def _add_assumption(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--assume",
        choices=("gen", "pos"),
        default="gen",
        help="for solve: pos if A is Hermitian positive definite, as a covariance is",
    )


def _add_triangle(verb: argparse.ArgumentParser) -> None:
    verb.add_argument(
        "--triangle",
        choices=("lower", "upper"),
        help="of a Hermitian matrix: read only this triangle, and let the other hold anything",
    )
