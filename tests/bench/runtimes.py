"""What gctrace costs each runtime on a workload that does little but allocate.

Two copies work side by side, and one is traced. Taking turns would not do: the budget is a share of
wall time, so a process that rests half the time may spend double while it works. Cores can differ
in speed, so the two keep changing places.

Processes differ too, and drift, so the tracer changes copies after each period. A period gives one
sample: the traced copy's CPU time over its twin's. Both do the same batches, since some batches
have a full collection and others none.
"""

import itertools
import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agent import cpu_seconds, serving
from builds import BUILDS, BUSY
from measure import GCTRACE, Command, Interval, Result, chosen
from turns import Copy, recorded, started

SWAP_SECONDS, WARM_UP_SECONDS = 0.02, 3


@dataclass(frozen=True)
class Work:
    batches: int
    last_line: bytes


def work_for(copy: Copy, seconds: float) -> Work:
    end, batches, line = time.monotonic() + seconds, 0, b""
    while time.monotonic() < end:
        line = copy.ask()
        batches += 1
    return Work(batches, line)


def work_alike(copies: Sequence[Copy], seconds: float, pool: Executor) -> list[float]:
    """The CPU time of each copy. At the end the one that is behind catches up."""
    before = [cpu_seconds(copy.child.pid) for copy in copies]
    done = [work.batches for work in pool.map(work_for, copies, itertools.repeat(seconds))]
    for copy, batches in zip(copies, done):
        for _ in range(max(done) - batches):
            copy.ask()
    return [cpu_seconds(copy.child.pid) - start for copy, start in zip(copies, before)]


@contextmanager
def served(pid: int) -> Iterator[None]:
    with serving("-p", str(pid)) as agent:
        agent.await_targets(1)
        yield
        if not sum(agent.metrics()["collections_total"]):
            raise RuntimeError("the agent saw no collection")


@contextmanager
def plainly_traced(pid: int) -> Iterator[None]:
    with recorded([GCTRACE], pid) as process:
        yield
    if not process["collections"]["total"]:
        raise RuntimeError("the trace saw no collection")


@dataclass(frozen=True)
class Way:
    title: str
    attach: Callable[[int], AbstractContextManager[None]]
    limit: float
    periods: int
    settling_seconds: float
    """Left out of each period, because the budget starts with some credit."""
    seconds: float


WAYS = [
    Way("`serve`", served, 0.005, periods=6, settling_seconds=5, seconds=4),
    Way("A plain trace", plainly_traced, 0.05, periods=6, settling_seconds=0.5, seconds=2),
]


def swap_cores(copies: Sequence[Copy], stop: threading.Event) -> None:
    cores = sorted(os.sched_getaffinity(0))[-len(copies):]
    for turn in itertools.count():
        for place, copy in enumerate(copies):
            for thread in os.listdir(f"/proc/{copy.child.pid}/task"):
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread), {cores[(place + turn) % len(cores)]})
        if stop.wait(SWAP_SECONDS):
            return


@contextmanager
def changing_places(copies: Sequence[Copy], pool: Executor) -> Iterator[None]:
    stop = threading.Event()
    swapping = pool.submit(swap_cores, copies, stop)
    try:
        yield
    finally:
        stop.set()
    swapping.result()


@contextmanager
def twins(command: Command) -> Iterator[tuple[Copy, Copy, Executor]]:
    with started(command, pinned=False) as one, started(command, pinned=False) as other:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Copy.ask, (one, other)))
            with changing_places((one, other), pool):
                work_alike((one, other), WARM_UP_SECONDS, pool)
                yield one, other, pool


def log_slowdown(way: Way, traced: Copy, twin: Copy, pool: Executor) -> float:
    with way.attach(traced.child.pid):
        for seconds in (way.settling_seconds, way.seconds):
            ours, theirs = work_alike((traced, twin), seconds, pool)
    return math.log(ours / theirs)


def slowdowns(runtime: str, command: Command) -> Iterator[Result]:
    with twins(command) as (one, other, pool):
        for way in WAYS:
            pairs = [(one, other), (other, one)] * (way.periods // 2)
            logs = Interval.of([log_slowdown(way, *pair, pool) for pair in pairs], cycle=2)
            share = Interval(*map(math.expm1, (logs.mean, logs.low, logs.high)))
            yield Result(
                f"{way.title}: slowdown of `{runtime}`",
                f"{share:+.1%}",
                f"at most {way.limit:.1%}",
                share.is_under(way.limit),
            )


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    usual = {name: build for name, build in BUILDS.items() if "-" not in name}
    for name, build in chosen(usual | BUSY, pattern).items():
        yield from slowdowns(name, build(folder))
