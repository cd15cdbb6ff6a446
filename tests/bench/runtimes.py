"""What `gctrace serve` costs each runtime on a workload that does little but allocate.

Every program in workloads/ keeps 20,000 orders, each a cycle with 8 named items. For a byte on
stdin it makes a batch of new ones, keeps one in 16 in place of an old one, and prints a line.

Two copies work side by side, and one is traced. Taking turns would not do: the budget is a share of
wall time, so a process that rests half the time may spend double while it works. Cores can differ
in speed, so the two keep changing places. So can processes, so they first run with neither traced.
"""

import itertools
import math
import os
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agent import Agent, cpu_seconds, serving
from measure import CACHE, FIXTURES, Command, Result, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
LIMIT = 0.01
WARM_UP_SECONDS, LEAST_SECONDS, MOST_SECONDS = 3, 8, 40
LEAST_BATCHES = 20
SWAP_SECONDS = 0.02


def commands(folder: Path) -> dict[str, Command]:
    """Builds the workloads. The last argument is a batch that takes about a quarter of a second."""
    run(["ldc2", "-O", f"-of={folder}/orders-d", WORKLOADS / "orders.d"])
    run(["javac", "-d", folder, WORKLOADS / "Orders.java"])
    go = ["env", "CGO_ENABLED=0", "GOFLAGS=", f"GOCACHE={CACHE}/go-build", f"{CACHE}/go126/bin/go"]
    run([*go, "build", "-o", folder / "orders-go", WORKLOADS / "orders.go"])
    run(["gcc", "-O2", "-o", folder / "orders-c", WORKLOADS / "orders.c", "-lgc"])
    run(["mcs", f"-out:{folder}/orders.exe", WORKLOADS / "Orders.cs"])
    shutil.copy(FIXTURES / "dotnet_churn.runtimeconfig.json", folder / "orders.runtimeconfig.json")
    dotnet = ["env", "DOTNET_EnableDiagnostics=0", f"{CACHE}/dotnet10/lib/dotnet/dotnet"]
    return {
        "cpython": ["/usr/bin/python3", WORKLOADS / "orders.py", "50000"],
        "pypy": ["/usr/bin/pypy3", WORKLOADS / "orders.py", "700000"],
        "moarvm": ["raku", WORKLOADS / "orders.raku", "10000"],
        "d": [folder / "orders-d", "200000"],
        # Left to take a quarter of the machine's memory, it would hardly ever collect.
        "hotspot": [CACHE / "jdk25/bin/java", "-Xmx128m", "-cp", folder, "Orders", "1000000"],
        "go": [folder / "orders-go", "200000"],
        "v8": [CACHE / "node24/bin/node", WORKLOADS / "orders.js", "350000"],
        "ruby": ["/usr/bin/ruby", WORKLOADS / "orders.rb", "100000"],
        "php": ["/usr/bin/php", "-n", WORKLOADS / "orders.php", "150000"],
        "boehm": [folder / "orders-c", "200000"],
        "dotnet": [*dotnet, folder / "orders.exe", "400000"],
    }


@dataclass(frozen=True)
class Batch:
    start: float
    seconds: float


@dataclass(frozen=True)
class Worker:
    child: "subprocess.Popen[bytes]"

    def work(self) -> Batch:
        assert self.child.stdin and self.child.stdout
        start = time.perf_counter()
        self.child.stdin.write(b"x")
        if not self.child.stdout.readline():
            raise RuntimeError(f"the workload ended early: {self.child.args!r}")
        return Batch(start, time.perf_counter() - start)

    def work_for(self, seconds: float, least_batches: int = 1) -> list[Batch]:
        batches: list[Batch] = []
        while len(batches) < least_batches or sum(batch.seconds for batch in batches) < seconds:
            batches.append(self.work())
        return batches

    def move_to(self, core: int) -> None:
        for thread in os.listdir(f"/proc/{self.child.pid}/task"):
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread), {core})

    def work_until(self, stop: threading.Event) -> list[Batch]:
        batches = []
        while not stop.is_set():
            batches.append(self.work())
        return batches


@contextmanager
def started(command: Command) -> Iterator[Worker]:
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        yield Worker(child)


@dataclass(frozen=True)
class Step:
    """A batch of the traced process, and what the totals gained with it."""

    batch: Batch
    traced_seconds: float
    armed_seconds: float
    overhead_seconds: float
    collections: float
    cpu_seconds: float

    @property
    def disarmed(self) -> bool:
        return self.armed_seconds < self.traced_seconds / 100


def totals(agent: Agent, worker: Worker) -> list[float]:
    metrics = agent.metrics()
    [traced], [overhead] = metrics["traced_seconds_total"], metrics["overhead_seconds_total"]
    coverage = min(metrics.get("phase_coverage_ratio", [1]))
    collections = sum(metrics.get("collections_total", []))
    return [traced, traced * coverage, overhead, collections, cpu_seconds(worker.child.pid)]


def burst_ends(steps: Sequence[Step]) -> list[int]:
    return [i for i in range(1, len(steps)) if steps[i].disarmed and not steps[i - 1].disarmed]


def steady(steps: Sequence[Step]) -> Sequence[Step]:
    """From the end of the first burst to that of the last: the budget has no credit at either."""
    ends = burst_ends(steps)
    if not ends:
        return steps
    return steps[ends[0]:ends[-1] if len(ends) > 1 else None]


def working_seconds(steps: Sequence[Step]) -> float:
    return sum(step.batch.seconds for step in steps)


def estimate(steps: Sequence[Step]) -> float:
    return sum(step.overhead_seconds for step in steps) / working_seconds(steps)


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
    if len(steady(steps)) < LEAST_BATCHES or working_seconds(steps) < LEAST_SECONDS:
        return False
    return is_settled(steps) or working_seconds(steps) > MOST_SECONDS


def trace(worker: Worker) -> list[Step]:
    with serving("-p", str(worker.child.pid)) as agent:
        agent.await_targets(1)
        steps: list[Step] = []
        before = totals(agent, worker)
        while not is_enough(steps):
            batch, after = worker.work(), totals(agent, worker)
            steps.append(Step(batch, *(now - then for now, then in zip(after, before))))
            before = after
        return steps


def swap_cores(workers: Sequence[Worker], stop: threading.Event) -> None:
    cores = sorted(os.sched_getaffinity(0))[-len(workers):]
    for turn in itertools.count():
        for place, worker in enumerate(workers):
            worker.move_to(cores[(place + turn) % len(cores)])
        if stop.wait(SWAP_SECONDS):
            return


def side_by_side(command: Command) -> tuple[list[Batch], list[Step], list[Batch]]:
    """One copy's batches before it is traced and after, and all of its twin's."""
    with started(command) as traced, started(command) as plain, ThreadPoolExecutor() as pool:
        list(pool.map(Worker.work, (traced, plain)))
        stop = threading.Event()
        twin, swapping = pool.submit(plain.work_until, stop), pool.submit(
            swap_cores, (traced, plain), stop
        )
        try:
            traced.work_for(WARM_UP_SECONDS)
            before, steps = traced.work_for(LEAST_SECONDS, LEAST_BATCHES), trace(traced)
        finally:
            stop.set()
        swapping.result()
        return before, steps, twin.result()


def done_meanwhile(batch: Batch, twin: Sequence[Batch]) -> float:
    """How many batches the twin did in the time of this one, and so how much slower this was."""
    end = batch.start + batch.seconds
    return sum(
        max(0, min(end, other.start + other.seconds) - max(batch.start, other.start))
        / other.seconds
        for other in twin
    )


def wall_ratio(before: Sequence[Batch], steps: Sequence[Step], twin: Sequence[Batch]) -> str:
    """How much longer a batch takes once it is traced, with the 95% interval."""
    sides = [
        [done_meanwhile(batch, twin) for batch in side]
        for side in (before, [step.batch for step in steps])
    ]
    ratio = statistics.mean(sides[1]) / statistics.mean(sides[0])
    error = math.hypot(
        *(statistics.stdev(side) / statistics.mean(side) / len(side) ** 0.5 for side in sides)
    )
    # Student's t, to the first order in the degrees of freedom.
    spread = math.exp(error * (1.96 + 2.4 / (min(map(len, sides)) - 1)))
    return f"{ratio:.3f}, {ratio / spread:.3f} to {ratio * spread:.3f}"


def slowdown(runtime: str, command: Command) -> Result:
    before, every_step, twin = side_by_side(command)
    steps = steady(every_step)
    collections = sum(step.collections for step in steps)
    if not collections:
        raise RuntimeError(f"gctrace saw no collection of {runtime}")
    share = estimate(steps)
    coverage = sum(step.armed_seconds for step in steps) / sum(
        step.traced_seconds for step in steps
    )
    details = [
        f"wall time ratio {wall_ratio(before, steps, twin)}",
        f"{collections / working_seconds(steps):,.1f} collections a second",
        f"phases' coverage {abs(coverage):.0%}",
        # With much less than one, the machine was busy, and the estimate is too low.
        f"on {sum(step.cpu_seconds for step in steps) / working_seconds(steps):.1f} cores",
    ]
    counting_costs_more = counting_exceeds_limit(steps)
    if counting_costs_more:
        details.append("**counting collections alone costs this much**")
    elif not is_settled(every_step):
        details.append(
            f"the budget's cycle is longer than the {working_seconds(steps):.0f} s measured"
        )
    return Result(
        f"`serve`: slowdown of `{runtime}`",
        f"{share:.3%} ({'; '.join(details)})",
        f"under {LIMIT:.0%}" + (", or all phases disarmed" if counting_costs_more else ""),
        share < LIMIT or counting_costs_more,
    )


def measure(folder: Path) -> Iterator[Result]:
    for runtime, command in commands(folder).items():
        yield slowdown(runtime, command)
