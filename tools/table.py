"""Prints a result file as the Markdown table of docs/performance.md."""

import argparse
from collections import defaultdict
from pathlib import Path

import results
from results import Cell, Result

SCALARS = ("f32", "c64", "f64", "c128")


def entry(result: Result | None) -> str:
    if result is None:
        return ""
    target = f" ({result.target:g})" if result.target else ""
    target += {"near copy": "†", "short": " short"}.get(result.verdict, "")
    lapack = f", {result.lapack_ns / result.covey_ns:.3g}" if result.lapack_ns else ""
    peer = f", *{result.peer_ns / result.covey_ns:.3g}*" if result.peer_ns else ""
    speedup = float(f"{result.speedup:.3g}")
    return f"{result.covey_ns:,.10g} ns, **{speedup:,.10g}**{target}{lapack}{peer}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    rows: dict[Cell, dict[str, Result]] = defaultdict(dict)
    try:
        for cell, result in results.read(parser.parse_args().file).items():
            rows[cell._replace(scalar="")][cell.scalar] = result
    except results.BadFileError as error:
        parser.error(str(error))
    lines = [["Cell", *SCALARS], ["---"] * (1 + len(SCALARS))]
    for cell, row in rows.items():
        lines.append([str(cell), *(entry(row.get(scalar)) for scalar in SCALARS)])
    for line in lines:
        print("|", " | ".join(text.replace("|", "\\|") for text in line), "|")


if __name__ == "__main__":
    main()
