"""How things are named and told to the user."""

import contextlib
import os
import sys
from typing import TextIO


def say(*lines: str) -> None:
    """Raises OSError now, if the lines cannot be written."""
    _write(sys.stdout, lines)


def complain(message: str) -> None:
    """Raises nothing, so that the exit status tells the truth even if no message can."""
    with contextlib.suppress(OSError):
        _write(sys.stderr, (f"covey: {printable(message)}",))


def _write(stream: TextIO | None, lines: tuple[str, ...]) -> None:
    if stream is None:  # It was closed when Python started.
        return
    text = "\n".join(lines).encode(stream.encoding, "backslashreplace").decode(stream.encoding)
    try:
        print(text, file=stream, flush=True)
    except OSError:
        # Python would flush the stream again as it exits, fail, and change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def printable(text: str) -> str:
    """Keeps to one line, and sends the terminal no commands, whatever a file's name holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def index_text(index: tuple[int, ...]) -> str:
    """A matrix's place in its batch, from 0."""
    return str(list(index) if len(index) > 1 else (*index, 0)[0])
