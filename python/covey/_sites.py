"""Where a call runs, and how one library's arrays reach the compiled core."""

import abc
import contextlib
import functools
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from covey import _core
from covey._arguments import Array, integer, is_instance, require_choice, working_dtype
from covey._capture import allocations_kept_for_graph
from covey._screening import unmasked
from covey._tensors import is_tensor

type Backend = Literal["cuda", "cpu", "eigen"] | None
type Kernel = Literal["auto", "block"]


class Site(abc.ABC):
    """Arrays are made and used inside `with site.scope()`. Arguments have been screened."""

    xp: Any

    def scope(self) -> AbstractContextManager[object]:
        return contextlib.nullcontext()

    @abc.abstractmethod
    def asarray(self, name: str, value: object) -> Array: ...

    @abc.abstractmethod
    def executor(self) -> _core.Executor: ...

    @abc.abstractmethod
    def export(self, array: Array) -> object: ...

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype)

    def _cast(self, array: Array, dtype: DTypeLike) -> Array:
        return array.astype(dtype, copy=False)

    def spread(self, array: Array, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        """Casts an input and broadcasts its batch axes."""
        array = self._cast(array, dtype)
        return array if array.shape == shape else self.xp.broadcast_to(array, shape)

    def _allocate(self, size: int) -> object:
        return self.export(self.empty((size,), np.uint8))


class NumpySite(Site):
    def __init__(self, route: _core.Route, kernel: _core.Kernel, threads: int) -> None:
        self.xp = np
        self._route = route
        self._threads = threads
        self._kernel = kernel

    def asarray(self, name: str, value: object) -> Array:
        return _on_host(name, value)

    def executor(self) -> _core.Executor:
        return _core.Executor(self._route, self._kernel, self._threads)

    def export(self, array: Array) -> object:
        flags = array.flags
        if self._route is _core.Route.cuda_staged:
            usable = flags.forc or array.swapaxes(1, 2).flags.c_contiguous
        else:
            usable = flags.forc or _has_whole_strides(array)
        return array if usable and flags.aligned else array.copy()


class CupySite(Site):
    def __init__(self, a: Array, kernel: _core.Kernel) -> None:
        self.xp = sys.modules["cupy"]
        self._place = a.device
        self._kernel = kernel

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        with self._place, allocations_kept_for_graph():
            yield

    def asarray(self, name: str, value: Any) -> Array:
        if isinstance(value, self.xp.ndarray):
            if value.device != self._place:
                raise ValueError(f"{name} is on {value.device}, but a is on {self._place}")
        elif is_tensor(value):
            working_dtype(name, value.dtype)
        elif hasattr(value, "__array__") and not hasattr(value, "__cuda_array_interface__"):
            value = unmasked(name, value)
        array = self.xp.asarray(value)
        is_aligned = array.data.ptr % array.itemsize == 0 and _has_whole_strides(array)
        return array if is_aligned or array.size == 0 else self._aligned_copy(array)

    def _aligned_copy(self, array: Array) -> Array:
        """Copies bytes, because a GPU faults when it loads an unaligned number."""
        as_bytes = self.xp.ndarray(
            (*array.shape, array.itemsize), np.uint8, array.data, strides=(*array.strides, 1)
        )
        return as_bytes.copy().view(array.dtype).reshape(array.shape)

    def executor(self) -> _core.Executor:
        stream = self.xp.cuda.get_current_stream().ptr
        return _core.Executor(
            _core.Route.cuda, self._kernel, stream=stream, allocate=self._allocate
        )

    def export(self, array: Array) -> object:
        # -1 asks for no synchronisation: the work goes on the stream that CuPy itself is using.
        return array.__dlpack__(stream=-1)


class TorchSite(Site):
    """For tensors on the CPU or a GPU."""

    def __init__(self, a: Array, route: _core.Route, kernel: _core.Kernel, threads: int) -> None:
        self.xp = sys.modules["torch"]
        self._place = a.device
        self._route = route
        self._kernel = kernel
        self._threads = threads

    def scope(self) -> AbstractContextManager[object]:
        is_on_gpu = self._route is _core.Route.cuda
        return self.xp.cuda.device(self._place) if is_on_gpu else contextlib.nullcontext()

    def asarray(self, name: str, value: Any) -> Array:
        if not is_tensor(value):
            array = _on_host(name, value)
            copy = array.astype(working_dtype(name, array.dtype), order="C")
            return self.xp.from_numpy(copy).to(self._place)
        if value.device != self._place:
            raise ValueError(f"{name} is on {value.device}, but a is on {self._place}")
        working_dtype(name, value.dtype)
        return value

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self.xp.empty(shape, dtype=_torch_dtype(np.dtype(dtype)), device=self._place)

    def _cast(self, array: Array, dtype: DTypeLike) -> Array:
        return array.to(_torch_dtype(np.dtype(dtype)))

    def executor(self) -> _core.Executor:
        if self._route is not _core.Route.cuda:
            return _core.Executor(self._route, self._kernel, self._threads)
        stream = self.xp.cuda.current_stream(self._place).cuda_stream
        return _core.Executor(self._route, self._kernel, stream=stream, allocate=self._allocate)

    def export(self, array: Array) -> object:
        if self._route is _core.Route.cuda_staged and not array.mT.is_contiguous():
            array = array.contiguous()
        # Unlike __dlpack__, this never synchronises.
        return self.xp.to_dlpack(array)


@functools.cache
def _torch_dtype(dtype: np.dtype[Any]) -> Any:
    return getattr(sys.modules["torch"], dtype.name)


def _on_host(name: str, value: Any) -> Array:
    if type(value) is np.ndarray:
        return value
    if _is_cupy(value):
        raise TypeError(f"{name} is a CuPy array, but the first argument is not")
    if is_tensor(value):
        if value.is_cuda:
            raise TypeError(f"{name} is a tensor on a GPU, but the first argument is not")
        working_dtype(name, value.dtype)
    return unmasked(name, value)


def _has_whole_strides(array: Array) -> bool:
    return all(stride % array.itemsize == 0 for stride in array.strides)


def _is_cupy(value: object) -> bool:
    return is_instance(value, "cupy", "ndarray")


def check_site_options(
    backend: Backend = None, kernel: Kernel = "auto", threads: int | None = None
) -> int:
    """Returns the number of threads."""
    require_choice("backend", backend, (None, "cuda", "cpu", "eigen"))
    require_choice("kernel", kernel, ("auto", "block"))
    return 1 if threads is None else integer("threads", threads, 1)


def site_for(a: Any, backend: Backend, kernel: Kernel, threads: int | None) -> Site:
    threads = check_site_options(backend, kernel, threads)
    is_cupy, is_torch = _is_cupy(a), is_tensor(a)
    if is_cupy or (is_torch and a.is_cuda):
        if backend not in (None, "cuda"):
            raise ValueError(f"backend is {backend!r}, but a is on the GPU; move it to the host")
        route = _core.Route.cuda
    elif backend == "cuda":
        route = _core.Route.cuda_staged
    elif kernel == "auto":
        route = _core.Route[backend or "cpu"]
    else:
        raise ValueError(f"kernel is {kernel!r}, which needs an array on a GPU or backend='cuda'")
    if is_cupy:
        return CupySite(a, _core.Kernel[kernel])
    if is_torch:
        return TorchSite(a, route, _core.Kernel[kernel], threads)
    return NumpySite(route, _core.Kernel[kernel], threads)
