import covey
import numpy as np
import pytest

jax = pytest.importorskip("jax")
jnp = jax.numpy


def backend_of(device):
    return "cpu" if device.platform == "cpu" else "cuda"


def test_every_call_returns_jax_arrays_with_numpys_numbers(jax_device, dtype, calls, same_results):
    def to_numpy(result):
        assert result.devices() == {jax_device}
        return np.asarray(result)

    with jax.enable_x64():
        for function, arguments, options in calls(dtype):
            found = function(*map(jnp.asarray, arguments), **options)
            dense = map(np.ascontiguousarray, arguments)
            expected = function(*dense, **options, backend=backend_of(jax_device))
            same_results(found, expected, to_numpy, exactly=False)


def test_a_call_is_one_foreign_call_and_shares_what_the_batch_shares(jax_device):
    a, b = jnp.eye(4), jnp.ones((100, 4, 2))
    program = jax.jit(covey.solve).lower(a, b).as_text()
    assert program.count("custom_call @covey") == 1
    assert "100x4x4" not in program
    assert "callback" not in program


def test_a_call_may_need_a_workspace(jax_device, noise):
    a = noise((3, 256, 256), np.complex64)
    found = jax.jit(covey.svdvals)(a)
    np.testing.assert_allclose(found, np.linalg.svdvals(a), atol=1e-3)


def test_the_back_end_and_kernel_may_be_chosen(jax_device, noise):
    a = noise((9, 5, 5), np.float32)
    options = {"backend": "eigen"} if jax_device.platform == "cpu" else {"kernel": "block"}
    found = jax.jit(lambda a: covey.inv(a, **options))(a)
    expected = covey.inv(a, **{"backend": backend_of(jax_device)} | options)
    assert np.array_equal(found, expected)
    assert not np.array_equal(found, covey.inv(jnp.asarray(a)))


def test_a_constant_matrix_takes_a_traced_right_hand_side(jax_device):
    solve = jax.jit(lambda b, loading: covey.solve(2 * np.eye(2), b, loading=loading))
    found = solve(jnp.ones(2), 1.0)
    assert (found.tolist(), found.dtype) == ([0.25, 0.25], np.float32)


def test_a_wrong_call_is_refused_while_it_is_traced(jax_device):
    a = jnp.eye(3)
    for half in ("float16", "bfloat16"):
        with pytest.raises(TypeError, match=f"a has dtype {half}"):
            covey.qr(a.astype(half))
    with pytest.raises(ValueError, match="largest is 4"):
        jax.eval_shape(lambda a: covey.eigh(a, largest=4), a)
    with pytest.raises(TypeError, match="forget is being traced"):
        jax.jit(lambda x: covey.qr_update(a, a, forget=x))(0.5)


def test_a_flag_raises_outside_jit_and_shows_as_nan_inside(jax_device):
    r, rows = jnp.eye(2), jnp.array([[[1.0, 0]], [[np.inf, 0]]])
    tied = jnp.array([[[2.0, 0], [0, 1]], [[1, 0], [0, -1]]])
    for call, x in (
        (lambda x, **options: covey.qr_update(r, x, **options), rows),
        (lambda x, **options: covey.power_iteration(x, **options).eigenvector, tied),
    ):
        with pytest.raises(covey.LinAlgError, match=r"matrix \[1\]"):
            call(x)
        for transform in jax.jit, jax.vmap:
            assert np.isnan(transform(call)(x)).reshape(2, -1).all(1).tolist() == [False, True]
        assert np.isfinite(jax.jit(call, static_argnames="check")(x, check=False)).all()


def test_a_flag_under_grad_gets_its_advice(jax_device):
    with pytest.raises(covey.LinAlgError, match="would mend it"):
        jax.grad(lambda a: covey.cholesky(a).sum())(jnp.ones((2, 2)))


def test_an_update_runs_in_a_scan(jax_device, noise):
    rows = noise((20, 4, 1, 3), np.float32)
    r, _ = jax.lax.scan(lambda r, x: (covey.qr_update(r, x), None), jnp.zeros((4, 3, 3)), rows)
    expected = covey.qr(rows[:, :, 0].swapaxes(0, 1), "r", positive_diagonal=True)
    np.testing.assert_allclose(r, expected, atol=1e-5)


def test_without_x64_a_call_is_in_single_precision(jax_device):
    a, b = jnp.array([np.eye(2), 1e-15 * np.eye(2)]), 1e30 * np.ones(2)
    assert covey.lstsq(a, b, check=False).status.tolist() == [0, covey.Status.OVERFLOW]
    assert covey.inv(jnp.eye(2, dtype=int)).dtype == np.float32
    with jax.enable_x64():
        np.testing.assert_allclose(covey.lstsq(a, b).x[1], 1e15 * b, rtol=1e-6)


def test_an_exported_function_takes_a_batch_of_any_size(jax_device):
    shape = jax.export.symbolic_shape("batch, 2, 2")
    allowed = [jax.export.DisabledSafetyCheck.custom_call("covey")]
    export = jax.export.export(
        jax.jit(covey.det), platforms=[backend_of(jax_device)], disabled_checks=allowed
    )
    function = export(jax.ShapeDtypeStruct(shape, np.float32))
    np.testing.assert_allclose(function.call(np.float32([3 * np.eye(2)] * 5)), [9] * 5, rtol=1e-6)


def test_a_gradient_is_exported_for_both_platforms(noise):
    a, b = noise((6, 3, 3), np.float32), noise((6, 3, 2), np.float32)
    gradient = jax.jit(jax.grad(lambda b: covey.solve(a, b).sum()))
    allowed = [jax.export.DisabledSafetyCheck.custom_call("covey")]
    exported = jax.export.export(gradient, platforms=("cpu", "cuda"), disabled_checks=allowed)(b)
    np.testing.assert_allclose(a.mT @ np.asarray(exported.call(b)), np.ones_like(b), atol=1e-4)


@pytest.mark.parametrize("shared", [(20, 1, 30), (1, 20, 1)])
def test_an_operand_may_have_only_some_batch_axes(jax_device, noise, shared):
    a, b = noise((20, 20, 30, 3, 2), np.float32), noise((*shared, 3, 1), np.float32)
    found = jax.jit(lambda a, b: covey.lstsq(a, b, ridge=1).x)(a, b)
    np.testing.assert_allclose(found, covey.lstsq(a, b, ridge=1).x, atol=1e-5)
