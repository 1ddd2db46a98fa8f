# Every array has the axes (batch, rows, columns), and comes by DLPack.
import enum
from collections.abc import Callable

max_rows: int
max_columns: int
version: str

class Route(enum.Enum):
    eigen = 0
    cpu = 1
    cuda = 2
    cuda_staged = 3

class Kernel(enum.Enum):
    auto = 0
    block = 1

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
    executor: Executor, a: object, operation: str, upper: bool
) -> tuple[tuple[float, int], tuple[float, int]]: ...
def qr(
    executor: Executor,
    a: object,
    q: object,
    r: object,
    pivots: object,
    status: object,
    positive_diagonal: bool,
) -> None: ...
def qr_in_place(
    executor: Executor, a: object, tau: object, pivots: object, status: object
) -> None: ...
def solve(
    executor: Executor,
    a: object,
    b: object,
    ridges: object,
    x: object,
    residual_norms: object,
    status: object,
    ridge: float,
    gram: bool,
) -> None: ...
def qr_update(
    executor: Executor, rows: object, r: object, status: object, forget: float
) -> None: ...
def power_iteration(
    executor: Executor,
    a: object,
    start: object,
    eigenvalues: object,
    eigenvectors: object,
    iterations: object,
    residual_norms: object,
    status: object,
    *,
    tolerance: float | None,
    max_iterations: int,
    shift: complex,
    phase_reference: int | None,
) -> None: ...
def eigh(
    executor: Executor,
    a: object,
    b: object,
    eigenvalues: object,
    eigenvectors: object,
    status: object,
    upper: bool,
    from_top: bool,
    loading: float,
    phase_reference: int | None,
) -> None: ...
