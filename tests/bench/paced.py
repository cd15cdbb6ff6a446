"""CPython at a set rate of collections: what the probes cost, and what the budget leaves of them.

At a known rate, the slowdown is the CPU time added to one collection times that rate. That can be
measured far more closely than a ratio of throughputs.
"""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from agent import serving
from measure import GCTRACE, WORKLOADS, Command, Interval, Result
from turns import Attach, Json, Pace, Side, added_per_pause, recorded, started, take_turns

PYTHON: Command = ["/usr/bin/python3", "-S"]
LIMIT = 0.01
STEADY_RATE, HURRIED_RATE = 200, 2000
STEADY_PACE = Pace(periods=8, rounds=2 * STEADY_RATE, round_seconds=1 / STEADY_RATE)
# Long enough to use up what the budget starts with, which is most under `serve`.
HURRIED_SECONDS = 12
LONG_PAUSE_NS = 10_000_000
MAIN_STEP = "move_unreachable"


@contextmanager
def scraped(pid: int) -> Iterator[Json]:
    """Gives the metrics that `serve` has at the end, and their text."""
    report: Json = {}
    with serving("-p", str(pid)) as agent:
        agent.await_targets(1)
        yield report
        report.update(agent.metrics(), text=agent.scrape().decode())


def check_count(seen: float, side: Side) -> None:
    if seen != len(side.pauses()):
        raise RuntimeError(f"gctrace saw {seen:.0f} of {len(side.pauses())} collections")


def steady() -> Iterator[Result]:
    command = [*PYTHON, WORKLOADS / "pauses/cpython.py", "0"]
    periods = take_turns(lambda _: command, {"serve": scraped}, STEADY_PACE)
    sides = [period["serve"] for period in periods]
    for side in sides:
        check_count(sum(side.report["collections_total"]), side)
    added = added_per_pause(periods, "serve")
    share = Interval.of([ns / 1e9 * STEADY_RATE for ns in added], cycle=2)
    rate = statistics.mean(len(side.pauses()) / side.seconds for side in sides)
    yield Result(
        f"`serve`: slowdown of CPython with {STEADY_RATE} collections a second",
        f"{share:.2%} ({statistics.mean(added) / 1e3:.1f} us each; it ran {rate:.0f} a second)",
        f"under {LIMIT:.0%}",
        share.is_under(LIMIT),
    )
    coverage = min(ratio for side in sides for ratio in side.report["phase_coverage_ratio"])
    printed = STEADY_RATE * statistics.mean(
        side.report["overhead_seconds_total"][0] / len(side.pauses()) for side in sides
    )
    # A period ends before the budget's savings do. They last only if it spends less than it gains.
    yield Result(
        "The same: least coverage of a phase; the overhead that the budget counts",
        f"{coverage:.1%}; {printed:.2%}",
        f"100%; under {LIMIT:.0%}",
        coverage == 1 and printed < LIMIT,
    )


def hurry(attach: Attach) -> Side:
    side = Side()
    with started([*PYTHON, WORKLOADS / "pauses/hurried.py", str(HURRIED_RATE)]) as copy:
        copy.work()
        with attach(copy.child.pid) as side.report:
            start = time.monotonic()
            while side.seconds < HURRIED_SECONDS:
                side.batches.append(copy.work())
                side.seconds = time.monotonic() - start
    if min(side.pauses("gen2")) <= LONG_PAUSE_NS:
        raise RuntimeError("a full collection took under 10 ms: give hurried.py more objects")
    return side


def young_rate(side: Side) -> float:
    return len(side.pauses("gen0")) / (side.seconds - sum(side.pauses("gen2")) / 1e9)


def verdict(side: Side, kept_breakdown: bool) -> bool | None:
    """Keeping it proves nothing if the machine was too busy to reach the rate."""
    return None if kept_breakdown and young_rate(side) < 0.9 * HURRIED_RATE else kept_breakdown


def describe(side: Side, with_steps: int) -> str:
    full = side.pauses("gen2")
    return (
        f"{with_steps} of {len(full)} have `{MAIN_STEP}`; the shortest {min(full) / 1e6:.0f} ms; "
        f"it ran {young_rate(side):,.0f} young ones a second"
    )


def hurried() -> Iterator[Result]:
    side = hurry(partial(recorded, [GCTRACE]))
    check_count(side.report["collections"]["total"], side)
    rows = [row for row in side.report["phases"] if row["kind"] == "gen2"]
    with_steps = max((row["count"] for row in rows if MAIN_STEP in row["path"]), default=0)
    unarmed_ns = sum(row["unarmed_ns"] for row in rows)
    yield Result(
        f"CPython with {HURRIED_RATE:,} young collections a second, default budget: long pauses",
        f"{unarmed_ns / 1e6:.1f} ms not armed ({describe(side, with_steps)})",
        "all keep their breakdown",
        verdict(side, unarmed_ns == 0 and with_steps >= len(side.pauses("gen2"))),
    )


def hurried_under_serve() -> Iterator[Result]:
    side = hurry(scraped)
    check_count(sum(side.report["collections_total"]), side)
    pattern = r"^gctrace_phase_duration_seconds_count(.*) (\d+)$"
    series = re.findall(pattern, side.report["text"], re.M)
    with_steps = max(
        (int(count) for labels, count in series if MAIN_STEP in labels and '"gen2"' in labels),
        default=0,
    )
    yield Result(
        f"CPython with {HURRIED_RATE:,} young collections a second, under `serve`: long pauses",
        describe(side, with_steps),
        "aim: all keep their breakdown",
        verdict(side, with_steps >= len(side.pauses("gen2"))),
        is_aim=True,
    )


CASES: dict[str, Callable[[], Iterator[Result]]] = {
    "paced-200": steady,
    "paced-2000": hurried,
    "paced-2000-serve": hurried_under_serve,
}
