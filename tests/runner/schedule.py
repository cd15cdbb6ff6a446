"""Which tests a Criterion program has, and what tests/schedule says about each."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

MARKS = {"slow": "slow", "together": "together", "own pids": "own_pids"}
WILDCARDS = {"*": ".*", "?": ".", "@(": "(?:", "|": "|", ")": ")"}


class Mistake(Exception):
    """A pattern or a schedule is wrong, so no test runs."""


@dataclass
class Test:
    program: Path
    name: str
    slow: bool = False
    together: bool = False
    own_pids: bool = False


def list_tests(program: Path) -> list[Test]:
    listing = subprocess.check_output([program, "--list"], errors="replace")
    tests, suite = [], ""
    for line in listing.splitlines():
        if heading := re.match(r"(\w+): ", line):
            suite = heading[1]
        else:
            tests.append(Test(program, f"{suite}/{line.split()[1]}"))
    return tests


def matching(tests: list[Test], pattern: str) -> list[Test]:
    """The pattern is a shell's, with *, ? and @(ONE|OTHER). It must match a test."""
    expression = re.sub(r"@\(|.", lambda part: WILDCARDS.get(part[0], re.escape(part[0])), pattern)
    try:
        found = [test for test in tests if re.fullmatch(expression, test.name)]
    except re.error:
        raise Mistake(f"the brackets in {pattern} do not pair up") from None
    if not found:
        raise Mistake(f"no test matches {pattern}")
    return found


def apply_schedule(tests: list[Test], schedule: Path) -> None:
    mark = None
    for number, line in enumerate(schedule.read_text().splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if line.startswith("["):
                mark = MARKS.get(line.strip("[]"))
            if not mark:
                raise Mistake(f"the sections are: {', '.join(MARKS)}")
            if not line.startswith("["):
                for test in matching(tests, line.removeprefix("!")):
                    setattr(test, mark, not line.startswith("!"))
        except Mistake as mistake:
            raise Mistake(f"{schedule}:{number}: {mistake}") from None
