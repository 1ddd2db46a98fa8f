"""Result files, which appear whole or not at all."""

import contextlib
import os
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from covey._cli.formats import FILES_WITH_A_STATUS, RESULT_FILES, may_be_a_result


@contextlib.contextmanager
def drafts_of(
    paths: list[Path], folder: Path, inputs: list[Path], force: bool
) -> Iterator[dict[Path, Path]]:
    """Gives each path a draft, and moves them all into place if nothing is raised."""
    _spare_other_files(paths, folder, inputs, force)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".covey-unfinished-", dir=folder, ignore_cleanup_errors=True
    ) as hidden:
        drafts = {path: Path(hidden, str(number)) for number, path in enumerate(paths)}
        try:
            yield drafts
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from None
        # Another run may have finished meanwhile.
        _spare_other_files(paths, folder, inputs, force)
        # The work is done, and an interrupt now would only mix new results with old.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        _move_all_or_none(drafts)


def _spare_other_files(paths: list[Path], folder: Path, inputs: list[Path], force: bool) -> None:
    def is_input(path: Path) -> bool:
        return path.exists() and any(given.exists() and path.samefile(given) for given in inputs)

    for path in paths:
        if is_input(path):
            raise ValueError(
                f"{path} is an input, and a result would replace it; choose another -o"
            )
        if path.is_dir():
            raise ValueError(f"{path} is a folder, and cannot be overwritten")
    # Nothing proves that such a file is a result and not the user's own, so none is deleted.
    if stale := [path for path in _left_by_another_run(paths, folder, force) if not is_input(path)]:
        raise ValueError(
            f"{', '.join(map(str, stale))} would not match the new results; "
            f"remove {'it' if len(stale) == 1 else 'them'}, or choose another -o"
        )
    for path in paths:
        if os.path.lexists(path) and not force:
            raise ValueError(f"{path} exists; give --force to overwrite it")


def _left_by_another_run(paths: list[Path], folder: Path, force: bool) -> list[Path]:
    """Files with a result's name that `paths` would not replace, in a folder that is run over."""
    targets = dict.fromkeys(path.parent for path in paths)
    if force:
        targets |= dict.fromkeys([folder, *sorted(folder.glob("*/"))])
    overwritten = {path.parent for path in paths if path.exists()}
    used = [
        target
        for target in targets
        if target in overwritten
        or any(may_be_a_result(target / name) for name in FILES_WITH_A_STATUS)
    ]
    named = [target / name for target in used for name in RESULT_FILES]
    replaced = set(paths)
    return [path for path in named if path not in replaced and may_be_a_result(path)]


def _move_all_or_none(drafts: dict[Path, Path]) -> None:
    with contextlib.ExitStack() as undo:
        for path, draft in drafts.items():
            if not path.parent.is_dir():
                path.parent.mkdir()
                undo.callback(path.parent.rmdir)
            if os.path.lexists(path):
                earlier = path.replace(draft.with_suffix(".earlier"))
                undo.callback(earlier.replace, path)
            draft.replace(path)
            undo.callback(path.unlink)
        undo.pop_all()
