import covey
import numpy as np
import pytest
from covey import _core

EYE = np.eye(3)
# Would need 8 TB, if anything were copied before the limits are checked.
VAST = np.broadcast_to(np.int8(1), (10**6, 10**6))


@pytest.mark.parametrize(
    "function",
    [covey.qr, covey.power_iteration, covey.eigh, covey.eigvalsh, covey.inv, covey.slogdet],
)
@pytest.mark.parametrize(
    ("a", "options", "error", "message"),
    [
        (np.ones(3), {}, np.linalg.LinAlgError, "at least two axes"),
        (VAST, {}, ValueError, r"1000000 rows .* limits are (1048576|4096|256) rows"),
        (EYE.astype(np.float16), {}, TypeError, "a has dtype float16"),
        (EYE.astype(np.longdouble), {}, TypeError, "a has dtype"),
        (EYE.astype(str), {}, TypeError, "a has dtype"),
        (EYE, {"backend": "gpu"}, ValueError, "backend is 'gpu'"),
        (EYE, {"kernel": "warp"}, ValueError, "kernel is 'warp'"),
        (EYE, {"kernel": "block"}, ValueError, "needs an array on a GPU or backend='cuda'"),
        (EYE, {"threads": 0}, ValueError, "threads is 0"),
    ],
)
def test_a_wrong_call_names_its_cause(function, a, options, error, message):
    with pytest.raises(error, match=message):
        function(a, **options)


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="mode is 'thin'"):
        covey.qr(EYE, "thin")


@pytest.mark.parametrize(
    ("a", "options", "error", "message"),
    [
        (np.ones((2, 3)), {}, np.linalg.LinAlgError, "must be square"),
        (np.ones((0, 0)), {}, np.linalg.LinAlgError, "at least 1 x 1"),
        (EYE, {"tol": -1}, ValueError, "tolerance is -1"),
        (EYE, {"tol": np.nan}, ValueError, "tolerance is nan"),
        (EYE, {"max_iterations": 0}, ValueError, "max_iterations is 0"),
        (EYE, {"max_iterations": 2**31}, ValueError, "max_iterations is 2147483648"),
        (EYE, {"max_iterations": 1e3}, TypeError, "must be an integer"),
        (EYE, {"shift": 1j}, TypeError, "a is real"),
        (EYE, {"shift": np.inf}, ValueError, "shift has a part of inf"),
        (EYE, {"phase_reference": 3}, ValueError, "phase_reference is 3"),
        (EYE, {"start": [1, 2]}, ValueError, "start is 2 x 1, but must be 3 x 1"),
        (EYE, {"start": [1j, 0, 0]}, TypeError, "start is complex"),
        (np.ones((2, 3, 3)), {"start": EYE}, ValueError, "do not broadcast"),
    ],
)
def test_a_wrong_power_option_names_its_cause(a, options, error, message):
    with pytest.raises(error, match=message):
        covey.power_iteration(a, **options)


@pytest.mark.skipif(_core.gpu_name() is not None, reason="needs a machine with no GPU")
def test_a_missing_gpu_is_an_error_and_not_a_substitute():
    with pytest.raises(RuntimeError, match="cannot use a GPU"):
        covey.qr(EYE, backend="cuda")


@pytest.mark.parametrize("function", [covey.eigh, covey.eigvalsh])
def test_a_pencil_in_scipys_order_is_told_to_name_b(function):
    with pytest.raises(TypeError, match="b=b"):
        function(EYE, EYE)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("ridge", lambda a, x: covey.lstsq(a, EYE, ridge=x).x),
        ("ridge", lambda a, x: covey.lstsq(EYE, a, ridge=x, rcond=0).x),
        ("loading", lambda a, x: covey.inv(a, loading=x)),
        ("rcond", lambda a, x: covey.lstsq(a, EYE, rcond=x).x),
    ],
)
@pytest.mark.parametrize("batch", [(4,), (4, 2)])
def test_one_number_for_each_matrix_must_not_keep_the_matrix_axes(name, call, batch):
    a = np.tile(EYE, (*batch, 1, 1))
    for rest in (1,), (1, 1):
        with pytest.raises(ValueError, match=rf"ambiguous .* write {name}\[\.\.\., 0"):
            call(a, np.zeros(batch + rest))
    assert call(a, np.zeros(batch)).shape == a.shape
    assert call(a, np.zeros((5, *[1] * len(batch)))).shape == (5, *a.shape)
    assert call(a[None], np.zeros((4, *[1] * len(batch)))).shape == (4, *a.shape)
