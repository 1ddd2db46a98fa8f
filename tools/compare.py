"""Compares two of the benchmark's result files, and lists the cells whose time has changed.

The exit status is 1 if any cell became slower, and 2 if the files cannot be compared.
"""

import argparse
import statistics
import sys
from pathlib import Path

import results


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compare", description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument(
        "--threshold", type=float, default=5, help="the least change that counts, in per cent (5)"
    )
    args = parser.parse_args()
    if not args.threshold >= 0:
        parser.error(f"--threshold is {args.threshold}, but must be 0 or more")
    try:
        old, new = results.read(args.old), results.read(args.new)
    except results.BadFileError as error:
        parser.error(str(error))

    ratios = {cell: new[cell].covey_ns / old[cell].covey_ns for cell in old if cell in new}
    if not ratios:
        parser.error("the files have no cell in common")
    cards = {file[cell].card for file in (old, new) for cell in ratios}
    if len(cards) > 1:
        print(f"These are times on different cards: {' and '.join(sorted(cards))}")

    limit = 1 + args.threshold / 100
    slower = [cell for cell, ratio in ratios.items() if ratio > limit]
    faster = [cell for cell, ratio in ratios.items() if ratio < 1 / limit]
    for cell in sorted(slower + faster, key=ratios.__getitem__, reverse=True):
        times = f"{old[cell].covey_ns:10.4g} ns -> {new[cell].covey_ns:10.4g} ns"
        print(f"{cell!s:36}{times}{ratios[cell] - 1:+9.1%}")
    print(
        f"{len(slower)} slower and {len(faster)} faster of {len(ratios)} cells; "
        f"{statistics.geometric_mean(ratios.values()) - 1:+.1%} in the geometric mean; "
        f"{len(old) - len(ratios)} only in the old file "
        f"and {len(new) - len(ratios)} only in the new"
    )
    return 1 if slower else 0


if __name__ == "__main__":
    sys.exit(main())
