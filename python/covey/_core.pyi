# Every array has the axes (batch, rows, columns), and comes by DLPack.
import enum
from collections.abc import Callable, Mapping

functions: dict[str, Function]
version: str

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
    def run(
        self,
        executor: Executor,
        scalar: ScalarType,
        arrays: Mapping[str, object],
        options: Mapping[str, object],
    ) -> None: ...

class Executor:
    def __init__(
        self,
        route: Route,
        kernel: Kernel,
        threads: int = 1,
        stream: int = 0,
        allocate: Callable[[int], object] | None = None,
    ) -> None: ...

def gpu_name() -> str | None: ...
def simd_name() -> str: ...
def keep_for_graph(stream: int, kept: object) -> None: ...
def compare(
    executor: Executor, arrays: list[object], operation: str, upper: bool, is_definite: bool
) -> tuple[tuple[float, int], tuple[float, int]]: ...
