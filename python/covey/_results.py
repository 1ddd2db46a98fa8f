"""What the named results share."""

import functools
import sys
from typing import Any, Self

from covey._arguments import Array, Arrays


class HasStatus:
    """A result whose `status` does not unpack."""

    _batch: tuple[int, ...]

    @functools.cached_property
    def status(self: Any) -> Array:
        """Making a tensor is a sixth of a small call, so one of zeros waits until it is read."""
        return self[0].new_zeros(self._batch, dtype=sys.modules["torch"].int32)

    def _with_status(self, outputs: Arrays) -> Self:
        status = outputs["status"]
        if isinstance(status, tuple):
            self._batch = status
        else:
            self.status = status
        return self
