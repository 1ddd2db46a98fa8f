"""Where a call runs, and how one library's arrays become fit for the extension."""

import abc
import contextlib
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal

import numpy as np

from covey import _core
from covey._arguments import Array, Arrays, integer, is_instance, require_choice
from covey._capture import allocations_kept_for_graph, is_capturing
from covey._screening import on_host, unmasked
from covey._tensors import is_tensor, plain_tensor, readable_tensor, torch_dtype

type Backend = Literal["cuda", "cpu", "eigen"] | None
type Kernel = Literal["auto", "block"]
type Attempt = Callable[[_core.Function, dict[str, Any], dict[str, Any], bool, bool], Arrays | None]

_DTYPES = tuple(
    map(np.dtype, ("float32", "float64", "complex64", "complex128", "int32", "uint8"))
)  # In the extension's order.

SITES: dict[Hashable, "Site"] = {}
"""Those that have been used, by array type, `is_cpu`, backend, kernel and threads."""


class RaisedFlag(Exception):
    """The extension has found a flagged matrix. The argument is the statuses."""


class Site(abc.ABC):
    """Below, `like` is the call's first array."""

    xp: Any

    call: Attempt
    """Solves inside `scope`. Returns None, having done nothing, unless every argument is fit."""

    try_call: Attempt
    """The same outside `scope`, and for arguments that have not been screened.

    With `check`, it may return the batch's shape in place of statuses that are all 0.
    """

    def scope(self, like: Array) -> AbstractContextManager[object]:
        return contextlib.nullcontext()

    def is_capturing(self) -> bool:
        return False

    @abc.abstractmethod
    def asarray(self, name: str, value: object, like: Array) -> Array: ...

    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array:
        return array.astype(dtype, copy=False)

    def dense_copy(self, array: Array, shape: tuple[int, ...]) -> Array:
        return self.xp.broadcast_to(array, shape).copy()


class NumpySite(Site):
    def __init__(self, executor: _core.Executor) -> None:
        self.xp = np
        library = _core.Library(_core.Kind.numpy, (np.ndarray,), _DTYPES, np.empty)
        self.call = self.try_call = _core.Site(library, executor, None, RaisedFlag).call

    def asarray(self, name: str, value: object, like: Array) -> Array:
        return on_host(name, value)

    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array:
        # The view drops a mark of byte order that only repeats the machine's own.
        return array.astype(dtype, copy=False).view(dtype)


class CupySite(Site):
    def __init__(self, executor: _core.Executor) -> None:
        self.xp = cupy = sys.modules["cupy"]
        library = _core.Library(_core.Kind.cupy, (cupy.ndarray,), _DTYPES, cupy.empty)
        compiled = _core.Site(library, executor, None, RaisedFlag)

        def call(*arguments: Any) -> Arrays | None:
            return compiled.call_on_stream(*arguments, cupy.cuda.get_current_stream().ptr)

        def try_call(function: _core.Function, inputs: Arrays, *rest: Any) -> Arrays | None:
            is_current = next(iter(inputs.values())).data.device_id == cupy.cuda.runtime.getDevice()
            return call(function, inputs, *rest) if is_current and not is_capturing() else None

        self.call, self.try_call = call, try_call

    @contextlib.contextmanager
    def scope(self, like: Array) -> Iterator[None]:
        with like.device, allocations_kept_for_graph():
            yield

    def is_capturing(self) -> bool:
        return is_capturing()

    def asarray(self, name: str, value: Any, like: Array) -> Array:
        if isinstance(value, self.xp.ndarray):
            if value.device != like.device:
                raise ValueError(f"{name} is on {value.device}, but a is on {like.device}")
            value = value.view(type=self.xp.ndarray)
        elif is_tensor(value):
            value = plain_tensor(name, value)
        elif hasattr(value, "__array__") and not hasattr(value, "__cuda_array_interface__"):
            value = unmasked(name, value)
        array = self.xp.asarray(value)
        is_aligned = all(bytes % array.itemsize == 0 for bytes in (array.data.ptr, *array.strides))
        return array if is_aligned or array.size == 0 else self._aligned_copy(array)

    def _aligned_copy(self, array: Array) -> Array:
        """Copies bytes, because a GPU faults when it loads an unaligned number."""
        as_bytes = self.xp.ndarray(
            (*array.shape, array.itemsize), np.uint8, array.data, strides=(*array.strides, 1)
        )
        return as_bytes.copy().view(array.dtype).reshape(array.shape)


class TorchSite(Site):
    """For tensors on the CPU or a GPU."""

    def __init__(self, executor: _core.Executor, is_on_gpu: bool) -> None:
        from covey.torch import is_watched

        self.xp = torch = sys.modules["torch"]
        self._is_on_gpu = is_on_gpu
        library = _core.Library(
            _core.Kind.torch,
            (torch.Tensor, torch.nn.Parameter),
            tuple(map(torch_dtype, _DTYPES)),
            torch.empty_strided,
        )
        compiled = _core.Site(library, executor, torch.get_num_threads, RaisedFlag)
        solve = compiled.call_sparing_status

        def call_on_gpu(*arguments: Any) -> Arrays | None:
            # The public `current_stream()` would take as long as the launch.
            stream = torch._C._cuda_getCurrentRawStream(torch.cuda.current_device())
            return compiled.call_on_stream(*arguments, stream)

        def try_on_cpu(
            function: _core.Function, inputs: Arrays, options: Any, with_optional: bool, check: bool
        ) -> Arrays | None:
            if is_watched(inputs.values()):
                return None
            return solve(function, inputs, options, with_optional, check)

        def try_on_gpu(function: _core.Function, inputs: Arrays, *rest: Any) -> Arrays | None:
            first = next(iter(inputs.values()))
            if (
                is_watched(inputs.values())
                or not first.is_cuda
                or first.get_device() != torch.cuda.current_device()
                or self.is_capturing()
            ):
                return None
            return call_on_gpu(function, inputs, *rest)

        self.call, self.try_call = (
            (call_on_gpu, try_on_gpu) if is_on_gpu else (compiled.call, try_on_cpu)
        )

    def scope(self, like: Array) -> AbstractContextManager[object]:
        is_elsewhere = self._is_on_gpu and like.get_device() != self.xp.cuda.current_device()
        return self.xp.cuda.device(like.device) if is_elsewhere else contextlib.nullcontext()

    def is_capturing(self) -> bool:
        return self._is_on_gpu and self.xp.cuda.is_current_stream_capturing()

    def asarray(self, name: str, value: Any, like: Array) -> Array:
        if value.device != like.device:
            raise ValueError(f"{name} is on {value.device}, but a is on {like.device}")
        return readable_tensor(value)

    def cast(self, array: Array, dtype: np.dtype[Any]) -> Array:
        return array.to(torch_dtype(dtype))

    def dense_copy(self, array: Array, shape: tuple[int, ...]) -> Array:
        return array.expand(shape).contiguous()


def check_site_options(backend: Backend, kernel: Kernel, threads: int | None) -> int | None:
    """Returns `threads`."""
    require_choice("backend", backend, (None, "cuda", "cpu", "eigen"))
    require_choice("kernel", kernel, ("auto", "block"))
    return None if threads is None else integer("threads", threads, 1)


def route_for(is_on_gpu: bool, backend: Backend, kernel: Kernel) -> _core.Route:
    if is_on_gpu:
        if backend not in (None, "cuda"):
            raise ValueError(f"backend is {backend!r}, but a is on the GPU; move it to the host")
        return _core.Route.cuda
    if backend == "cuda":
        return _core.Route.cuda_staged
    if kernel != "auto":
        raise ValueError(f"kernel is {kernel!r}, which needs an array on a GPU or backend='cuda'")
    return _core.Route[backend or "cpu"]


def executor_for(
    is_on_gpu: bool, backend: Backend, kernel: Kernel, threads: int | None
) -> _core.Executor:
    return _core.Executor(route_for(is_on_gpu, backend, kernel), _core.Kernel[kernel], threads or 0)


def site_for(a: Any, backend: Backend, kernel: Kernel, threads: int | None) -> Site:
    is_cupy, is_cuda = is_instance(a, "cupy", "ndarray"), is_tensor(a) and a.is_cuda
    key = (type(a), getattr(a, "is_cpu", None), backend, kernel, threads)
    if key not in SITES:
        executor = executor_for(is_cupy or is_cuda, backend, kernel, threads)
        if is_cupy:
            SITES[key] = CupySite(executor)
        else:
            SITES[key] = TorchSite(executor, is_cuda) if is_tensor(a) else NumpySite(executor)
    return SITES[key]
