import covey
import numpy as np
import pytest
from smooth import every_case, flat, hermitian, loss_of, projector, real_and_complex, sample

torch = pytest.importorskip("torch")


@pytest.fixture
def tensors(torch_device):
    return lambda *arrays: [
        torch.tensor(x, device=torch_device, requires_grad=True) for x in arrays
    ]


def gradients(loss, *inputs):
    return torch.autograd.grad(loss(*inputs), inputs, materialize_grads=True)


@every_case
@real_and_complex
def test_derivatives_agree_with_finite_differences(tensors, noise, case, double):
    function, arrays = sample(case, noise, double)
    inputs = tensors(*arrays)
    assert torch.autograd.gradcheck(
        function, inputs, fast_mode=True, check_forward_ad=True, check_batched_grad=True
    )
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True, check_fwd_over_rev=True)


@every_case
@pytest.mark.parametrize("single", [np.float32, np.complex64])
def test_single_precision_gives_the_gradients_of_double(tensors, noise, case, single):
    function, arrays = sample(case, noise, single)
    found = gradients(loss_of(function), *tensors(*arrays))
    doubles = tensors(*(x.astype(np.promote_types(single, float)) for x in arrays))
    for one, expected in zip(found, gradients(loss_of(function), *doubles), strict=True):
        assert (one - expected).norm() <= 1e-3 * expected.norm()


@every_case
@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_mapped_gradients_are_those_of_each_item(tensors, noise, case):
    function, arrays = sample(case, noise, np.complex128)
    *rest, last = (x.detach() for x in tensors(*arrays))
    items = torch.stack([last, 1.5 * last], -1)
    gradient = torch.func.grad(lambda x: loss_of(function)(*rest, x))
    expected = torch.stack([gradient(last), gradient(1.5 * last)])
    assert torch.allclose(torch.vmap(gradient, -1)(items), expected)


@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_transforms_nest_in_any_order(noise, outer, inner):
    def hessian(linalg, outer, inner):
        def loss(a):
            return (linalg.eigh(hermitian(a))[1][0] ** 2 @ linalg.inv(a)).sum()

        return getattr(torch.func, outer)(getattr(torch.func, inner)(loss))(a)

    a = torch.tensor(noise((3, 3)))
    assert torch.allclose(hessian(covey, outer, inner), hessian(torch.linalg, "jacrev", "jacrev"))


def test_a_pull_back_outlives_its_transform(noise):
    a, b = torch.tensor(noise((2, 3, 3)))
    _, pull_back = torch.func.vjp(covey.solve_triangular, a, b)
    with torch.no_grad():
        assert torch.allclose(a.triu().T @ pull_back(b)[1], b)


@pytest.mark.parametrize("upper", [False, True])
def test_a_matrix_that_is_read_as_hermitian_gets_torchs_gradient(tensors, noise, upper):
    x = noise((2, 3, 4), np.complex128)
    (a,) = tensors(x @ x.conj().mT)
    for function in (
        lambda linalg: lambda a: (linalg.cholesky(a, upper=upper),),
        lambda linalg: lambda a: (abs(linalg.eigh(a, "LU"[upper])[1]),),
    ):
        (found,), (expected,) = (gradients(loss_of(function(x)), a) for x in (covey, torch.linalg))
        # PyTorch's Cholesky leaves imaginary parts on the diagonal, which no Hermitian step meets.
        assert torch.allclose(found, hermitian(expected) / 2)


def with_values(noise, dtype, values, rows=None):
    """Returns a matrix with these eigenvalues or, given `rows`, singular values."""
    n = len(values)
    v = np.linalg.qr(noise((4, n, n), np.promote_types(dtype, float))).Q
    u = v if rows is None else np.linalg.qr(noise((4, rows, n), v.dtype)).Q
    return u * values @ v.conj().mT


NOISE_FLOOR = [1, 1, 1, 3, 3]


@pytest.mark.parametrize(
    ("values", "rows", "function"),
    [
        (NOISE_FLOOR, None, lambda a: projector(covey.eigh(hermitian(a))[1][..., :3])),
        ([0, 0, 0, 2, 3], None, lambda a: projector(covey.eigh(hermitian(a), smallest=3)[1])),
        (NOISE_FLOOR, None, lambda a: projector(covey.eigh(hermitian(a), largest=2)[1])),
        (NOISE_FLOOR, None, lambda a: (covey.eigvalsh(hermitian(a)) ** 2).sum(-1)),
        (NOISE_FLOOR, None, lambda a: projector(covey.eigh(a @ a.mH, b=hermitian(a))[1][..., :3])),
        ([0, 0, 0, 2, 3], 6, lambda a: projector(covey.svd(a).U[..., 2:])),
        (NOISE_FLOOR, 6, lambda a: projector(covey.svd(a, largest=2).Vh.mH)),
        (NOISE_FLOOR, 6, covey.pinv),
        (NOISE_FLOOR, 6, lambda a: covey.pinv(a, 0.5)),
        (NOISE_FLOOR, 6, lambda a: covey.polar(a).U),
        ([0, 1, 2], 3, covey.det),
        ([0, 0, 2], 3, covey.det),
        ([0], 1, covey.det),
    ],
)
def test_a_smooth_loss_has_its_gradient_at_repeated_values(
    tensors, noise, dtype, values, rows, function
):
    exact = with_values(noise, dtype, values, rows)
    a, point, step = tensors(exact.astype(dtype), exact, 1e-6 * noise(exact.shape, exact.dtype))
    loss = loss_of(lambda a: (function(a),))
    (found,) = gradients(loss, a)
    expected = (loss(point + step) - loss(point - step)) / 2
    assert abs((found.conj() * step).real.sum() - expected) < 1e-3 * abs(expected) + 1e-11


def test_a_rotation_onto_a_plane_of_points_has_a_derivative(tensors, noise):
    inputs = tensors(with_values(noise, np.float64, [0, 1, 2], 3))
    assert torch.autograd.gradcheck(lambda a: covey.polar(a, rotation=True).U, inputs)


def test_a_complete_q_of_a_triangle_has_the_derivative_of_its_span(tensors):
    inputs = tensors(np.eye(4, 2))
    assert torch.autograd.gradcheck(lambda a: projector(covey.qr(a, "complete").Q[:, 2:]), inputs)


def test_a_dead_reference_sensor_leaves_the_default_phases_derivative(tensors, noise):
    def vector(a):
        dead = torch.nn.functional.pad(a @ a.mH, (1, 0, 1, 0))
        return covey.eigh(dead, largest=1, phase_reference=0)[1]

    assert torch.autograd.gradcheck(vector, tensors(noise((3, 3), np.complex128)))


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
@pytest.mark.parametrize("name", ["qr", "eigh", "eig", "svd", "pinv", "polar", "inv", "det"])
def test_an_empty_array_has_an_empty_gradient(tensors, shape, name):
    (a,) = tensors(np.zeros(shape, complex))
    result = getattr(covey, name)(a)
    (found,) = gradients(loss_of(lambda _: result if isinstance(result, tuple) else [result]), a)
    assert found.shape == shape


def test_a_flagged_matrix_spoils_only_its_own_gradient(tensors):
    (a,) = tensors(np.stack([np.eye(2), np.ones((2, 2))]))
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] is singular"):
        covey.inv(a)
    (found,) = gradients(lambda a: covey.inv(a, check=False)[0].sum(), a)
    assert found.isnan().any(-1).any(-1).tolist() == [False, True]


@pytest.mark.parametrize(
    "name", ["qr", "eigh", "eig", "svd", "pinv", "polar", "det", "slogdet", "cholesky"]
)
def test_a_matrix_with_nan_has_no_finite_gradient(tensors, name):
    (a,) = tensors(np.stack([np.eye(2), np.full((2, 2), np.nan)]))
    results = flat(lambda a: getattr(covey, name)(a, check=False))(a)
    for result in results:
        (found,) = torch.autograd.grad(result.real.sum(), a, retain_graph=True)
        assert found.isnan().any(-1).any(-1).tolist() == [False, True]


def test_an_unconverged_estimate_has_no_finite_gradient(tensors):
    (a,) = tensors(np.diag([1, 0.99]))
    (found,) = gradients(lambda a: covey.power_iteration(a, max_iterations=2, check=False)[0], a)
    assert found.isnan().all()


@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 1, 0], [1, 1 + 1e-3, 1], [0, 0, 1]],
        np.eye(12) - 3 * np.eye(12, k=1) + 1e-9 * np.eye(12, k=-11),
        [[1e-12, 2e-12, 1e-12], [3, 1, 2], [1e12, 1e12, 5e12]],
        np.array([[1, 2, 1], [3, 1, 2], [1, 1, 5]]) * [1e20, 1, 1e-20],
        np.diag([2e38, 1e-19, 1e-19]),
        np.eye(32) + 100,
        np.linalg.qr(np.cos(np.arange(200 * 200).reshape(200, 200) ** 2)).Q,
    ],
)
def test_a_determinant_has_its_gradient_at_any_condition_and_scale(tensors, matrix):
    (a,) = tensors(np.float32(matrix))
    exact = a.detach().double()
    inverse = torch.linalg.inv(exact).mT
    for loss, expected in (
        (covey.det, exact.det() * inverse),
        (lambda a: covey.slogdet(a)[1], inverse),
    ):
        (found,) = gradients(loss, a)
        assert (found - expected).norm() < 1e-2 * expected.norm()


def test_an_exact_fits_residual_has_a_bounded_gradient(tensors, noise):
    a = noise((500, 4, 3))
    _, of_b = gradients(lambda *x: covey.lstsq(*x)[1].sum(), *tensors(a, a @ noise((3, 1))))
    assert of_b.norm(dim=-2).max() <= 4


@pytest.mark.parametrize("scale", [1e-25, 1e25])
@pytest.mark.parametrize("rcond", [None, "auto"])
def test_a_fit_has_its_gradient_at_any_scale(tensors, noise, scale, rcond):
    a, b = noise((5, 3), np.float32), noise((5,), np.float32)

    def at(scale):
        inputs = tensors(scale * a, scale * b)
        return gradients(lambda *x: covey.lstsq(*x, rcond=rcond).x.sum(), *inputs)

    for found, expected in zip(at(scale), at(1), strict=True):
        assert torch.allclose(found * scale, expected, atol=1e-5)


def test_a_wide_fits_residual_has_its_gradient_at_any_scale(tensors, noise):
    a, b = noise((3, 5), np.float32), noise((3,), np.float32)

    def of_b(scale):
        return gradients(lambda *x: covey.lstsq(*x, ridge=1)[1], *tensors(a, scale * b))[1]

    assert torch.allclose(of_b(1e-25), of_b(1), atol=1e-5)


def test_an_updates_gradient_does_not_square_the_condition_number(tensors, noise):
    rows = with_values(noise, np.float32, [1, 1e-2, 1e-4], 6).astype(np.float32)

    def of_rows(dtype):
        inputs = tensors(np.zeros((3, 3), dtype), rows.astype(dtype))
        return gradients(lambda *x: covey.qr_update(*x).sum(), *inputs)[1]

    assert (of_rows(np.float32) - of_rows(float)).norm() < 1e-2 * of_rows(float).norm()


def test_a_flagged_update_passes_its_gradient_to_the_old_triangle(tensors):
    inputs = tensors(np.eye(2), np.full((1, 2), np.nan))
    of_r, of_rows = gradients(lambda *x: covey.qr_update(*x, check=False).sum(), *inputs)
    assert (of_r.tolist(), of_rows.tolist()) == ([[1, 1], [0, 1]], [[0, 0]])


@pytest.mark.parametrize(
    ("n", "options", "message"), [(2, {"tol": 0}, "with tol=0"), (257, {}, "up to n = 256")]
)
def test_what_has_no_derivative_raises(tensors, n, options, message):
    result = covey.power_iteration(*tensors(np.ones((n, n))), **options)
    assert not result.residual.requires_grad
    with pytest.raises(NotImplementedError, match=message):
        result.eigenvalue.backward()


def test_a_parameter_is_taken_anywhere_under_no_grad():
    a = torch.nn.Parameter(2 * torch.eye(2))
    with torch.no_grad():
        assert covey.eigvalsh(a).tolist() == [2, 2]
        assert covey.solve(np.eye(2), a).tolist() == a.tolist()
        assert covey.qr_update(a, a[0], forget=a[0, 1])[0, 0] == 2
