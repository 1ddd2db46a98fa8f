"""Times the Python package beside NumPy's, PyTorch's, CuPy's and JAX's linalg, in one run.

Prints three Markdown tables: speed-ups on batches, the time of one small call, and speed-ups of a
forward and backward pass. Libraries and GPUs that the machine lacks are left out. Everything runs
on one processor. Run it as `./dev python bench/python.py`.
"""

import importlib.util
import os
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import covey
import numpy as np

ORDERS = (4, 16, 64)
OF_BATCHES = ("qr", "eigh", "eigvalsh")
OF_SMALL_CALLS = ("eigh", "eigvalsh", "svd", "qr", "solve", "inv", "cholesky", "det")
OF_GRADIENTS = ("eigh", "svd", "solve")

type Function = Callable[..., Any]


@dataclass
class Peer:
    name: str
    linalg: Any
    put: Function
    get: Function = np.asarray
    wait: Function = lambda result: None
    on_gpu: bool = False
    gradient_of: Callable[[Function], Function] | None = None
    """Takes a function that returns results and their cotangents."""
    eigh_of_any_batch: Function | None = None

    def seconds(self, call: Function, times: int = 1) -> float:
        """The best of as many runs as fit in 0.3 s, as the host sees it."""

        def run() -> None:
            for _ in range(times):
                result = call()
            self.wait(result)

        once = timeit.timeit(run, number=1)
        return min([once, *timeit.repeat(run, number=1, repeat=min(int(0.3 / once), 50))]) / times

    def matrices(self, n: int, count_on_gpu: int) -> Any:
        """On the CPU they take 2 MiB."""
        return self.put(covariances(count_on_gpu if self.on_gpu else (1 << 18) // n**2, n))


def torch_peers() -> list[Peer]:
    import torch

    def gradient_of(function: Function) -> Function:
        def gradient(a: Any) -> Any:
            a = a.detach().requires_grad_()
            results, cotangents = function(a)
            return torch.autograd.grad(results, a, [x.detach() for x in cotangents])[0]

        return gradient

    def eigh(a: Any) -> Any:
        """On a GPU, PyTorch's own fails for a batch of 65,536."""
        if len(a) <= 1 << 15:
            return torch.linalg.eigh(a)
        return map(torch.cat, zip(*map(torch.linalg.eigh, a.split(1 << 15)), strict=True))

    torch.set_num_threads(1)
    peer = partial(Peer, linalg=torch.linalg, get=lambda a: a.numpy(force=True))
    found = [peer("`torch.linalg`, CPU", put=torch.tensor, gradient_of=gradient_of)]
    if torch.cuda.is_available():
        put, wait = partial(torch.tensor, device="cuda"), lambda _: torch.cuda.synchronize()
        name = "`torch.linalg`, GPU"
        found.append(
            peer(
                name,
                put=put,
                wait=wait,
                on_gpu=True,
                gradient_of=gradient_of,
                eigh_of_any_batch=eigh,
            )
        )
    return found


def jax_peers() -> list[Peer]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    def gradient_of(function: Function) -> Any:
        def gradient(a: Any) -> Any:
            _, pull_back, cotangents = jax.vjp(function, a, has_aux=True)
            return pull_back([x.conj() for x in cotangents])[0]

        return jax.jit(gradient)

    # covey's derivatives keep all their digits, so JAX's own must too.
    jax.config.update("jax_default_matmul_precision", "highest")
    return [
        Peer(
            f"`jax.numpy.linalg`, {platform.upper()}",
            jax.numpy.linalg,
            partial(jax.device_put, device=jax.devices(platform)[0]),
            wait=jax.block_until_ready,
            on_gpu=platform == "gpu",
            gradient_of=gradient_of,
        )
        for platform in sorted({"cpu", jax.default_backend()})
    ]


def cupy_peers() -> list[Peer]:
    import cupy

    def wait(_: object) -> None:
        cupy.cuda.runtime.deviceSynchronize()

    return [Peer("`cupy.linalg`", cupy.linalg, cupy.asarray, cupy.asnumpy, wait, on_gpu=True)]


def if_installed(module: str, peers: Callable[[], list[Peer]]) -> list[Peer]:
    return peers() if importlib.util.find_spec(module) else []


@cache
def covariances(count: int, n: int) -> Any:
    """Their eigenvalues are 1 to n, so that single precision finds their vectors' derivatives."""
    real, imaginary = np.random.default_rng(1).standard_normal((2, count, n, n), np.float32)
    q = covey.qr(real + 1j * imaginary).Q
    return q * np.arange(1, n + 1, dtype=np.float32) @ q.conj().mT


def ratio(peer: Peer, what: str, ours: Function, theirs: Function, part: Function) -> float:
    """`part` takes a result to what does not depend on the library."""
    found, expected = part(ours()), part(theirs())
    if not np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected):
        raise SystemExit(f"{what} disagrees with {peer.name}")
    return peer.seconds(theirs) / peer.seconds(ours)


def of_batch(peer: Peer, operation: str, n: int) -> float:
    a = peer.matrices(n, 4096)

    def part(result: Any) -> Any:
        return abs(peer.get(result if operation == "eigvalsh" else result[operation == "qr"]))

    ours, theirs = (partial(getattr(one, operation), a) for one in (covey, peer.linalg))
    return ratio(peer, f"{operation} at n = {n}", ours, theirs, part)


def of_small_call(peer: Peer, operation: str) -> str:
    a = peer.put(covariances(1, 4)[0])
    arguments = (a, a[0]) if operation == "solve" else (a,)
    calls = [partial(getattr(one, operation), *arguments) for one in (covey, peer.linalg)]
    return " / ".join(rounded(1e6 * peer.seconds(call, 200)) for call in calls)


def of_gradient(peer: Peer, operation: str, n: int) -> float:
    """The loss is a weighted sum of the results' squared magnitudes, and so is free of phase."""
    assert peer.gradient_of is not None
    a = peer.matrices(n, (1 << 24) // n**2)
    weights = peer.put(np.random.default_rng(2).random((n, n), np.float32))

    def with_cotangents(linalg: Any, a: Any) -> tuple[list[Any], list[Any]]:
        if operation == "solve":
            x = linalg.solve(a, b)
            return [x], [x]
        in_pieces = operation == "eigh" and linalg is not covey and peer.eigh_of_any_batch
        results = list((in_pieces or getattr(linalg, operation))(a))
        return results, [x * weights if x.ndim == 3 else x for x in results]

    b = peer.put(peer.get(a)[..., ::-1, :1].copy())
    ours, theirs = (peer.gradient_of(partial(with_cotangents, x)) for x in (covey, peer.linalg))
    what = f"the gradient of {operation} at n = {n}"
    return ratio(peer, what, partial(ours, a), partial(theirs, a), peer.get)


def rounded(x: float) -> str:
    return f"{float(f'{x:.2g}'):,.0f}" if x >= 10 else f"{x:.1f}"


def by_order(measure: Callable[[Peer, str, int], float]) -> Callable[[Peer, str], str]:
    return lambda peer, name: " / ".join(rounded(measure(peer, name, n)) for n in ORDERS)


def print_table(
    corner: str, peers: list[Peer], operations: tuple[str, ...], cell: Callable[[Peer, str], str]
) -> None:
    def print_row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    print_row(corner, *(f"`{name}`" for name in operations))
    print_row(*["---"] * (len(operations) + 1))
    for peer in peers:
        print_row(peer.name, *(cell(peer, name) for name in operations))
    print()


def main() -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    torch, jax = if_installed("torch", torch_peers), if_installed("jax", jax_peers)
    eager = [
        Peer("`numpy.linalg`", np.linalg, np.asarray),
        *torch,
        *if_installed("cupy", cupy_peers),
    ]
    print_table("Speed-up over", eager, OF_BATCHES, by_order(of_batch))
    print_table("µs, covey / own", eager, OF_SMALL_CALLS, of_small_call)
    print_table("Forward and backward, over", torch + jax, OF_GRADIENTS, by_order(of_gradient))


if __name__ == "__main__":
    main()
