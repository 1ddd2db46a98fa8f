import subprocess
import sys

import covey
import numpy as np
import pytest
from covey import _core

torch = pytest.importorskip("torch")


needs_gpu = pytest.mark.skipif(
    not (_core.gpu_name() and torch.cuda.is_available()), reason="needs a GPU, and PyTorch for it"
)


@pytest.fixture
def device(torch_device):
    return torch_device


def test_every_call_returns_tensors_with_numpys_numbers(device, dtype, calls, same_results):
    for function, arguments, options in calls(dtype):
        found = function(*(torch.tensor(x, device=device) for x in arguments), **options)

        def to_numpy(result):
            assert result.device.type == device
            return result.cpu().numpy()

        same_results(found, function(*arguments, **options, backend=device), to_numpy)


def test_importing_covey_imports_no_framework():
    script = "import covey, sys; covey.det([[1]]); assert not {'torch', 'jax'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_strided_tensor_goes_in_with_no_copy(device):
    a = torch.rand(6, 3, 5, 8, device=device)[::2, :2, :, 1::2].mT
    covey.qr(a)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        r = covey.qr(a).R
    assert {e.name for e in profile.events() if "aten" in e.name} == {"aten::empty_strided"}
    assert torch.allclose(r, covey.qr(a.contiguous()).R, atol=1e-6)


def test_the_lazy_conjugate_and_negative_bits_count(device, noise):
    a = torch.tensor(noise((3, 4, 4), np.complex64), device=device)
    negated = a.conj().imag
    assert (a.mH.is_conj(), negated.is_neg()) == (True, True)
    assert torch.equal(covey.qr(a.mH).R, covey.qr(a.mH.resolve_conj()).R)
    assert torch.equal(covey.eigvalsh(negated), covey.eigvalsh(-a.imag))
    assert torch.equal(covey.lstsq(a, a.conj()).x, covey.lstsq(a, a.conj_physical()).x)


def test_other_arguments_may_be_lists_and_arrays(device, noise):
    a = noise((3, 4, 2))
    b = noise((4, 1))[::-1]
    found = covey.lstsq(torch.tensor(a, device=device), b, ridge=[1, 2, 3])
    assert np.allclose(found.x.cpu(), covey.lstsq(a, b, ridge=[1, 2, 3]).x)
    assert covey.qr(torch.eye(2, dtype=torch.int16, device=device)).R.dtype == torch.float64


def unaligned(a, device):
    if device == "cpu":
        flat = torch.frombuffer(bytearray(b"x" + a.tobytes()), dtype=torch.complex64, offset=1)
        return flat.reshape(a.shape)
    cupy = pytest.importorskip("cupy")
    padded = cupy.asarray(np.frombuffer(b"xxxx" + a.tobytes(), np.uint8))
    return torch.from_dlpack(cupy.ndarray(a.shape, a.dtype, padded.data + 4))


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.mH, lambda a: a.conj().imag])
def test_an_unaligned_tensor_is_solved(device, noise, view):
    host = noise((3, 3), np.complex64)
    a, aligned = view(unaligned(host, device)), view(torch.tensor(host, device=device))
    for call in (
        lambda a: covey.qr(a).R,
        lambda a: covey.qr(a, "raw").h,
        lambda a: covey.qr_update(a, a),
        lambda a: covey.lstsq(a, np.ones(3)).x,
    ):
        assert torch.equal(call(a), call(aligned))


def test_a_status_that_waits_to_be_made_has_the_batchs_shape(device):
    a = torch.eye(2, device=device).repeat(3, 4, 1, 1)
    result = covey.lstsq(a, a[0, 0, 0])
    assert torch.equal(result.status, covey.lstsq(a, a[0, 0, 0], check=False).status)
    assert result.rank.tolist() == [[2] * 4] * 3


def test_a_flagged_tensor_names_its_matrix(device):
    a = torch.eye(3, device=device).repeat(2, 3, 1, 1)
    a[1, 2, 0, 0] = torch.nan
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1, 2\] holds NaN"):
        covey.eigh(a)


@pytest.mark.filterwarnings("ignore:ComplexHalf", "ignore:.*nested tensors")
@pytest.mark.parametrize(
    ("spoil", "error", "message"),
    [
        (lambda a: a.half(), TypeError, "has dtype torch.float16"),
        (lambda a: a.bfloat16(), TypeError, "has dtype torch.bfloat16"),
        (lambda a: a.chalf(), TypeError, "has dtype torch.complex32"),
        (lambda a: a.to_sparse(), TypeError, "must be dense"),
        (lambda a: torch.nested.nested_tensor([a]), TypeError, "nested tensor"),
    ],
)
def test_an_unfit_tensor_is_refused(device, spoil, error, message):
    good = torch.eye(3, device=device)
    with pytest.raises(error, match=message):
        covey.qr(spoil(good.clone()))
    with pytest.raises(error, match=message):
        covey.lstsq(good, spoil(good.clone()))


@needs_gpu
def test_a_gpu_tensor_is_never_moved_unasked():
    with pytest.raises(ValueError, match="b is on cpu"):
        covey.lstsq(torch.eye(3).cuda(), torch.eye(3))
    with pytest.raises(TypeError, match="b is a tensor on a GPU"):
        covey.lstsq(np.eye(3), torch.eye(3).cuda())
    a = torch.rand(5, 6, 8)[:, ::2]
    assert torch.equal(covey.qr(a, backend="cuda").R, covey.qr(a.contiguous().cuda()).R.cpu())


@needs_gpu
def test_work_is_ordered_on_the_current_stream():
    source = torch.rand(2000, 32, 32, device="cuda")
    expected, a = covey.qr(source, "r").cpu(), torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        a.copy_(source)
        assert torch.equal(covey.qr(a, "r", check=False).cpu(), expected)


@needs_gpu
@pytest.mark.parametrize("check", [False, True])
def test_calls_are_captured_in_a_graph(calls, same_results, check):
    # The last needs a workspace.
    for function, arguments, options in [*calls(np.complex64), (covey.qr, [np.eye(256)], {})]:
        inputs = [torch.tensor(x, device="cuda") for x in arguments]
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            found = function(*inputs, **options, check=check)
        inputs[0] *= 3
        graph.replay()
        expected = function(arguments[0] * 3, *arguments[1:], **options, backend="cuda")
        same_results(found, expected, lambda x: x.cpu().numpy())


def test_a_tensor_of_loadings_is_taken_and_a_flagged_tensor_gets_advice(device):
    a = torch.ones(2, 2, 2, device=device)
    loading = torch.tensor([3.0, 0.0], device=device)
    factor, status = covey.cholesky(a, loading=loading, return_status=True)
    assert status.tolist() == [covey.Status.OK, covey.Status.NOT_POSITIVE_DEFINITE]
    assert torch.allclose(factor[0] @ factor[0].T, a[0] + 3 * torch.eye(2, device=device))
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] .* would mend it"):
        covey.cholesky(a, loading=loading)
