"""gctrace on real runtimes, beside bpftrace timing the same functions.

bpftrace cannot time what the compiler has inlined, so it gets the functions that hold those steps,
and gctrace's default plan often measures more.
Go is left out, because return probes kill it.
"""

import os
import re
import shutil
import signal
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from measure import GCTRACE, WORKLOADS, Command, Result, run
from tracers import ANNOUNCE, BPFTRACE, bpftrace_script
from turns import Json, Pace, Period, added_per_pause, recorded, take_turns

SOURCES = WORKLOADS / "pauses"
PACE = Pace(periods=3, rounds=120, round_seconds=0.012)


@dataclass(frozen=True)
class Case:
    make: Callable[[Path], object]
    """Makes a program at this path."""
    arguments: Command
    functions: Sequence[str]
    """For bpftrace. The first is called once in each collection."""
    options: Command = ()
    """For gctrace."""


def link_boehm(program: Path) -> None:
    """Statically, which keeps the names that Debian strips from the shared library."""
    run(["gcc", "-O2", "-o", program, SOURCES / "boehm.c", "-l:libgc.a", "-lpthread"])


CPYTHON = Case(
    partial(shutil.copy, "/usr/bin/python3"),
    ["-S", SOURCES / "cpython.py"],
    ["gc_collect_main.lto_priv.0", "deduce_unreachable"],
)
CASES = {
    "cpython": CPYTHON,
    "cpython-two-functions": replace(
        CPYTHON, options=["--profile", SOURCES / "two_functions.yaml", "--runtime", "two_functions"]
    ),
    "boehm": Case(link_boehm, [], ["GC_finish_collection", "GC_stopped_mark", "GC_stop_world"]),
    "php": Case(
        partial(shutil.copy, "/usr/bin/php"),
        ["-n", SOURCES / "cycles.php"],
        ["zend_gc_collect_cycles"],
    ),
}


@contextmanager
def bpftraced(functions: Sequence[str], folder: Path, pid: int) -> Iterator[Json]:
    program = Path(os.readlink(f"/proc/{pid}/exe"))
    if not program.is_relative_to(folder.resolve()):
        raise RuntimeError(f"bpftrace would probe all who run {program}, which is no private copy")
    report: Json = {}
    command = ["bpftrace", "-e", f"{bpftrace_script(program, functions)} {ANNOUNCE}"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as tracer:
        try:
            BPFTRACE.ready(tracer)
            yield report
        finally:
            tracer.send_signal(signal.SIGINT)
            output = tracer.communicate()[0]
    report["calls"] = [int(count) for count in re.findall(r"^@n\d: (\d+)$", output, re.M)]


def check_counts(case: Case, period: Period) -> None:
    made = len(period["gctrace"].pauses()), len(period["bpftrace"].pauses())
    calls = period["bpftrace"].report["calls"]
    seen = period["gctrace"].report["collections"]["total"], *calls[:1]
    if seen != made or len(calls) != len(case.functions):
        raise RuntimeError(f"gctrace and bpftrace saw {seen} of {made} collections; calls: {calls}")


def cost_per_collection(name: str, folder: Path) -> tuple[float, Result]:
    case = CASES[name]

    def private_copy(number: int) -> Command:
        program = folder / f"{name}{number}"
        case.make(program)
        return [program, *case.arguments]

    tracers = {
        "gctrace": partial(recorded, [GCTRACE, "--max-overhead", "none", *case.options]),
        "bpftrace": partial(bpftraced, case.functions, folder),
    }
    periods = take_turns(private_copy, tracers, PACE)
    for period in periods:
        check_counts(case, period)
    ours, theirs = (statistics.mean(added_per_pause(periods, side)) / 1e3 for side in tracers)
    rows = len({row["path"] for row in periods[-1]["gctrace"].report["phases"]})
    detail = f"{ours:.1f} us, phases: {rows}; bpftrace {theirs:.1f}, phases: {len(case.functions)}"
    title = f"CPU added per collection / bpftrace's: `{name}`"
    return ours / theirs, Result(title, f"{ours / theirs:.2f} ({detail})", "", None)
