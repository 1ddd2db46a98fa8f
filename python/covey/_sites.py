"""Where a call runs, and how one library's arrays reach the compiled core."""

import abc
import contextlib
import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from covey import _core
from covey._arguments import Array, integer, require_choice

type Backend = Literal["cuda", "cpu", "eigen"] | None
type Kernel = Literal["auto", "block"]


class Site(abc.ABC):
    """Arrays are made and used inside `with site.device`."""

    xp: Any
    device: AbstractContextManager[object]

    @abc.abstractmethod
    def asarray(self, name: str, value: object) -> Array: ...

    @abc.abstractmethod
    def _executor(self) -> _core.Executor: ...

    @abc.abstractmethod
    def _export(self, array: Array) -> object: ...

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype)

    def spread(self, matrices: Array, batch: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Casts matrices and broadcasts their batch axes."""
        return self.xp.broadcast_to(matrices.astype(dtype, copy=False), batch + matrices.shape[-2:])

    def run(
        self, function: Callable[..., None], batch_axes: int, *arrays: Array, **options: object
    ) -> None:
        """Each array has `batch_axes` axes, then a matrix, a vector or nothing more.

        Outputs come from `empty`, so that reshaping them cannot make a copy.
        """

        def three_axes(array: Array) -> Array:
            rows, columns = (*array.shape[batch_axes:], 1, 1)[:2]
            return array.reshape(math.prod(array.shape[:batch_axes]), rows, columns)

        function(self._executor(), *(self._export(three_axes(x)) for x in arrays), **options)


class NumpySite(Site):
    def __init__(self, route: _core.Route, kernel: _core.Kernel, threads: int = 1) -> None:
        self.xp = np
        self.device = contextlib.nullcontext()
        self._route = route
        self._threads = threads
        self._kernel = kernel

    def asarray(self, name: str, value: object) -> Array:
        if _is_cupy(value):
            raise TypeError(f"{name} is a CuPy array, but the first argument is not")
        return np.asarray(value)

    def _executor(self) -> _core.Executor:
        return _core.Executor(self._route, self._kernel, self._threads)

    def _export(self, array: Array) -> object:
        if self._route is _core.Route.cuda_staged:
            usable = array.flags.forc or array.swapaxes(1, 2).flags.c_contiguous
        else:
            usable = _has_whole_strides(array)
        return array if usable and array.flags.aligned else array.copy()


class CupySite(Site):
    def __init__(self, a: Array, kernel: _core.Kernel) -> None:
        self.xp = sys.modules["cupy"]
        self.device = a.device
        self._kernel = kernel

    def asarray(self, name: str, value: object) -> Array:
        if isinstance(value, self.xp.ndarray) and value.device != self.device:
            raise ValueError(f"{name} is on {value.device}, but a is on {self.device}")
        return self.xp.asarray(value)

    def _executor(self) -> _core.Executor:
        stream = self.xp.cuda.get_current_stream().ptr
        return _core.Executor(
            _core.Route.cuda, self._kernel, stream=stream, allocate=self._allocate
        )

    def _allocate(self, size: int) -> object:
        return self._export(self.empty((size,), np.uint8))

    def _export(self, array: Array) -> object:
        if not _has_whole_strides(array):
            array = array.copy()
        # -1 asks for no synchronisation: the work goes on the stream that CuPy itself is using.
        return array.__dlpack__(stream=-1)


def _has_whole_strides(array: Array) -> bool:
    return all(stride % array.itemsize == 0 for stride in array.strides)


def _is_cupy(value: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(value, cupy.ndarray)


def site_for(a: object, backend: Backend, kernel: Kernel, threads: int | None) -> Site:
    require_choice("backend", backend, (None, "cuda", "cpu", "eigen"))
    require_choice("kernel", kernel, ("auto", "block"))
    threads = 1 if threads is None else integer("threads", threads, 1)
    if _is_cupy(a):
        if backend not in (None, "cuda"):
            raise ValueError(f"backend is {backend!r}, but a is on the GPU; pass a.get()")
        return CupySite(a, _core.Kernel[kernel])
    if backend == "cuda":
        return NumpySite(_core.Route.cuda_staged, _core.Kernel[kernel])
    if kernel != "auto":
        raise ValueError(f"kernel is {kernel!r}, which needs a CuPy array or backend='cuda'")
    return NumpySite(_core.Route[backend or "cpu"], _core.Kernel.auto, threads)
