import enum
from collections.abc import Callable, Mapping
from typing import Any

functions: dict[str, Function]
version: str
xla_on_gpu: object
xla_on_host: object

class Route(enum.Enum):
    eigen = 0
    cpu = 1
    cuda = 2
    cuda_staged = 3

class Kernel(enum.Enum):
    auto = 0
    block = 1

class ScalarType(enum.Enum):
    float32 = 0
    float64 = 1
    complex64 = 2
    complex128 = 3

class Type(enum.Enum):
    scalar = 0
    real = 1
    complex = 2
    integer = 3
    flag = 4

class Function:
    operands: list[tuple[str, str, Type, bool, bool, bool]]
    options: dict[str, Type]
    limits: tuple[int, int]
    optional_axis: str
    def lengths(
        self,
        scalar: ScalarType,
        inputs: Mapping[str, tuple[int, ...]],
        options: Mapping[str, object],
    ) -> dict[str, int]: ...

class Executor:
    def __init__(self, route: Route, kernel: Kernel, threads: int, /) -> None: ...

class Kind(enum.Enum):
    numpy = 0
    cupy = 1
    torch = 2

class Library:
    def __init__(
        self, kind: Kind, types: tuple[type, ...], dtypes: tuple[Any, ...], empty: object, /
    ) -> None: ...

class Site:
    def __init__(
        self,
        library: Library,
        executor: Executor,
        thread_limit: Callable[[], int] | None,
        flagged: type[Exception],
        /,
    ) -> None: ...
    def call(
        self,
        function: Function,
        inputs: dict[str, Any],
        options: dict[str, Any],
        with_optional: bool,
        check: bool,
        /,
    ) -> dict[str, Any] | None: ...
    call_sparing_status = call
    def call_on_stream(self, *as_for_call_and_then_stream: Any) -> dict[str, Any] | None: ...

def gpu_name() -> str | None: ...
def simd_name() -> str: ...
def keep_for_graph(stream: int, kept: object) -> None: ...
def compare(
    executor: Executor, arrays: list[object], operation: str, upper: bool, is_definite: bool
) -> tuple[tuple[float, int], tuple[float, int]]: ...
