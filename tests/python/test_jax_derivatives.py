import covey
import numpy as np
import pytest
from smooth import every_case, hermitian, loss_of, projector, real_and_complex, sample

jax = pytest.importorskip("jax")
check_grads = pytest.importorskip("jax.test_util").check_grads


@pytest.fixture(autouse=True)
def _double_precision():
    with jax.enable_x64():
        yield


@every_case
@real_and_complex
def test_derivatives_agree_with_finite_differences(jax_device, noise, case, double):
    function, arrays = sample(case, noise, double)
    check_grads(jax.jit(function), arrays, order=1, eps=1e-6)


@pytest.mark.parametrize("case", ["solve-loaded", "lstsq-ridge", "eigh-b", "svd", "qr"])
def test_second_derivatives_agree_too(jax_device, noise, case):
    function, arrays = sample(case, noise, np.complex128)
    check_grads(jax.jit(jax.grad(loss_of(function))), arrays, order=1, eps=1e-6)


@pytest.mark.parametrize("case", ["solve-loaded", "apply_q", "qr_update", "power_iteration-start"])
def test_mapped_gradients_are_those_of_each_item(jax_device, noise, case):
    function, (*rest, last) = sample(case, noise, np.complex128)
    gradient = jax.jit(jax.grad(lambda x: loss_of(function)(*rest, x)))
    found = jax.vmap(gradient, -1)(np.stack([last, 1.5 * last], -1))
    np.testing.assert_allclose(found, [gradient(last), gradient(1.5 * last)], atol=1e-10)


def test_a_matrix_that_is_read_as_hermitian_gets_jaxs_gradient(jax_device, noise):
    a = projector(noise((2, 3, 4), np.complex128))
    for function in (
        lambda linalg: lambda a: (linalg.cholesky(a),),
        lambda linalg: lambda a: (abs(linalg.eigh(a, "U")[1]),),
    ):
        found, expected = (jax.grad(loss_of(function(x)))(a) for x in (covey, jax.numpy.linalg))
        np.testing.assert_allclose(found, expected, atol=1e-10)


def test_a_noise_floor_has_a_derivative_in_both_modes(jax_device, noise):
    a = projector(noise((5, 2), np.complex128)) + np.eye(5)
    function = jax.jit(lambda a: projector(covey.eigh(hermitian(a)).eigenvectors[:, :3]))
    check_grads(function, [a], order=1, eps=1e-6)


def test_single_precision_keeps_its_digits(jax_device, noise):
    a = noise((50, 32, 32), np.complex64) + 12 * np.eye(32, dtype=np.float32)
    gradient = jax.grad(loss_of(lambda a: (covey.inv(a),)))
    expected = gradient(a.astype(complex))
    assert np.linalg.norm(gradient(a) - expected) < 1e-5 * np.linalg.norm(expected)


def test_what_has_no_derivative_raises():
    with pytest.raises(NotImplementedError, match="with tol=0"):
        jax.grad(lambda a: covey.power_iteration(a, tol=0).eigenvalue)(np.ones((2, 2)))


@every_case
def test_strict_promotion_is_no_obstacle(noise, case):
    function, arrays = sample(case, noise, np.complex128)
    # Only the call is differentiated, since a case's own arithmetic may promote.
    jaxpr = jax.make_jaxpr(function)(*arrays).jaxpr
    (call,) = (one for one in jaxpr.eqns if one.primitive.name == "covey")

    def jvp(*inputs):
        return jax.jvp(lambda *x: call.primitive.bind(*x, **call.params), inputs, inputs)

    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        outputs, tangents = jax.eval_shape(jvp, *(one.aval for one in call.invars))
    assert [x.shape for x in tangents] == [x.shape for x in outputs]


def test_a_gradient_needs_no_jit():
    with jax.disable_jit():
        assert jax.grad(covey.det)(2 * np.eye(2)).tolist() == [[2, 0], [0, 2]]
