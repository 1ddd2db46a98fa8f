"""The header that starts a .mat file of any version from 5 on.

It holds text, an unused offset, the version's code, and "MI" in the writer's byte order.
"""

import struct
from pathlib import Path

BYTES = 128
_SIGNATURE = b"written by covey"


def read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(BYTES)


def of_results(version: str, code: int) -> bytes:
    end = struct.pack("=QHH", 0, code, 0x4D49)
    text = f"MATLAB {version} MAT-file, ".encode() + _SIGNATURE
    return text.ljust(BYTES - len(end)) + end


def is_of_results(header: bytes) -> bool:
    return _SIGNATURE in header


def is_v73(header: bytes) -> bool:
    return header[BYTES - 4 :] in (b"\0\2IM", b"\2\0MI")
