"""The operators, and all that records a call: compilers, tracers and modes."""

import subprocess
import sys

import covey
import numpy as np
import pytest
from smooth import every_case, loss_of, sample

torch = pytest.importorskip("torch")
FakeTensorMode = pytest.importorskip("torch._subclasses").FakeTensorMode
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx

pytestmark = pytest.mark.filterwarnings("ignore")
EYE = torch.eye(2)


@pytest.fixture(autouse=True)
def _forget_compiled_functions():
    torch.compiler.reset()


def compiled(function, backend="aot_eager", **options):
    return torch.compile(function, fullgraph=True, backend=backend, **options)


def exported(function, *inputs, **options):
    class Module(torch.nn.Module):
        def forward(self, *given):
            return function(*given)

    return torch.export.export(Module(), inputs, **options)


class OperatorCalls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, arguments=(), named=None):
        if operator.namespace == "covey":
            self.seen.append((operator, arguments))
        return operator(*arguments, **(named or {}))


@every_case
def test_an_operator_passes_torchs_own_checks(torch_device, noise, case):
    function, arrays = sample(case, noise, np.complex128)
    with OperatorCalls() as calls:
        function(*(torch.tensor(x, device=torch_device) for x in arrays))
    ((operator, arguments),) = calls.seen
    inputs = [x.clone().requires_grad_() if torch.is_tensor(x) else x for x in arguments]
    assert set(torch.library.opcheck(operator, inputs).values()) == {"SUCCESS"}


def test_every_call_compiles_whole_with_the_eager_results(torch_device, calls):
    def everything(function, inputs, options):
        result, status = function(*inputs, **options, return_status=True)
        if not isinstance(result, tuple):
            return function(*inputs, **options), status
        hidden = [getattr(result, name) for name in ("iterations", "rank") if hasattr(result, name)]
        return *result, result.status, *(x for x in hidden if x is not None)

    for function, arrays, options in calls(np.complex64):
        torch.compiler.reset()
        arguments = function, [torch.tensor(x, device=torch_device) for x in arrays], options
        for found, expected in zip(
            compiled(everything)(*arguments), everything(*arguments), strict=True
        ):
            assert torch.equal(found, expected)


def beamformer_loss(snapshots, loading):
    covariance = snapshots @ snapshots.mH
    steering = covey.eigh(covariance, largest=1).eigenvectors
    fit = covey.lstsq(snapshots.mH, snapshots[..., 0, :, None], ridge=0.5)
    weights = covey.solve(covariance, steering, assume_a="pos", loading=loading)
    return loss_of(lambda: (weights, *fit, covey.svd(snapshots, False).Vh))()


@pytest.mark.parametrize(
    "transform",
    [
        lambda loss, *_: compiled(loss),
        lambda loss, *_: compiled(loss, "inductor"),
        lambda loss, *inputs: exported(loss, *inputs, strict=False).module(),
        lambda loss, *inputs: exported(loss, *inputs, strict=True).module(),
        lambda loss, *inputs: exported(loss, *inputs).run_decompositions().module(),
        lambda loss, *inputs: torch.jit.trace(loss, inputs),
        lambda loss, *inputs: make_fx(loss)(*inputs),
        lambda loss, *inputs: make_fx(loss, pre_dispatch=True)(*inputs),
        lambda loss, *inputs: make_fx(loss, tracing_mode="symbolic")(*inputs),
        lambda loss, *_: lambda *inputs: compiled(torch.vmap(loss))(*inputs).sum(),
    ],
)
def test_a_recorded_function_trains_on_other_inputs(torch_device, noise, transform):
    def draw():
        arrays = noise((2, 3, 5), np.complex128), noise((2,)) ** 2
        return [torch.tensor(x, device=torch_device) for x in arrays]

    recorded = transform(beamformer_loss, *draw())
    inputs = [x.requires_grad_() for x in draw()]
    found, expected = recorded(*inputs), beamformer_loss(*inputs)
    assert torch.allclose(found, expected)
    for pair in zip(*(torch.autograd.grad(x, inputs) for x in (found, expected)), strict=True):
        assert torch.allclose(*pair)


def test_transforms_are_compiled(noise):
    a = torch.tensor(noise((4, 3, 3)))
    gradients = torch.vmap(torch.func.grad(lambda a: covey.slogdet(a).logabsdet))
    assert torch.allclose(compiled(gradients)(a), torch.linalg.inv(a).mT)


def test_forward_mode_breaks_a_compiled_graph_and_harms_no_later_call():
    def tangent(a):
        return torch.func.jvp(covey.eigvalsh, (a,), (EYE,))[1]

    a = torch.tensor([[1.0, 0], [0, 2]])
    with pytest.raises(RuntimeError, match="no forward derivative is being taken"):
        compiled(tangent)(a)
    assert torch.compile(tangent, backend="aot_eager")(a).tolist() == tangent(a).tolist() == [1, 1]


def test_a_default_device_leaves_a_call_to_the_extension():
    with torch.device("meta"), torch.profiler.profile() as profile:
        assert covey.inv(EYE).tolist() == EYE.tolist()
    assert not any(event.name.startswith("covey") for event in profile.events())


def test_batches_rows_and_right_hand_sides_may_vary_without_compiling_again(noise):
    def fit(a, b):
        return covey.lstsq(a, b).x, covey.qr(a).Q, covey.svdvals(a.mT)

    function = compiled(fit, dynamic=True)
    for turn, (batch, rows, sides) in enumerate([(7, 5, 2), (4, 9, 6), (8, 4, 4)]):
        inputs = torch.tensor(noise((batch, rows, 3))), torch.tensor(noise((rows, sides)))
        with torch.compiler.set_stance("fail_on_recompile" if turn else "default"):
            assert all(map(torch.equal, function(*inputs), fit(*inputs)))


@pytest.mark.parametrize("shapes", [[(3, 3), (3, 5), (5, 3)], [(5, 3), (6, 3), (3, 3), (2, 4)]])
def test_a_length_that_follows_from_others_is_never_stale(shapes):
    def sizes(a):
        return [x.new_zeros(x.shape) for x in (*covey.svd(a), *covey.qr(a, "complete"))]

    function = compiled(sizes, dynamic=True)
    for a in map(torch.rand, shapes):
        assert [x.shape for x in function(a)] == [x.shape for x in sizes(a)]


def test_numbers_may_change_between_compiled_calls():
    def fit(a, ridge, count):
        return covey.lstsq(a, [1, 2], ridge=ridge).x, covey.eigvalsh(a, largest=count)

    function = compiled(fit)
    for numbers in (0.5, 1), (2.0, 2), (3.0, 1):
        assert all(map(torch.equal, function(EYE, *numbers), fit(EYE, *numbers)))


@pytest.mark.parametrize("transform", [compiled, torch.vmap])
def test_a_flag_raises_from_a_compiled_or_mapped_call(transform):
    with pytest.raises(covey.LinAlgError, match=r"matrix \[1\] is singular"):
        transform(lambda a: covey.inv(a))(torch.stack([EYE, torch.ones(2, 2)]))


def test_an_exported_program_runs_in_another_process(tmp_path):
    batch = {"given": ({0: torch.export.Dim("batch")},)}
    program = exported(covey.eigvalsh, torch.rand(3, 2, 2), dynamic_shapes=batch)
    torch.export.save(program, tmp_path / "values.pt2")
    script = """
import torch, covey.torch
values = torch.export.load("values.pt2").module()(3 * torch.eye(2).repeat(5, 1, 1))
assert values.tolist() == [[3, 3]] * 5
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_first_call_of_a_process_may_be_compiled():
    script = """
import torch, covey
function = torch.compile(lambda a: covey.eigh(a).eigenvalues, fullgraph=True, backend="aot_eager")
assert function(3 * torch.eye(2)).tolist() == [3, 3]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_exported_program_has_a_tangent_or_raises():
    values = exported(covey.eigvalsh, EYE).module()
    with torch.autograd.forward_ad.dual_level():
        dual = values(torch.autograd.forward_ad.make_dual(EYE * torch.tensor([1, 2]), EYE))
        assert torch.autograd.forward_ad.unpack_dual(dual).tangent.tolist() == [1, 1]
    with pytest.raises(NotImplementedError, match="cannot differentiate the operator"):
        torch.func.jvp(values, (EYE,), (EYE,))
    assert torch.vmap(values)(2 * EYE[None]).tolist() == [[2, 2]]


def test_fake_and_meta_tensors_get_their_results_shapes():
    for a in FakeTensorMode().from_tensor(torch.rand(4, 5, 3)), torch.rand(4, 5, 3, device="meta"):
        q, r, pivots = covey.qr(a, pivoting=True)
        assert (q.shape, r.shape, pivots.dtype) == ((4, 5, 3), (4, 3, 3), torch.int32)


# Each takes a tensor with no axes out of PyTorch's sight.
every_way_out = pytest.mark.parametrize(
    "call",
    [
        lambda x: torch.tensor(covey.lstsq(np.eye(2), x * EYE).x),
        lambda x: torch.tensor(covey.eigvalsh([[x]])),
        lambda x: covey.lstsq(EYE, [x, x]).x,
        lambda x: covey.qr_update(EYE, EYE, forget=x),
        lambda x: covey.power_iteration(EYE, shift=x).eigenvalue,
        lambda x: covey.power_iteration(EYE, tol=x).eigenvalue,
    ],
)


def with_a_tangent(call, x):
    with torch.autograd.forward_ad.dual_level():
        return call(torch.autograd.forward_ad.make_dual(x, torch.ones(())))


@every_way_out
@pytest.mark.parametrize(
    "transform",
    [
        lambda call, x: call(x.requires_grad_()),
        with_a_tangent,
        lambda call, x: torch.func.jvp(call, (x,), (x,)),
        lambda call, x: torch.vmap(call)(x[None]),
        lambda call, x: torch.jit.trace(call, x),
        lambda call, x: make_fx(call)(x),
        lambda call, x: make_fx(call, pre_dispatch=True)(x),
        exported,
    ],
)
def test_what_would_miss_a_tensor_is_refused(call, transform):
    with pytest.raises(TypeError, match="is being differentiated or traced"):
        transform(call, torch.tensor(0.5))


@every_way_out
def test_such_a_call_breaks_a_compiled_graph_and_gives_the_eager_results(call):
    function = torch.compile(lambda x: 2 * call(x / 2), backend="aot_eager")
    for x in torch.tensor([0.5, 1.5]):
        assert torch.equal(function(x), 2 * call(x / 2))


def test_a_symbolic_trace_is_refused():
    with pytest.raises(TypeError, match=r"use torch\.export"):
        torch.fx.symbolic_trace(lambda a: covey.inv(a))
