"""The single-stepped probe hits in a collection, for the default plan of every tested build."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from builds import BUILDS
from measure import GCTRACE, Command, Result, chosen
from turns import Json, recorded, started

LEAST_COLLECTIONS = 3
BATCHES = (4, 16, 64)  # each is tried if the one before had too few collections


@dataclass(frozen=True)
class Allowance:
    hits: float
    """At most, in a collection."""
    reason: str
    """Names the site, and says why no emulated instruction will do."""


# The stepped hits that must stay, by the build's name in builds.py.
LOOP = "the step's loop is entered from a join, with no branch or call before it"
EXIT = "the function ends in a loop or an indirect call, and not all its callers are known"
EXCEPTIONS: dict[str, Allowance] = {
    "cpython-no-steps": Allowance(1, f"a step: {LOOP}"),
    "cpython-313-stripped": Allowance(1, f"a step: {LOOP}"),
    "cpython-314-stripped": Allowance(1, f"a step: {LOOP}"),
    "cpython-314t": Allowance(1, "the end of `world_stopped`: the call returns into a join"),
    "moarvm": Allowance(4, f"the end of `gc`, once for each thread that asks for a run: {EXIT}"),
    "d": Allowance(2, f"the ends of `fullcollect` and `sweep`: {EXIT}"),
    "d-ldc-static": Allowance(1, f"the end of `fullcollect`: {EXIT}"),
    "d-gdc-shared": Allowance(1, f"the end of `sweep`: {EXIT}"),
    "hotspot-17-serial": Allowance(2, f"the end of `collect`, and its kind: {EXIT}"),
    "hotspot-17-z": Allowance(2, f"the end of `collect`: {EXIT}"),
    "v8-official": Allowance(6, f"the ends of `incremental_step` and `concurrent_mark`: {EXIT}"),
    "dotnet": Allowance(1, "the end of `time_to_suspend`: the call returns into a join"),
}
ASSISTS = Allowance(100, "the exits of `mark_assist`, which end in a store after a join")


def record(command: Command) -> Json:
    with started(command, pinned=False) as copy:
        copy.ask()
        for batches in BATCHES:
            # The budget would disarm a costly probe, and so hide it.
            with recorded([GCTRACE, "--max-overhead", "none"], copy.child.pid) as process:
                for _ in range(batches):
                    copy.ask()
            if process["collections"]["total"] >= LEAST_COLLECTIONS:
                return process
    raise RuntimeError(f"gctrace saw too few collections of {process['command']}")


def stepped_hits(name: str, process: Json) -> Result:
    title = f"Single-stepped hits per collection: `{name}`"
    allowed = ASSISTS if name.partition("-")[0] == "go" else EXCEPTIONS.get(name)
    target = f"at most {allowed.hits:g}: {allowed.reason}" if allowed else "0"
    collections, overhead = process["collections"]["total"], process["overhead"]
    detail = f"of {overhead['hits'] / collections:.1f} hits; {collections:,} collections"
    if "stepped_hits" not in overhead:
        return Result(title, f"not in the recording ({detail})", target, None)
    stepped = overhead["stepped_hits"] / collections
    met = stepped <= (allowed.hits if allowed else 0)
    return Result(title, f"{stepped:.3g} ({detail})", target, met)


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    for name, build in chosen(BUILDS, pattern).items():
        yield stepped_hits(name, record(build(folder)))
