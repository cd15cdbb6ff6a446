"""How close the figures of a sampled process come to those of a twin that is probed throughout."""

import itertools
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean

from agent import serving
from builds import BUILDS, BUSY
from measure import GCTRACE, WORKLOADS, Command, Result, at_most, chosen
from runtimes import Work, twins, work_for
from turns import Copy, Json, Side, recorded, started

EXACT: Command = [GCTRACE, "--max-overhead", "none"]
AS_THE_AGENT: Command = [GCTRACE, "--max-overhead", "0.5"]
SECONDS, COUNTING_SECONDS, HURRIED_SECONDS = 30, 8, 12
# A kind with less of the collector's time is left out, as is a phase with less of its kind's.
LEAST_KIND, LEAST_PHASE = 0.05, 0.01
HURRIED_RATE = 2000
TICK_MS = time.clock_getres(6) * 1e3  # CLOCK_MONOTONIC_COARSE


@dataclass(frozen=True)
class Traced:
    process: Json
    work: Work

    def collections_per_batch(self) -> float:
        return float(self.process["collections"]["total"] / self.work.batches)


def side_by_side(command: Command, exact: Command, sampled: Command) -> tuple[Traced, Traced]:
    with twins(command) as (one, other, pool):
        with recorded(exact, one.child.pid) as first, recorded(sampled, other.child.pid) as second:
            works = list(pool.map(work_for, (one, other), itertools.repeat(SECONDS)))
    return Traced(first, works[0]), Traced(second, works[1])


def self_ns(row: Json) -> int:
    return int(row.get("estimated_self_ns", row["self_ns"]))


def kinds_ns(process: Json) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in process["phases"]:
        totals[row["kind"]] += self_ns(row) + row.get("unexplained_ns", 0)
    return totals


def shares(runtime: str, held: list[bool], folder: Path) -> Iterator[Result]:
    """Adds to `held` whether each stated interval holds the exact share."""
    exact, sampled = side_by_side(BUILDS[runtime](folder), EXACT, AS_THE_AGENT)
    whole, estimated = kinds_ns(exact.process), kinds_ns(sampled.process)
    rows = {(row["path"], row["kind"]): row for row in sampled.process["phases"]}
    misses = {}
    for row in exact.process["phases"]:
        kind, ours = row["kind"], rows.get((row["path"], row["kind"]), {"self_ns": 0})
        if whole[kind] < LEAST_KIND * whole.total() or self_ns(row) < LEAST_PHASE * whole[kind]:
            continue
        miss = abs(self_ns(ours) / estimated[kind] - self_ns(row) / whole[kind])
        misses[f"{row['path']} of {kind}"] = miss
        if "error_ns" in ours:
            held.append(miss <= ours["error_ns"] / estimated[kind])
    worst = max(misses, key=misses.__getitem__)
    title = f"`{runtime}`: points by which a phase's share is off"
    yield at_most(title, 100 * misses[worst], 3, f"the worst of {len(misses)}: {worst}")
    if sampled.process.get("estimated", {}).get("collections"):
        off = abs(sampled.collections_per_batch() / exact.collections_per_batch() - 1)
        error = sampled.process["estimated"]["collections_error"]
        stated = f"it states {error / sampled.process['collections']['total']:.1%}"
        yield at_most("The same: % by which the collections are off", 100 * off, 5, stated)


def own_count(runtime: str, folder: Path) -> Iterator[Result]:
    with started(BUSY[runtime](folder), pinned=False) as copy:
        before = int(work_for(copy, 1).last_line)
        with recorded(AS_THE_AGENT, copy.child.pid) as process:
            theirs = int(work_for(copy, COUNTING_SECONDS).last_line) - before
    counts = process["collections"]
    ours = counts["by_kind"]["minor"] if runtime == "ocaml" else counts["total"]
    # Erlang may collect a few times between its reading and its answer.
    met = abs(ours - theirs) <= (5 if runtime == "erlang" else 0)
    yield Result(f"`{runtime}`: collections", f"{ours:,}", f"{theirs:,}, as it says", met)


def calls(folder: Path) -> Iterator[Result]:
    both = side_by_side(BUILDS["cpython"](folder), [*EXACT, "--count"], [GCTRACE, "--count"])
    rows = [row for one in both for row in one.process["counters"]]
    exact, ours = (row["by_kind"] for row in rows if row["name"] == "visit_reachable")
    for kind in ("gen0", "gen1"):
        detail = f"{ours[kind]:,.0f} against {exact[kind]:,.0f}"
        title = f"`--count`: % by which the calls in a `{kind}` are off"
        yield at_most(title, 100 * abs(ours[kind] / exact[kind] - 1), 10, detail)


def hurry(copy: Copy) -> Side:
    side, end = Side(), time.monotonic() + HURRIED_SECONDS
    while time.monotonic() < end:
        side.batches.append(copy.work())
    return side


def long_pauses(_: Path) -> Iterator[Result]:
    command = ["/usr/bin/python3", "-S", WORKLOADS / "pauses/hurried.py", str(HURRIED_RATE)]
    with started(command) as copy:
        copy.work()
        with serving("-p", str(copy.child.pid)) as agent:
            agent.await_targets(1)
            full = hurry(copy).pauses("gen2")
            time.sleep(0.1)
            pattern = r'^\w+_duration_seconds_count.*/move_unreachable",kind="gen2".* (\d+)$'
            seen = max(map(int, re.findall(pattern, agent.scrape().decode(), re.M)))
        with recorded(AS_THE_AGENT, copy.child.pid) as process:
            theirs = hurry(copy).pauses("gen2")
    title = f"Full collections among {HURRIED_RATE:,} young ones a second, under `serve`"
    value = f"{seen} of {len(full)} have phases; the shortest {min(full) / 1e6:.0f} ms"
    yield Result(title, value, "all", seen == len(full))
    ours = [pause for pause in process["events"]["pauses"] if pause["kind"] == "gen2"]
    off = max(abs(pause["duration_ns"] - ns) for pause, ns in zip(ours, theirs, strict=True))
    yield at_most("The same: ms by which a length is off", off / 1e6, TICK_MS, "the worst")


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    held: list[bool] = []
    cases: dict[str, Callable[[Path], Iterator[Result]]] = {
        "long-pauses": long_pauses,
        **{name: partial(shares, name, held) for name in ("cpython", "pypy", "ruby", "go")},
        **{name: partial(own_count, name) for name in BUSY},
        "count": calls,
    }
    for case in chosen(cases, pattern).values():
        yield from case(folder)
    if held:
        value = f"{sum(held)} of {len(held)}"
        yield Result("Stated intervals that hold", value, "9 in 10", mean(held) >= 0.9)
