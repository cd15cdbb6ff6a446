"""What `gctrace serve` costs each runtime on a workload that does little but allocate.

Two copies work side by side, and one is traced. Taking turns would not do: the budget is a share of
wall time, so a process that rests half the time may spend double while it works. Cores can differ
in speed, so the two keep changing places.

Processes differ too, and drift, so the tracer changes copies after each period. A period gives one
sample: the traced copy's CPU time for a batch, over its twin's. gctrace's own estimate only helps
to tell when a period has covered a whole cycle of the budget.
"""

import itertools
import math
import os
import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import paced
from agent import Agent, cpu_seconds, serving
from builds import BUILDS
from measure import Command, Interval, Result, chosen
from turns import Copy, started

LIMIT = 0.01
SWAP_SECONDS, STEP_SECONDS, WARM_UP_SECONDS = 0.02, 0.25, 3
LEAST_PERIOD_SECONDS, MOST_PERIOD_SECONDS = 1, 30
LEAST_PERIODS, LEAST_SECONDS = 4, 20


@dataclass(frozen=True)
class Work:
    batches: int
    cpu_seconds: float


@dataclass(frozen=True)
class Step:
    """What both copies did in a short time, and what the agent's totals gained with it."""

    traced: Work
    twin: Work
    seconds: float
    armed_seconds: float
    overhead_seconds: float
    collections: float

    @property
    def disarmed(self) -> bool:
        return self.armed_seconds < self.seconds / 100


def work_for(copy: Copy, seconds: float) -> Work:
    end, before = time.monotonic() + seconds, cpu_seconds(copy.child.pid)
    batches = 0
    while time.monotonic() < end:
        copy.ask()
        batches += 1
    return Work(batches, cpu_seconds(copy.child.pid) - before)


def totals(agent: Agent) -> list[float]:
    metrics = agent.metrics()
    [traced], [overhead] = metrics["traced_seconds_total"], metrics["overhead_seconds_total"]
    coverage = min(metrics.get("phase_coverage_ratio", [1]))
    return [traced, traced * coverage, overhead, sum(metrics.get("collections_total", []))]


def burst_ends(steps: Sequence[Step]) -> list[int]:
    return [i for i in range(1, len(steps)) if steps[i].disarmed and not steps[i - 1].disarmed]


def steady(steps: Sequence[Step]) -> Sequence[Step]:
    """From the end of the first burst to that of the last: the budget has no credit at either."""
    ends = burst_ends(steps)
    if not ends:
        return steps
    return steps[ends[0]:ends[-1] if len(ends) > 1 else None]


def seconds(steps: Sequence[Step]) -> float:
    return sum(step.seconds for step in steps)


def estimate(steps: Sequence[Step]) -> float:
    return sum(step.overhead_seconds for step in steps) / seconds(steps)


def counting_exceeds_limit(steps: Sequence[Step]) -> bool:
    return all(step.disarmed for step in steps) and estimate(steps) >= LIMIT


def is_settled(steps: Sequence[Step]) -> bool:
    """Whether a longer run would give the same figure. The budget saves up for ten seconds or more
    and then spends it in a burst, so once it has disarmed anything only whole cycles are fair."""
    bursts = len(burst_ends(steps))
    if not bursts:
        return estimate(steps) < LIMIT
    return bursts > 1 or counting_exceeds_limit(steady(steps))


def is_enough(steps: Sequence[Step]) -> bool:
    if seconds(steady(steps)) < LEAST_PERIOD_SECONDS:
        return False
    return is_settled(steps) or seconds(steps) > MOST_PERIOD_SECONDS


def one_period(traced: Copy, twin: Copy, pool: Executor) -> list[Step]:
    with serving("-p", str(traced.child.pid)) as agent:
        agent.await_targets(1)
        steps: list[Step] = []
        before = totals(agent)
        while not is_enough(steps):
            ours, theirs = pool.map(work_for, (traced, twin), itertools.repeat(STEP_SECONDS))
            after = totals(agent)
            steps.append(Step(ours, theirs, *(now - then for now, then in zip(after, before))))
            before = after
        return steps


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


def side_by_side(command: Command) -> list[list[Step]]:
    """The periods. One copy is traced in the even ones, and the other in the odd ones."""
    with started(command, pinned=False) as one, started(command, pinned=False) as other:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Copy.ask, (one, other)))
            with changing_places((one, other), pool):
                list(pool.map(work_for, (one, other), itertools.repeat(WARM_UP_SECONDS)))
                periods: list[list[Step]] = []
                while len(periods) < LEAST_PERIODS or sum(map(seconds, periods)) < LEAST_SECONDS:
                    periods += [one_period(one, other, pool), one_period(other, one, pool)]
                return periods


def batch_seconds(some: Sequence[Work]) -> float:
    return sum(work.cpu_seconds for work in some) / sum(work.batches for work in some)


def measured_slowdown(periods: Sequence[Sequence[Step]]) -> Interval:
    logs = Interval.of(
        [
            math.log(batch_seconds([step.traced for step in steps]))
            - math.log(batch_seconds([step.twin for step in steps]))
            for steps in periods
        ],
        cycle=2,
    )
    return Interval(*map(math.expm1, (logs.mean, logs.low, logs.high)))


def slowdown(runtime: str, command: Command) -> Result:
    whole_periods = side_by_side(command)
    periods = [steady(steps) for steps in whole_periods]
    steps = [step for period in periods for step in period]
    collections = sum(step.collections for step in steps)
    if not collections:
        raise RuntimeError(f"gctrace saw no collection of {runtime}")
    details = [
        f"{len(periods)} periods",
        f"printed {estimate(steps):.2%}",
        f"{collections / seconds(steps):,.1f} collections a second",
        f"phases' coverage {abs(sum(step.armed_seconds for step in steps) / seconds(steps)):.0%}",
        # With much less than one, the machine was busy, and the budget let more through.
        f"on {statistics.mean(step.traced.cpu_seconds / step.seconds for step in steps):.1f} cores",
    ]
    measured = measured_slowdown(periods)
    target, met = f"under {LIMIT:.0%}", measured.is_under(LIMIT)
    if counting_exceeds_limit(steps):
        details.append("**counting collections alone costs this much**")
        target, met = f"{target}, or all phases disarmed", True
    elif not all(map(is_settled, whole_periods)):
        details.append(f"the budget's cycle is longer than a period of {MOST_PERIOD_SECONDS} s")
    value = f"{measured:+.1%} ({'; '.join(details)})"
    return Result(f"`serve`: slowdown of `{runtime}`", value, target, met)


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    usual = {name: build for name, build in BUILDS.items() if "-" not in name}
    for name in chosen({**paced.CASES, **usual}, pattern):
        if name in usual:
            yield slowdown(name, usual[name](folder))
        else:
            yield from paced.CASES[name]()
