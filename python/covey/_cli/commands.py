"""The commands. Each returns whether all is well."""

import math
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

import covey
from covey import _core
from covey._arguments import Array
from covey._cli.batch import Batch, Piece, index_in_batch
from covey._cli.formats import writer_for
from covey._cli.inputs import read_batches
from covey._cli.operations import is_definite, results_of, screened, specs_of
from covey._cli.result_maps import Layout, ResultMaps
from covey._cli.results import drafts_of
from covey._cli.text import complain, index_text, printable, say
from covey._signature import ArraySpec
from covey._sites import executor_for

_MOST_NAMED = 20
_RATIO_LIMIT = 30
_SOLVER = ThreadPoolExecutor(1)


class Flags:
    """Counts the flagged matrices by cause, and keeps the indices of the first few."""

    def __init__(self) -> None:
        self.counts: Counter[covey.Status] = Counter()
        self._indices: defaultdict[covey.Status, list[tuple[int, ...]]] = defaultdict(list)

    def note(self, piece: Piece, status: Array) -> None:
        for cause in map(covey.Status, np.unique(status[status != 0])):
            places = np.argwhere(status == cause)
            self.counts[cause] += len(places)
            found = [index_in_batch(piece, tuple(local)) for local in places[:_MOST_NAMED]]
            self._indices[cause] = sorted(self._indices[cause] + found)[:_MOST_NAMED]

    def report(self, batch: Batch) -> None:
        rows, columns = batch.matrix_shape
        say(
            f"{printable(str(batch.path))}: "
            f"{batch.count} {'matrix' if batch.count == 1 else 'matrices'} of {rows} x {columns} "
            f"in {batch.dtype}, {self.counts.total() or 'none'} flagged"
        )
        for cause, count in sorted(self.counts.items()):
            more = f", and {count - _MOST_NAMED} more" if count > _MOST_NAMED else ""
            named = ", ".join(map(index_text, self._indices[cause]))
            say(f"  {cause.name.lower()}: {named}{more}")


def solve(options: Namespace) -> bool:
    batches = read_batches(options)
    stems = [batch.path.stem if len(batches) > 1 else "" for batch in batches]
    if len(set(stems)) < len(stems):
        raise ValueError("two of the files have one name, and so would their results' folders")
    if {".", ".."} & set(stems):
        raise ValueError("a file's name is only dots, and cannot name its results' folder")
    specs = [specs_of(options, batch) for batch in batches]
    writers = [
        writer_for(options.format, {name: Layout(batch, spec) for name, spec in own.items()})
        for batch, own in zip(batches, specs, strict=True)
    ]
    paths = [
        [options.output / stem / name for name in writer.files]
        for stem, writer in zip(stems, writers, strict=True)
    ]
    every_path = [path for each in paths for path in each]
    flags = []
    with drafts_of(every_path, options.output, options.files, options.force) as drafts:
        for batch, own, writer, each in zip(batches, specs, writers, paths, strict=True):
            with writer.mapped(*(drafts[path] for path in each)) as maps:
                flags.append(_solve_into(maps, options, batch, own))
            # The disk gets back the room of a deleted file only once its maps are gone.
            del maps
    try:
        for batch, found in zip(batches, flags, strict=True):
            found.report(batch)
        contents = "" if options.format == "npy" else f", with {', '.join(specs[0])}"
        say(f"Wrote {', '.join(writers[0].files)}{contents}")
        for writer, each in zip(writers, paths, strict=True):
            if writer.is_v73:
                say(f"{printable(str(each[0]))} is a v7.3 file, since a result reaches 2 GiB")
    except OSError as error:
        complain(f"the results are written, but their summary is not: {error.strerror}")
    return not any(found.counts for found in flags)


def _solve_into(
    maps: ResultMaps, options: Namespace, batch: Batch, specs: dict[str, ArraySpec]
) -> Flags:
    flags = Flags()
    for piece, arrays in batch.pieces(_bytes_each(specs)):
        given = screened(options, batch, piece, arrays)
        results = _awaited(partial(results_of, options, given))
        for name, result in results.items():
            maps[name].store(piece, result)
        flags.note(piece, np.asarray(results["status"]))
    return flags


def check(options: Namespace) -> bool:
    batch, *others = read_batches(options)
    if others:
        raise ValueError(f"check {options.operation} takes one file")
    flags = Flags()
    executor = executor_for(False, options.backend, "auto", options.threads)
    worst: dict[str, list[tuple[float, tuple[int, ...]]]] = {"residual": [], "disagreement": []}
    for piece, given in batch.pieces(2 * _bytes_each(specs_of(options, batch))):
        arrays = screened(options, batch, piece, given)
        results = _awaited(partial(results_of, options, arrays))
        flags.note(piece, np.asarray(results["status"]))
        a = arrays[0]
        dtype = results["x"].dtype if "x" in results else batch.dtype
        compare = partial(
            _core.compare,
            executor,
            [_as_batch(array, a.shape[:-2], dtype) for array in arrays],
            options.operation,
            options.triangle == "upper",
            is_definite(options),
        )
        for ratios, (ratio, number) in zip(worst.values(), _awaited(compare), strict=True):
            local = tuple(map(int, np.unravel_index(number, a.shape[:-2])))
            ratios.append((math.inf if math.isnan(ratio) else ratio, index_in_batch(piece, local)))

    flags.report(batch)
    if flags.counts.total() == batch.count and not any(ratio for ratio, _ in worst["disagreement"]):
        say("Eigen flags them all too, so there is nothing to compare")
        return False
    is_sound = True
    for measure, ratios in worst.items():
        ratio, index = max(ratios, key=lambda found: found[0])
        is_sound = is_sound and ratio < _RATIO_LIMIT
        say(f"Worst {measure} ratio: {ratio:.3g}, at matrix {index_text(index)}")
    verdict = "agrees" if is_sound else "does NOT agree"
    say(f"The {options.backend} back end {verdict} with Eigen; the limit is {_RATIO_LIMIT}")
    return is_sound and not flags.counts


def info(_: Namespace) -> bool:
    try:
        covey.qr(np.eye(1), backend="cuda")
        backends, gpu = "cpu, cuda, eigen", _core.gpu_name()
    except RuntimeError as error:
        backends, gpu = "cpu, eigen", f"none ({str(error).split(': ', 1)[-1]})"
    say(f"Version:   covey {covey.__version__}")
    say(f"Back ends: {backends}")
    say(f"GPU:       {gpu}")
    say(f"SIMD:      {_core.simd_name()}")
    return True


def _as_batch(array: Array, batch: tuple[int, ...], dtype: DTypeLike) -> Array:
    """With one batch axis. A vector is a column that all matrices share."""
    if array.ndim == 1:
        array = np.broadcast_to(array[:, None], (*batch, len(array), 1))
    return np.require(array, dtype, ["C", "A"]).reshape(-1, *array.shape[-2:])


def _awaited[R](call: Callable[[], R]) -> R:
    """Keeps the main thread free for signals, which it would not see while it waits for a GPU."""
    return _SOLVER.submit(call).result()


def _bytes_each(specs: dict[str, ArraySpec]) -> int:
    return sum(math.prod(spec.shape) * spec.dtype.itemsize for spec in specs.values())
