"""Memory for a call that CuPy captures in a graph.

CuPy's pool knows nothing of graphs. It would hand a dropped workspace, copy or result to a later
array, which each launch of the graph would then overwrite.
"""

import contextlib
import sys
from contextlib import AbstractContextManager
from typing import Any

from covey import _core

# These cannot be captured, and asking them raises an error while another stream is.
_LEGACY_STREAMS = (0, 1)


def is_capturing() -> bool:
    stream = sys.modules["cupy"].cuda.get_current_stream()
    return stream.ptr not in _LEGACY_STREAMS and stream.is_capturing()


def allocations_kept_for_graph() -> AbstractContextManager[object]:
    """If the current stream is capturing, its graph keeps what is allocated in this context."""
    if not is_capturing():
        return contextlib.nullcontext()

    cuda = sys.modules["cupy"].cuda
    # The graph takes the list while it is empty, so it also keeps the memory of a call that raises.
    kept: list[object] = []
    _core.keep_for_graph(cuda.get_current_stream().ptr, kept)
    allocate = cuda.get_allocator()

    def allocate_and_keep(size: int) -> Any:
        pointer = allocate(size)
        # Stream-ordered memory is the graph's own. Unless it is freed during the capture, the
        # graph cannot be launched twice.
        if not isinstance(pointer.mem, cuda.MemoryAsync):
            kept.append(pointer)
        return pointer

    recording: AbstractContextManager[object] = cuda.using_allocator(allocate_and_keep)
    return recording
