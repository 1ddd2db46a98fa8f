"""Masked entries, whose numbers must never be solved as if they were data."""

import sys

import covey
import numpy as np
import pytest

EYE, ONES = np.eye(2), np.ones(2)
# Each array argument, a sound value for it, and a call that takes it.
every_argument = pytest.mark.parametrize(
    ("name", "value", "call"),
    [
        ("a", EYE, lambda _, x: covey.qr(x).R),
        ("a", EYE, lambda _, x: covey.eigvalsh(a=x)),
        ("b", EYE, lambda a, x: covey.eigh(a, b=x).eigenvalues),
        ("start", ONES, lambda a, x: covey.power_iteration(a, start=x).eigenvalue),
        ("b", ONES, lambda a, x: covey.lstsq(a, x).x),
        ("ridge", ONES, lambda a, x: covey.gram_solve(a, ONES, ridge=x)),
        ("b", ONES, lambda a, x: covey.solve(a, x)),
        ("loading", ONES, lambda a, x: covey.inv(a, loading=x)),
        ("rcond", ONES, lambda a, x: covey.pinv(a, x)),
        ("factor", EYE, lambda a, x: covey.cholesky_solve(x, a)),
        ("r", EYE, lambda a, x: covey.qr_update(x, a)),
        ("rows", EYE, lambda a, x: covey.qr_update(a, x)),
    ],
)


@pytest.fixture(params=["numpy", "torch", "jax.numpy", "dask.array"])
def other(request):
    library = pytest.importorskip(request.param)
    # JAX would choose a GPU, whose arrays cannot follow a first argument on the host.
    place = {"device": sys.modules["jax"].devices("cpu")[0]} if "jax" in request.param else {}
    return library.asarray(np.diag([2.0, 1.0]), **place)


class Variable:
    """Reads as a masked array, as a netCDF variable does."""

    def __init__(self, masked):
        self.masked = masked

    def __array__(self, dtype=None, copy=None):
        return self.masked


def as_nested_tuples(array):
    return tuple(map(as_nested_tuples, array)) if np.ndim(array) else array


@every_argument
@pytest.mark.parametrize("form", [lambda x: x, list, as_nested_tuples])
def test_masked_entries_are_refused_and_an_empty_mask_is_not(other, name, value, call, form):
    with pytest.raises(ValueError, match=f"{name} has masked entries"):
        call(other, form(np.ma.masked_equal(value, 1)))
    found = call(other, form(np.ma.masked_equal(value, 7)))
    assert np.array_equal(np.asarray(found), np.asarray(call(other, form(value))))


@every_argument
def test_a_mask_behind_the_array_protocol_counts(name, value, call):
    with pytest.raises(ValueError, match=f"{name} has masked entries"):
        call(EYE, Variable(np.ma.masked_equal(value, 1)))


def test_a_masked_option_is_refused():
    with pytest.raises(ValueError, match="forget has masked entries"):
        covey.qr_update(EYE, EYE, forget=np.ma.masked)
    with pytest.raises(ValueError, match="ridge has masked entries"):
        covey.lstsq(EYE, EYE, ridge=np.ma.masked_array(1.0, True))


@every_argument
def test_a_masked_chunk_is_refused_when_it_is_computed(name, value, call):
    da = pytest.importorskip("dask.array")
    chunks = da.from_array(value, chunks=1)
    lazy = call(EYE, da.ma.masked_equal(chunks, 1))
    with pytest.raises(ValueError, match=f"{name} has masked entries"):
        lazy.compute()
    with pytest.raises(ValueError, match=f"{name} has masked entries"):
        call(EYE, [da.ma.masked_equal(chunks, 1)])
    lazy = call(EYE, da.ma.masked_equal(chunks, 7))
    assert np.array_equal(lazy.compute(), call(EYE, value))
    assert not np.ma.isMaskedArray(lazy._meta)


@every_argument
@pytest.mark.filterwarnings("ignore:.*MaskedTensor")
def test_a_masked_tensor_is_refused_unless_every_entry_counts(name, value, call):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(value)
    with pytest.raises(ValueError, match=f"{name} has masked entries"):
        call(EYE, torch.masked.masked_tensor(tensor, tensor != 1))
    found = call(EYE, torch.masked.masked_tensor(tensor, tensor != 7))
    assert np.array_equal(found, call(EYE, value))
