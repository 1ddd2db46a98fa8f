"""The C++ test program's exit status says whether its run showed anything."""

import re

import pytest

ONE_TEST = "-tc=a buffer of CUDA's complex types needs no cast"


@pytest.fixture
def program(root, run):
    """Runs it where no GPU is visible, and returns the output, which must end on the tally."""

    def call(*arguments, fails=False):
        output = run(
            root / "bazel-bin/tests/test", *arguments, fails=fails, CUDA_VISIBLE_DEVICES=""
        )
        assert re.fullmatch(r"\d+ passed, 0 failed, \d+ skipped", output.splitlines()[-1])
        return output

    return call


def test_a_run_that_skips_every_test_fails(program):
    assert "this machine lacks the targets" in program("--on=gpu", fails=True)


@pytest.mark.parametrize("choice", ["-tc=no such test", "--first=1000000"])
def test_a_filter_that_matches_no_test_fails(program, choice):
    assert "none matches the filters" in program("--on=reference", choice, fails=True)


def test_a_misspelt_target_fails_even_beside_a_sound_one(program):
    output = program("--on=reference", "--on=gpus", ONE_TEST, fails=True)
    assert "--on=gpus matches no target" in output


def test_skipped_tests_beside_one_that_passes_are_no_failure(program):
    output = program("--on=reference", "--on=gpu", ONE_TEST)
    assert "gpu-automatic: skipped" in output
    assert output.splitlines()[-1].startswith("1 passed")


@pytest.mark.parametrize("target", ["reference", "gpu"])
@pytest.mark.parametrize(
    "option", ["--help", "--version", "--count", "--list-test-cases", "--list-test-suites"]
)
def test_a_question_succeeds_without_running_a_test(program, target, option):
    assert program(f"--on={target}", option).splitlines()[-1].startswith("0 passed")
