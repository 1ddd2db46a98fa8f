"""Runs both calls of each Python row of docs/migrating.md, and checks what the page says differs.

A row's arguments are made from its "Shapes" cell. They are complex, so that a wrong conjugate
shows.
"""

import re
from pathlib import Path
from typing import NamedTuple

import covey
import numpy as np
import pytest
from scipy import linalg

torch = pytest.importorskip("torch")

PAGE = Path(__file__).parents[2] / "docs/migrating.md"
TALL = {"m": 5, "n": 4, "p": 4, "k": 2}
WIDE = {"m": 4, "n": 5, "p": 4, "k": 2}


class Row(NamedTuple):
    theirs: str
    ours: str
    arguments: str
    results: str
    note: str


def cases():
    """Every line of the page that has an arrow is a row."""
    for line in PAGE.read_text().splitlines():
        if "→" not in line:
            continue
        theirs, ours, shapes, note = (cell.strip() for cell in line.split("|")[1:-1])
        row = Row(theirs.strip("`"), ours.strip("`"), *shapes.split("→"), note)
        call = row.theirs.split(" = ")[1]
        yield pytest.param(row, TALL, id=call)
        if "m, n" in row.arguments and "m ≥ n" not in note:
            yield pytest.param(row, WIDE, id=f"{call}, wide")


def shapes_in(cell, batch, lengths):
    def shape(axes):
        own = tuple(lengths[letter] for letter in re.findall(r"\w", axes))
        return batch + own if "..." in axes else own

    return {name: shape(axes) for name, axes in re.findall(r"`(\w+)` \((.*?)\)", cell)}


@pytest.fixture
def noise():
    random = np.random.default_rng(1)
    return lambda *shape: random.standard_normal(shape) + 1j * random.standard_normal(shape)


def arguments_of(shapes, noise):
    arguments = {name: noise(*shape) for name, shape in shapes.items()}
    for name in arguments.keys() & {"c", "d", "factor"}:
        # Either triangle gives a positive definite matrix. They differ, so the wrong one shows.
        identity = np.eye(shapes[name][-1])
        arguments[name] = arguments[name] * (1 - identity) + 10 * identity
    if "packed" in arguments:
        h, arguments["tau"] = np.linalg.qr(arguments["packed"], "raw")
        arguments["packed"] = h.mT
    return arguments


def results_of(statement, arguments, lengths):
    given = {"covey": covey, "np": np, "linalg": linalg, "torch": torch, **lengths, **arguments}
    results = {}
    exec(statement, given, results)  # noqa: S102
    results.pop("_", None)
    return results


def as_numpy(results):
    return {
        name: value.numpy(force=True) if torch.is_tensor(value) else np.asarray(value)
        for name, value in results.items()
    }


def in_coveys_form(theirs, row, p):
    """Applies the differences that the rows' notes state."""
    results = dict(theirs)
    if "padded" in theirs:
        results["r"] = theirs["padded"][..., :p, :]
    if "packed" in theirs:
        results["h"] = theirs["packed"].mT
    if "right" in theirs:
        results["vh"] = theirs["right"].conj().mT
    if "info" in theirs:
        results["status"] = theirs["info"]
    if "squares" in theirs:
        # A wide matrix has no squares, and fits exactly.
        results["norms"] = np.sqrt(theirs["squares"]) if theirs["squares"].size else 0
    if re.search(r"covey\.eig(vals)?\(", row.ours):
        order = np.argsort(-abs(theirs["w"]))
        results["w"] = np.take_along_axis(theirs["w"], order, -1)
        if "v" in theirs:
            results["v"] = np.take_along_axis(theirs["v"], order[..., None, :], -1)
    return results


def without_free_phases(name, array, p):
    """Makes each vector's first entry positive. Singular vectors past the p-th are not unique."""
    if name not in ("v", "u", "vh"):
        return array
    columns = {"v": array, "u": array[..., :p], "vh": array.mT[..., :p]}[name]
    return columns / np.sign(columns[..., :1, :])


def assert_close(found, expected):
    assert np.max(abs(np.asarray(found) - np.asarray(expected))) < 1e-10


@pytest.mark.parametrize(("row", "lengths"), list(cases()))
def test_both_calls_give_the_same_arrays_of_the_stated_shapes(row, lengths, noise):
    batch = () if "takes no batch" in row.note else (3,)
    arguments = arguments_of(shapes_in(row.arguments, batch, lengths), noise)
    if "torch." in row.theirs:
        arguments = {name: torch.from_numpy(value) for name, value in arguments.items()}
    theirs = as_numpy(results_of(row.theirs, arguments, lengths))
    ours = results_of(row.ours, arguments, lengths)
    assert all(torch.is_tensor(value) == ("torch." in row.theirs) for value in ours.values())
    ours = as_numpy(ours)

    stated = shapes_in(row.results, batch, lengths)
    assert stated.keys() == theirs.keys() | ours.keys()
    for name, value in [*theirs.items(), *ours.items()]:
        if name == "squares" and lengths is WIDE:
            assert value.size == 0
        else:
            assert value.shape == stated[name], name

    p = lengths["p"]
    expected = in_coveys_form(theirs, row, p)
    for name, value in ours.items():
        assert_close(
            without_free_phases(name, value, p), without_free_phases(name, expected[name], p)
        )


@pytest.mark.parametrize("library", ["= np.linalg.", "= linalg.", "= torch."])
def test_each_librarys_table_is_found(library):
    assert any(library in case.values[0].theirs for case in cases())


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("linalg.eigh(c, lower=False)[0]", "covey.eigh(c, UPLO='U')[0]"),
        ("linalg.solve(c, c, assume_a='pos', lower=True)", "covey.solve(c, c, assume_a='pos')"),
        ("linalg.solve_triangular(c, a, lower=True)", "covey.solve_triangular(c, a, lower=True)"),
        ("linalg.lstsq(a, c, cond=0.5)[0]", "covey.lstsq(a, c, rcond=0.5).x"),
        ("linalg.pinv(a, rtol=0.5)", "covey.pinv(a, rtol=0.5)"),
        ("linalg.svd(a, compute_uv=False)", "covey.svd(a, compute_uv=False)"),
        ("torch.orgqr(*torch.geqrf(a))", "covey.form_q(*covey.qr(a, 'raw'))"),
        ("torch.linalg.lstsq(a, c).solution", "covey.lstsq(a, c).x"),
        ("torch.linalg.solve_triangular(c, a, upper=True)", "covey.solve_triangular(c, a)"),
        ("torch.linalg.cholesky(c, upper=True)", "covey.cholesky(c, upper=True)"),
        ("torch.cholesky_solve(a, c, upper=True)", "covey.cholesky_solve(c, a, upper=True)"),
        ("torch.linalg.inv_ex(a)[0]", "covey.inv(a, return_status=True)[0]"),
        ("torch.linalg.solve_ex(a, c)[0]", "covey.solve(a, c, return_status=True)[0]"),
        ("torch.linalg.eigh(c, UPLO='U')[0]", "covey.eigh(c, UPLO='U')[0]"),
        ("torch.linalg.pinv(a, rtol=0.5)", "covey.pinv(a, rtol=0.5)"),
    ],
)
def test_an_option_that_a_note_names_means_the_same(theirs, ours, noise):
    arguments = arguments_of({"a": (3, 4, 4), "c": (3, 4, 4)}, noise)
    if "torch." in theirs:
        arguments = {name: torch.from_numpy(value) for name, value in arguments.items()}
    results = as_numpy(results_of(f"theirs, ours = {theirs}, {ours}", arguments, {}))
    assert_close(results["ours"], results["theirs"])


def test_the_default_cutoffs_are_as_stated():
    # eps < 1e-15 < the small singular value < max(m, n) * eps
    a, b = np.eye(20, 2) * [1, 2e-15], np.ones(20)
    assert np.linalg.pinv(a)[1, 1] > 0
    assert covey.pinv(a)[1, 1] == linalg.pinv(a)[1, 1] == 0
    assert torch.linalg.pinv(torch.tensor(a))[1, 1] == 0
    assert linalg.lstsq(a, b)[2] == 2
    assert covey.lstsq(a, b, rcond="auto").rank == np.linalg.lstsq(a, b)[2] == 1


@pytest.mark.parametrize(
    "lstsq",
    [
        np.linalg.lstsq,
        linalg.lstsq,
        lambda a, b: torch.linalg.lstsq(torch.tensor(a), torch.tensor(b), driver="gelsd"),
    ],
    ids=["numpy", "scipy", "torch"],
)
def test_dependent_columns_need_rcond_and_still_get_their_residuals(lstsq, noise):
    a, b = noise(5, 3) * [1, 1, 0], noise(5, 2)
    x, squares, rank, _ = (np.array(result.tolist()) for result in lstsq(a, b))
    assert not np.isfinite(squares).any()
    result = covey.lstsq(a, b, rcond="auto")
    assert_close(result.x, x)
    assert_close(result.residual_norm, np.linalg.norm(a @ x - b, axis=0))
    assert result.rank == rank == 2
    with pytest.raises(covey.LinAlgError):
        covey.lstsq(a, b)


def test_covey_raises_where_scipy_warns():
    a, b = np.array([[1, 1], [1, 1 + 4e-16]]), np.ones(2)
    with pytest.warns(linalg.LinAlgWarning):
        linalg.solve(a, b)
    with pytest.raises(covey.LinAlgError):
        covey.solve(a, b)


def test_only_scipy_widens_a_determinant():
    a = np.eye(3, dtype=np.float32)[None]
    assert (linalg.det(a).dtype, covey.det(a).dtype) == (np.float64, np.float32)


def test_qr_update_appends_rows_as_scipys_qr_insert_does(noise):
    q, r = linalg.qr(noise(4, 4))
    rows = noise(2, 4)
    inserted = linalg.qr_insert(q, r, rows, 4)[1][:4]
    assert_close(covey.qr_update(r, rows), inserted / np.sign(inserted.diagonal())[:, None])


def test_a_status_names_a_cause_where_pytorchs_info_names_a_pivot():
    c = torch.diag(torch.tensor([1.0, -1.0]))
    assert torch.linalg.cholesky_ex(c).info == 2
    assert covey.cholesky(c, return_status=True)[1] == covey.Status.NOT_POSITIVE_DEFINITE


def test_coveys_error_is_numpys_and_not_pytorchs():
    with pytest.raises(np.linalg.LinAlgError) as raised:
        covey.inv(torch.zeros(2, 2))
    assert not isinstance(raised.value, torch.linalg.LinAlgError)


def test_n_vectors_for_n_matrices_are_read_as_one_matrix(noise):
    a, b = torch.tensor(noise(4, 4, 4)), torch.tensor(noise(4, 4))
    assert torch.linalg.solve(a, b).shape == (4, 4)
    assert_close(covey.solve(a, b).numpy(), torch.linalg.solve(a, b.expand(4, 4, 4)).numpy())
