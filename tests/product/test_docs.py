"""A Python sample in the docs is run. Any other is part of a file that the tests build."""

import re
from pathlib import Path

import covey
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The recipes' blocks build on each other, so test_recipes.py runs them in order.
PAGES_OF_SEPARATE_SAMPLES = [page for page in PAGES if page.name != "recipes.md"]
BUILT = [
    "examples/*.c*",
    "examples/*.h",
    "tests/docs_test.cc",
    "tests/product/[cb]*/*",
    "lib/operations/*.cc",
]


def samples(*languages, pages=PAGES):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in pages
        for number, (language, code) in enumerate(
            re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)
        )
        if language in languages
    ]


def squeezed(code):
    return " ".join(code.split())


@pytest.mark.parametrize("code", samples("c", "cpp", "cuda", "cmake", "starlark"))
def test_a_compiled_sample_is_taken_from_a_source(code):
    sources = [squeezed(path.read_text()) for pattern in BUILT for path in ROOT.glob(pattern)]
    assert any(squeezed(code) in source for source in sources)


@pytest.mark.parametrize("code", samples("python", pages=PAGES_OF_SEPARATE_SAMPLES))
def test_a_python_sample_runs(code):
    random = np.random.default_rng(1)
    a, b = random.random((9, 4, 4)) + 2 * np.eye(4), random.random((9, 4, 1))
    given = {"a": a, "b": b, "rows": b.mT, "covariances": a @ a.mT}
    exec(code, {"covey": covey, **given})  # noqa: S102


def test_no_sample_hides_under_another_language():
    assert samples("", "cxx", "py", "bazel") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\(([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
