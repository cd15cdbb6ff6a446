"""The benchmark: run.py [PART[:CASE]]... prints a Markdown table, and fails if a target is missed.

CASE may have wildcards, as in pauses:cpython*.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import allocation
import budget
import estimates
import fleet
import modes
import pauses
import peers
import planning
import runtimes
import steps
from measure import Result

PARTS_WITH_CASES: dict[str, Callable[[Path, str], Iterator[Result]]] = {
    "pauses": pauses.measure,
    "peers": peers.measure,
    "steps": steps.measure,
    "runtimes": runtimes.measure,
    "estimates": estimates.measure,
}
WHOLE_PARTS: dict[str, Callable[[Path], Iterator[Result]]] = {
    "planning": planning.measure,
    "budget": budget.measure,
    "modes": modes.measure,
    "allocation": allocation.measure,
    "fleet": fleet.measure,
}


def is_known(word: str) -> bool:
    return word in WHOLE_PARTS or word.partition(":")[0] in PARTS_WITH_CASES


def results(word: str) -> Iterator[Result]:
    name, _, pattern = word.partition(":")
    # bpftrace probes every process that maps a file, so it gets only programs in this folder.
    with tempfile.TemporaryDirectory(prefix="gctrace-bench.") as folder:
        if name in WHOLE_PARTS:
            yield from WHOLE_PARTS[name](Path(folder))
        else:
            yield from PARTS_WITH_CASES[name](Path(folder), pattern or "*")


def verdict(result: Result) -> str:
    if not result.target:
        return ""
    if result.met is None:
        return "not resolved"
    if result.is_aim:
        return "aim reached" if result.met else "aim not reached"
    return "met" if result.met else "MISSED"


def main() -> int:
    words = sys.argv[1:] or [*PARTS_WITH_CASES, *WHOLE_PARTS]
    if not all(map(is_known, words)):
        names = [f"{name}[:CASE]" for name in PARTS_WITH_CASES] + list(WHOLE_PARTS)
        print(f"the parts are: {', '.join(names)}", file=sys.stderr)
        return 2
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    verdicts = []
    for word in words:
        for row in results(word):
            verdicts.append(verdict(row))
            print(f"| {row.measure} | {row.value} | {row.target} | {verdicts[-1]} |", flush=True)
    return 1 if "MISSED" in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
