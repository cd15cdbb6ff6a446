"""What --alloc costs a program that allocates 1 GB a second, beside the runtime's own profiler.

A batch is 20 MB. The bytes + and - on stdin turn the runtime's own profiler on and off.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import CACHE, GCTRACE, WORKLOADS, Command, Interval, Result, build_go, run
from turns import Attach, Json, Pace, added_ns, recorded, take_turns

OURS = "`--alloc`"
PACE = Pace(periods=12, rounds=100, round_seconds=0.02)
PERIOD_NS = PACE.rounds * PACE.round_seconds * 1e9
BUDGET = 0.05


@contextmanager
def own_profiler(pid: int) -> Iterator[Json]:
    commands = Path(f"/proc/{pid}/fd/0")
    commands.write_text("+")
    yield {}
    commands.write_text("-")


def compare(runtime: str, command: Command, limit: float, peer: str = "") -> Iterator[Result]:
    tracers: dict[str, Attach] = {OURS: partial(recorded, [GCTRACE, "--alloc"])}
    tracers |= {peer: own_profiler} if peer else {}
    periods = take_turns(lambda _: command, tracers, PACE)
    if not all(period[OURS].report["allocations"] for period in periods):
        raise RuntimeError(f"--alloc saw nothing in {runtime}")
    for name in tracers:
        shares = [added_ns(period, name) / PERIOD_NS for period in periods]
        share = Interval.of(shares, cycle=len(tracers) + 1)
        yield Result(
            f"{name}: share of a core that {runtime} loses at 1 GB/s",
            f"{share:+.1%}",
            f"at most {limit:.0%}" if name == OURS else "",
            share.is_under(limit),
        )


def measure(folder: Path) -> Iterator[Result]:
    jdk = CACHE / "jdk25/bin"
    run([jdk / "javac", "-d", folder, WORKLOADS / "Allocating.java"])
    options = ["-XX:+UseG1GC", "-Xms512m", "-Xmx512m"]
    java: Command = [jdk / "java", *options, "-cp", folder, "Allocating"]
    yield from compare("HotSpot", java, 0.02, "JFR's allocation events")
    node = [CACHE / "node24/bin/node", WORKLOADS / "allocating.js"]
    yield from compare("Node", node, BUDGET, "V8's sampling profiler")
    go = build_go(WORKLOADS / "allocating.go", folder / "allocating")
    yield from compare("Go with pprof", [go, "524288"], BUDGET)
    yield from compare("Go without pprof", [go, "0"], BUDGET)
