import os

import covey
import numpy as np
import pytest

# It would take most of the GPU's memory from the other tests.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax = pytest.importorskip("jax")


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        request.getfixturevalue("cupy")
        if jax.default_backend() != "gpu":
            pytest.skip("needs JAX for a GPU")
    return request.param


@pytest.fixture
def device(backend):
    return jax.devices(backend)[0]


def test_every_call_returns_jax_arrays_with_numpys_numbers(
    backend, device, dtype, calls, same_results
):
    def to_numpy(result):
        assert result.devices() == {device}
        return np.asarray(result)

    with jax.enable_x64():
        for function, arguments, options in calls(dtype):
            found = function(*(jax.device_put(x, device) for x in arguments), **options)
            same_results(found, function(*arguments, **options, backend=backend), to_numpy)


def test_an_array_goes_in_with_no_copy_once_it_is_ready(device, noise, pointers):
    host = noise((500, 30, 30), np.float32)
    a = jax.device_put(host, device)
    for _ in range(100):
        a = a.mT
    assert np.allclose(covey.eigvalsh(a), np.linalg.eigvalsh(host), atol=1e-4)
    assert a.unsafe_buffer_pointer() in pointers


def test_tracers_and_half_precision_are_refused(device):
    a = jax.device_put(np.eye(3, dtype=np.float32), device)
    with pytest.raises(TypeError, match="cannot run under jit"):
        jax.jit(covey.eigvalsh)(a)
    for half in ("float16", "bfloat16"):
        with pytest.raises(TypeError, match=f"a has dtype {half}"):
            covey.qr(a.astype(half))


@pytest.mark.parametrize("scale", [1e30, 1e30j])
def test_a_result_that_jax_cannot_hold_is_flagged(device, scale):
    a = jax.device_put(np.float32([np.eye(2), 1e-15 * np.eye(2)]), device)
    b = scale * np.ones(2)  # Its double precision is then the call's.
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] has a result too large"):
        covey.lstsq(a, b)
    x, residual_norm = result = covey.lstsq(a, b, check=False)
    assert result.status.tolist() == [covey.Status.OK, covey.Status.OVERFLOW]
    np.testing.assert_allclose(x, [b, b * np.nan], rtol=1e-6)
    assert np.isnan(residual_norm).tolist() == [False, True]
    assert np.isnan(covey.gram_solve(a[1], b, check=False)).all()
    with pytest.raises(covey.LinAlgError, match="the matrix has a result too large"):
        covey.eigvalsh(a[0], b=1e-40 * np.eye(2))
    with jax.enable_x64():
        np.testing.assert_allclose(covey.lstsq(a, b).x[1], 1e15 * b, rtol=1e-6)


def test_an_update_that_jax_cannot_hold_keeps_its_old_triangle(device):
    r, rows = jax.device_put(np.float32([[3, 1], [0, 1]]), device), [[[4, 0]], [[1e40, 0]]]
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] has a result too large"):
        covey.qr_update(r, rows)
    updated = covey.qr_update(r, rows, check=False)
    assert updated[0, 0, 0] == pytest.approx(5)
    assert np.array_equal(updated[1], r)


def test_an_update_that_fades_out_of_jaxs_range_is_cleared(device):
    r = jax.device_put(np.float32([[1, 1], [0, 1e-37]]), device)
    faded = np.asarray(covey.qr_update(r, np.zeros(2), forget=1e-8))
    np.testing.assert_allclose(faded, [[1e-4, 1e-4], [0, 0]], rtol=1e-6)


def test_inputs_that_single_precision_cannot_hold_are_not_rounded(device):
    a = jax.device_put(np.int32([[2**30 + 1, 2**30], [2**30, 2**30 + 1]]), device)
    assert covey.eigvalsh(a)[0] == pytest.approx(1, abs=1e-4)
    assert covey.lstsq(a[:1, 1:], [2.0**140]).x[0] == pytest.approx(2.0**110)


def test_the_logarithm_of_a_zero_determinant_is_not_an_overflow(device):
    sign, logabsdet = covey.slogdet(jax.device_put(np.int32([[1, 0], [2, 0]]), device))
    assert (sign, logabsdet) == (0, -np.inf)
