"""Reads the files that the benchmark's --out writes."""

import csv
from pathlib import Path
from typing import NamedTuple


class Cell(NamedTuple):
    """`extras` is "" for the default kernel on column-major matrices."""

    operation: str
    scalar: str
    rows: int
    columns: int
    batch: str
    extras: str

    @classmethod
    def named(cls, name: str) -> "Cell":
        operation, scalar, shape, batch, *extras = name.split("/")
        rows, columns = map(int, shape.split("x"))
        return cls(operation, scalar, rows, columns, batch, "/".join(extras))

    def __str__(self) -> str:
        parts = [
            self.operation,
            self.scalar,
            f"{self.rows}x{self.columns}",
            self.batch,
            self.extras,
        ]
        return "/".join(filter(None, parts))


class Result(NamedTuple):
    """Times are per matrix. Only the CPU has one for LAPACK, and the GPU's is 0."""

    covey_ns: float
    baseline_ns: float
    lapack_ns: float
    copy_ns: float
    target: float
    ceiling_share: float
    verdict: str
    card: str
    peer_ns: float = 0
    """Of cuSolverDx or MKL, where one was timed. A file need not have this column."""

    @property
    def speedup(self) -> float:
        return self.baseline_ns / self.covey_ns


class BadFileError(Exception):
    """A file cannot be read as results."""


def read(path: Path) -> dict[Cell, Result]:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = csv.DictReader(file, restval="")
            if missing := {"cell", *Result._fields[:-1]} - set(rows.fieldnames or ()):
                raise ValueError(f"it has no comma-separated column {min(missing)!r}")
            return dict(_parse(row, rows.line_num) for row in rows)
    except (OSError, ValueError, csv.Error) as error:
        raise BadFileError(f"cannot read results from {path}: {error}") from error


def _parse(row: dict[str, str], line: int) -> tuple[Cell, Result]:
    try:
        covey, baseline, lapack, copy, target, share = (
            float(row[name]) for name in Result._fields[:6]
        )
        if not (covey > 0 and baseline > 0):
            raise ValueError("a time is not positive")
        rest = row["verdict"], row["card"], float(row.get("peer_ns", 0))
        return Cell.named(row["cell"]), Result(covey, baseline, lapack, copy, target, share, *rest)
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from error
