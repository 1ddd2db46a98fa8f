"""A batch that is spread over four CPU devices."""

import re

import covey
import numpy as np
import pytest

jax = pytest.importorskip("jax")
P, AxisType = jax.P, jax.sharding.AxisType


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"])
def mesh(request):
    mesh = jax.make_mesh((2, 2), ("x", "y"), (request.param,) * 2, devices=jax.devices("cpu"))
    with jax.set_mesh(mesh):
        yield mesh


@pytest.fixture
def problem(noise):
    return noise((4, 6, 5, 3), np.complex64), noise((4, 6, 5, 2), np.complex64)


def collectives(function, *arrays):
    program = function.lower(*arrays).compile().as_text()
    return set(re.findall(r"all-gather|all-reduce|all-to-all|collective-permute", program))


def results(a, b):
    return *covey.lstsq(a, b, ridge=0.1), *covey.qr(a, pivoting=True), covey.svdvals(a)


def loss(a, b):
    return abs(covey.lstsq(a, b).x).sum() + abs(covey.eigh(a.mT.conj() @ a)[1] + 1).sum()


def test_every_device_solves_its_own_matrices(mesh, problem):
    a, b = jax.device_put(problem, P("x", "y"))
    for function in results, jax.jit(results), jax.jit(jax.vmap(results)):
        for found, expected in zip(function(a, b), results(*problem), strict=True):
            assert found.addressable_shards[0].data.shape[:2] == (2, 3)
            np.testing.assert_allclose(found, expected, atol=1e-5)
    assert collectives(jax.jit(results), a, b) == set()


def test_gradients_stay_on_their_devices(mesh, problem):
    a, b = jax.device_put(problem, P("x", "y"))
    gradient = jax.jit(jax.grad(loss))
    assert collectives(gradient, a, b) == set()
    np.testing.assert_allclose(gradient(a, b), gradient(*problem), atol=1e-3)


def test_a_shared_matrix_serves_every_device(mesh, problem):
    a, b = problem[0][0, 0], jax.device_put(problem[1], P("x", "y"))
    function = jax.jit(lambda a, b: covey.lstsq(a, b).x)
    assert collectives(function, a, b) == set()
    np.testing.assert_allclose(function(a, b), covey.lstsq(a, problem[1]).x, atol=1e-5)
    gradient = jax.jit(jax.grad(loss))
    np.testing.assert_allclose(gradient(a, b), gradient(a, problem[1]), atol=1e-3)


def test_shard_map_takes_shared_and_spread_arrays(mesh, problem):
    def fit(a, b):
        return covey.lstsq(a, b).x

    a, b = problem[0][0, 0], jax.device_put(problem[1], P("x", "y"))
    mapped = jax.shard_map(fit, in_specs=(P(), P("x", "y")), out_specs=P("x", "y"))
    found, expected = (
        jax.jit(jax.grad(lambda a, b, f=f: abs(f(a, b)).sum()))(a, b) for f in (mapped, fit)
    )
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("spec", [P(None, "x"), P("x", None, "y")])
def test_a_matrix_that_is_split_is_joined_or_refused(mesh, noise, spec):
    host = noise((2, 4, 4), np.float32)
    a = jax.device_put(host, spec)
    if mesh.are_all_axes_auto:
        np.testing.assert_allclose(jax.jit(covey.svdvals)(a), np.linalg.svdvals(host), atol=1e-5)
    else:
        with pytest.raises(ValueError, match="only its batch axes may be sharded"):
            covey.svdvals(a)
