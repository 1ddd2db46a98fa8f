"""Disables each barrier in the kernels in turn, and shows that a test then fails.

    ./dev bazel build //tests:races && ./dev python tools/barriers.py [TEXT]

The kernels run on host threads under ThreadSanitizer, where COVEY_SKIP_BARRIER names a line whose
barrier does nothing. TEXT keeps the barriers whose place holds it. A barrier that survives is
either needless or untested.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TARGETS = ("host-automatic", "host-block", "host-global")


class Test(NamedTuple):
    seconds: float
    target: str
    name: str


def barriers() -> list[str]:
    return [
        f"{path.relative_to(ROOT)}:{number}"
        for path in sorted(ROOT.glob("kernels/**/*.h"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if re.search(r"\.sync\(\);  //", line)
    ]


def run(*arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [ROOT / "bazel-bin/tests/races", *arguments],
        env=os.environ | environment | {"TSAN_OPTIONS": "halt_on_error=1:symbolize=0"},
        capture_output=True,
        text=True,
        check=False,
    )


def tests_that_reach(target: str) -> list[tuple[str, Test]]:
    done = run(f"--on={target}", "--duration", COVEY_LIST_BARRIERS="1")
    if done.returncode != 0:
        raise SystemExit(f"The tests fail on {target} with every barrier in place")
    pairs: list[tuple[str, Test]] = []
    reached: set[str] = set()
    for line in done.stdout.splitlines():
        if place := re.fullmatch(r"barrier .*?(kernels/.*)", line):
            reached.add(place[1])
        elif timed := re.fullmatch(r"([\d.]+) s: (.*)", line):
            pairs += [(barrier, Test(float(timed[1]), target, timed[2])) for barrier in reached]
            reached = set()
    return pairs


def first_to_notice(barrier: str, tests: list[Test]) -> bool:
    for test in sorted(tests):
        name = test.name.replace(",", "\\,")
        done = run(f"--on={test.target}", f"-tc={name}", COVEY_SKIP_BARRIER=barrier)
        if done.returncode != 0:
            how = "a race" if "data race" in done.stderr else "a failure"
            print(f"{barrier}: {how} in '{test.name}' on {test.target}", flush=True)
            return True
    print(f"{barrier}: SURVIVES the {len(tests)} tests that reach it", flush=True)
    return False


def main() -> int:
    chosen = [place for place in barriers() if all(text in place for text in sys.argv[1:])]
    reaching: defaultdict[str, list[Test]] = defaultdict(list)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for pairs in pool.map(tests_that_reach, TARGETS):
            for barrier, test in pairs:
                reaching[barrier].append(test)
        if unlisted := reaching.keys() - set(barriers()):
            raise SystemExit(f"These barriers lack their comment: {', '.join(unlisted)}")
        noticed = sum(pool.map(lambda place: first_to_notice(place, reaching[place]), chosen))
    print(f"The tests notice the loss of {noticed} of {len(chosen)} barriers")
    return 0 if noticed == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
