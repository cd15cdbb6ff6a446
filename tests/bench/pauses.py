"""What gctrace reports of short pauses, and adds to them, against the same work untraced."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import release
from builds import without_debug_file
from measure import (
    CACHE,
    GCTRACE,
    WORKLOADS,
    Command,
    Interval,
    Result,
    at_most,
    build_go,
    chosen,
    run,
    within_factor,
)
from turns import UNTRACED, Attach, Json, Pace, Period, added_per_pause, recorded, take_turns

SOURCES = WORKLOADS / "pauses"
OURS, RELEASE = "gctrace", "release"
PACE = Pace(periods=6, rounds=50, round_seconds=0.024)

# The workload leaves no garbage, so a young collection has work only for these.
WORKING_STEPS = ("update_refs", "subtract_refs", "move_unreachable", "untrack_tuples")


def cpython(python: str | Path) -> Command:
    return [python, "-S", SOURCES / "cpython.py"]


def ruby(interpreter: str | Path, folder: Path) -> Command:
    run(["gcc", "-O2", "-shared", "-fPIC", "-o", folder / "batches.so", SOURCES / "batches.c"])
    return [interpreter, "--disable-gems", SOURCES / "lazy.rb", folder / "batches.so"]


@dataclass(frozen=True)
class Case:
    build: Callable[[Path], Command]
    kinds: Mapping[str, Sequence[str]]
    """For each kind or path of gctrace's, the program's own names for those pauses."""
    has_steps: bool = False
    beside_release: bool = False


def same_names(*names: str) -> dict[str, list[str]]:
    return {name: [name] for name in names}


GENERATIONS = same_names("gen0", "gen1")
CASES = {
    "cpython": Case(
        lambda _: cpython("/usr/bin/python3"), GENERATIONS, has_steps=True, beside_release=True
    ),
    "cpython-no-steps": Case(
        lambda folder: cpython(without_debug_file("/usr/bin/python3", folder)), GENERATIONS
    ),
    "cpython-conda": Case(
        lambda _: cpython(CACHE / "py313/bin/python3"), GENERATIONS, has_steps=True
    ),
    "pypy": Case(
        lambda _: ["env", "PYPY_GC_NURSERY=1M", "/usr/bin/pypy3", SOURCES / "pypy.py"],
        same_names("minor"),
    ),
    "ruby": Case(partial(ruby, "/usr/bin/ruby"), {"pause": ["start", "continue"]}),
    # This release sweeps the whole of so small a heap in the pause that starts the cycle.
    "ruby-conda": Case(partial(ruby, CACHE / "ruby4/bin/ruby"), same_names("start")),
    "php": Case(
        lambda _: ["/usr/bin/php", "-n", SOURCES / "cycles.php"], same_names("collect_cycles")
    ),
    "go": Case(
        lambda folder: [build_go(SOURCES / "stops.go", folder / "stops")],
        same_names("sweep_termination", "mark_termination"),
    ),
}


def pause_row(process: Json, kind: str) -> Json:
    """Where several rows have the name, the one with most of the pauses."""
    rows: list[Json] = [
        row
        for row in process["phases"]
        if "/" not in row["path"] and kind in (row["kind"], row["path"]) and row["count"]
    ]
    if not rows:
        raise RuntimeError(f"gctrace reported no {kind} pause of {process['command']}")
    return max(rows, key=lambda row: int(row["count"]))


def exact_counts(name: str, periods: Sequence[Period]) -> Result:
    sides = [period[OURS] for period in periods]
    seen = [side.report["pauses"]["count"] for side in sides]
    made = [len(side.pauses()) for side in sides]
    return Result(
        f"`{name}`: pauses counted", f"{sum(seen):,}", f"{sum(made):,}, its own count", seen == made
    )


def reported_median(kind: str, own_names: Sequence[str], periods: Sequence[Period]) -> Result:
    reported = [pause_row(period[OURS].report, kind)["p50_ns"] / 1e3 for period in periods]
    untraced, traced = (
        [statistics.median(period[side].pauses(*own_names)) / 1e3 for period in periods]
        for side in (UNTRACED, OURS)
    )
    truth = statistics.median(untraced)
    error = statistics.median(ours - plain for ours, plain in zip(reported, untraced))
    return Result(
        f"The same: median of `{kind}`, reported less untraced",
        f"{error:+.1f} us, {error / truth:+.0%} ({truth:.1f} us untraced; "
        f"{statistics.median(traced):.1f} by its own clock while traced)",
        "within 15% or 5 us",
        abs(error) <= max(5, 0.15 * truth),
    )


def empty_step_shares(period: Period) -> dict[str, float]:
    """Of the untraced collection, for each empty step that is shown as a figure."""
    young = period[UNTRACED].pauses("gen0")
    return {
        row["path"].partition("/")[2]: row["self_ns"] / len(young) / statistics.median(young)
        for row in period[OURS].report["phases"]
        if row["kind"] == "gen0" and "/" in row["path"]
        if not row.get("below_probe_cost")
        if not any(step in row["path"] for step in WORKING_STEPS)
    }


def empty_steps(periods: Sequence[Period]) -> Result:
    rows = (row for period in periods for row in period[OURS].report["phases"])
    if not any(step in row["path"] for row in rows for step in WORKING_STEPS):
        raise RuntimeError("gctrace reported no step of CPython; are its debug symbols installed?")
    shown = [empty_step_shares(period) for period in periods]
    shares = {
        step: statistics.median(some.get(step, 0) for some in shown)
        for step in set().union(*shown)
    }
    worst = max(shares, key=shares.__getitem__, default=None)
    return Result(
        "The same: largest empty step / a young collection",
        f"{shares[worst]:.1%} (`{worst}`)" if worst else "none is shown as a figure",
        "under 2%, or no figure",
        not worst or shares[worst] < 0.02,
    )


def against_release(periods: Sequence[Period]) -> Result:
    title = f"The same: CPU added per collection / that of release {release.COMMIT}"
    if RELEASE not in periods[0]:
        return Result(title, "not measured: no git history to build it from", "at most 0.33", None)
    ours, theirs = (statistics.median(added_per_pause(periods, side)) for side in (OURS, RELEASE))
    detail = f"{ours / 1e3:.1f} us against {theirs / 1e3:.1f} us"
    return at_most(title, ours / theirs, 1 / 3, detail, aim=0.1)


def printed_overhead(periods: Sequence[Period]) -> Result:
    title = "The same: printed overhead / measured"
    reports = [period[OURS].report for period in periods]
    pauses = sum(len(period[OURS].pauses()) for period in periods)
    printed = sum(report["overhead"]["estimated_ns"] for report in reports) / pauses / 1e3
    hits = sum(report["overhead"]["hits"] for report in reports) / pauses
    coverage = statistics.mean(
        min(row["coverage"] for row in report["phases"]) for report in reports
    )
    added = Interval.of([ns / 1e3 for ns in added_per_pause(periods, OURS)], len(periods[0]))
    detail = f"{printed:.1f} us a pause against {added:.1f}; {hits:.1f} hits"
    if coverage < 0.995:
        detail += f"; least coverage {coverage:.0%}"
    is_usable = added.low > added.mean / 1.5
    is_surely_wrong = not added.low / 1.5 <= printed <= added.high * 1.5
    if added.mean > 0 and (is_usable or is_surely_wrong):
        return within_factor(title, printed / added.mean, detail)
    return Result(title, f"too noisy to tell ({detail})", "0.67 to 1.5", None)


def tracers_for(case: Case) -> dict[str, Attach]:
    tracers: dict[str, Attach] = {OURS: partial(recorded, [GCTRACE])}
    if case.beside_release and (earlier := release.binary()):
        # Its budget would hide what a probed collection costs.
        tracers[RELEASE] = partial(recorded, [earlier, "--max-overhead", "none"])
    return tracers


def measure_case(name: str, case: Case, folder: Path) -> Iterator[Result]:
    command = case.build(folder)
    periods = take_turns(lambda _: command, tracers_for(case), PACE)
    yield exact_counts(name, periods)
    for kind, own_names in case.kinds.items():
        yield reported_median(kind, own_names, periods)
    if case.has_steps:
        yield empty_steps(periods)
    if case.beside_release:
        yield against_release(periods)
    yield printed_overhead(periods)


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    for name, case in chosen(CASES, pattern).items():
        yield from measure_case(name, case, folder)
