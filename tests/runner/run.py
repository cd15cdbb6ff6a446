"""Runs tests as tests/schedule says, and writes their times to test-times beside the programs."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from execution import Result, run_tests
from schedule import Mistake, Test, apply_schedule, list_tests, matching

SCHEDULE = Path(__file__).parent.parent / "schedule"
# Most tests spend much of their time waiting, for the kernel or for a timer.
JOBS_PER_CORE = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unit", type=Path, help="the program with the unit tests")
    parser.add_argument("--bpf", type=Path, help="the program with the tests under real BPF")
    parser.add_argument("--slow", action="store_true", help="run the slow tests too")
    parser.add_argument("--list", action="store_true", help="only print the names")
    parser.add_argument("patterns", nargs="*", help="run just the tests that match, slow or not")
    arguments = parser.parse_args()
    if not arguments.unit and not arguments.bpf:
        parser.error("name a program with --unit or --bpf")
    return arguments


def choose_tests(arguments: argparse.Namespace) -> list[Test]:
    unit, bpf = (list_tests(path.absolute()) if path else []
                 for path in (arguments.unit, arguments.bpf))
    for test in unit:
        test.together = True
    if bpf:
        apply_schedule(bpf, SCHEDULE)
    tests = unit + bpf
    if arguments.patterns:
        names = {test.name for pattern in arguments.patterns for test in matching(tests, pattern)}
        return [test for test in tests if test.name in names]
    return [test for test in tests if arguments.slow or not test.slow]


def run_and_show(tests: list[Test], folder: Path) -> list[Result]:
    together = [test for test in tests if test.together]
    alone = [test for test in tests if not test.together]
    jobs = int(os.environ.get("GCTRACE_TEST_JOBS", JOBS_PER_CORE * len(os.sched_getaffinity(0))))
    results = []
    for group in (run_tests(together, folder, jobs, favoured=False),
                  run_tests(alone, folder, 1, favoured=True)):
        with contextlib.closing(group):
            for result in group:
                print(f"{result.verdict:7} {result.wall_s:5.1f} s  {result.name}", flush=True)
                if result.verdict != "ok":
                    print(result.output, flush=True)
                results.append(result)
    return results


def write_times(path: Path, results: list[Result]) -> None:
    lines = [f"{result.wall_s:7.2f} {result.cpu_s:7.2f}  {result.name}\n"
             for result in sorted(results, key=lambda result: -result.wall_s)]
    path.write_text("".join([" wall_s   cpu_s  test\n"] + lines))


def conclude(results: list[Result], seconds: float) -> bool:
    """Prints the outcome, and returns whether it is a success."""
    verdicts = Counter(result.verdict for result in results)
    for result in results:
        if result.verdict != "ok":
            print(f"{result.verdict}: {result.name}")
    print(f"{verdicts['ok']} passed, {verdicts['FAILED']} failed and {verdicts['skipped']} skipped"
          f" in {seconds:.0f} s")
    if verdicts["skipped"] and os.environ.get("CI"):
        print("A skip fails in CI.")
        return False
    return bool(results) and not verdicts["FAILED"]


def main() -> int:
    arguments = parse_arguments()
    try:
        tests = choose_tests(arguments)
    except Mistake as mistake:
        print(mistake, file=sys.stderr)
        return 2
    if arguments.list:
        print(*(test.name for test in tests), sep="\n")
        return 0

    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    start = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="gctrace-run.") as folder:
        os.environ.setdefault("GCTRACE_TEST_FIXTURES", folder)
        results = run_and_show(tests, Path(folder))
    write_times((arguments.unit or arguments.bpf).with_name("test-times"), results)
    return 0 if conclude(results, time.monotonic() - start) else 1


if __name__ == "__main__":
    sys.exit(main())
