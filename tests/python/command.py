"""Runs the command as a user would, and makes the files that it reads."""

import io
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

COMMAND = [sys.executable, "-m", "covey"]


def run(line, *more, status=0, command=COMMAND, **options):
    done = subprocess.run(
        [*command, *line.split(), *more], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status == 2 else done.stdout + done.stderr


def run_after(setup, line, **options):
    """Runs Python's statements `setup` first, in the command's own process."""
    program = f"import sys, covey._cli; {setup}; sys.exit(covey._cli.main())"
    return run(line, command=[sys.executable, "-c", program], **options)


def refusal(line, *more, **options):
    message = run(line, *more, status=2, **options)
    assert message.count("\n") == 1, message
    return message


def written(folder="out"):
    return {path.stem: np.load(path) for path in Path(folder).glob("*")}


def assert_written(folder="out", **expected):
    found = written(folder)
    assert not found.pop("status").any()
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert (found[name].shape, found[name].dtype) == (array.shape, array.dtype)
        assert np.allclose(found[name], array, atol=1e-5)


def element(kind, data, order="<"):
    if 0 < len(data) <= 4:
        return struct.pack(f"{order}I", len(data) << 16 | kind) + data.ljust(4, b"\0")
    return struct.pack(f"{order}II", kind, len(data)) + data + bytes(-len(data) % 8)


def of_class(number, *parts, order="<"):
    flags = element(6, struct.pack(f"{order}II", number, 0), order)
    return element(14, flags + b"".join(parts), order)


def matlab_string():
    shape = element(5, struct.pack("<ii", 6, 1))
    reference = of_class(13, shape, element(1, b""), element(6, bytes(24)))
    return of_class(17, *(element(1, text) for text in (b"label", b"MCOS", b"string")), reference)


def saved(save, *arguments, **named):
    file = io.BytesIO()
    save(file, *arguments, **named)
    return file.getvalue()
