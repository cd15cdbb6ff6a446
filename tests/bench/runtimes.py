"""What `gctrace serve` costs each runtime on a workload that does little but allocate.

Every program in workloads/ keeps 20,000 orders, each a cycle with 8 named items. For a byte on
stdin it makes a batch of new ones, keeps one in 16 in place of an old one, and prints a line.

Two copies work side by side, and one is traced. Taking turns would not do: the budget is a share of
wall time, so a process that rests half the time may spend double while it works.
"""

import math
import shutil
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agent import Agent, cpu_seconds, serving
from measure import CACHE, FIXTURES, Command, Result, run

WORKLOADS = Path(__file__).resolve().parent / "workloads"
LIMIT = 0.01
WARM_UP_SECONDS, LEAST_SECONDS, MOST_SECONDS = 1, 5, 40
LEAST_BATCHES = 10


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

    def warm_up(self) -> None:
        self.work()
        end = time.perf_counter() + WARM_UP_SECONDS
        while time.perf_counter() < end:
            self.work()

    def work_until(self, stop: threading.Event) -> list[Batch]:
        batches = []
        while not stop.is_set():
            batches.append(self.work())
        return batches


@contextmanager
def started(command: Command) -> Iterator[Worker]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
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
    """From the end of the first burst to the end of the last: the budget has no credit at either."""
    ends = burst_ends(steps)
    if not ends:
        return steps
    return steps[ends[0] : ends[-1] if len(ends) > 1 else None]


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


def side_by_side(command: Command) -> tuple[list[Step], list[Batch]]:
    with started(command) as traced, started(command) as plain, ThreadPoolExecutor() as pool:
        list(pool.map(Worker.warm_up, (traced, plain)))
        stop = threading.Event()
        untraced = pool.submit(plain.work_until, stop)
        try:
            steps = trace(traced)
        finally:
            stop.set()
        return steps, untraced.result()


def wall_ratio(steps: Sequence[Step], untraced: Sequence[Batch]) -> str:
    """The ratio of the mean batches in the same stretch of time, with its 95% interval."""
    first, last = steps[0].batch.start, steps[-1].batch.start
    traced = [step.batch.seconds for step in steps]
    plain = [batch.seconds for batch in untraced if first <= batch.start + batch.seconds and batch.start <= last]
    ratio = statistics.mean(traced) / statistics.mean(plain)
    error = math.hypot(*(statistics.stdev(side) / statistics.mean(side) / len(side) ** 0.5 for side in (traced, plain)))
    # Student's t, to the first order in the degrees of freedom.
    spread = math.exp(error * (1.96 + 2.4 / (min(len(traced), len(plain)) - 1)))
    return f"{ratio:.2f}, {ratio / spread:.2f} to {ratio * spread:.2f}"


def slowdown(runtime: str, command: Command) -> Result:
    every_step, untraced = side_by_side(command)
    steps = steady(every_step)
    collections = sum(step.collections for step in steps)
    if not collections:
        raise RuntimeError(f"gctrace saw no collection of {runtime}")
    share = estimate(steps)
    coverage = sum(step.armed_seconds for step in steps) / sum(step.traced_seconds for step in steps)
    details = [
        f"wall time ratio {wall_ratio(steps, untraced)}",
        f"{collections / working_seconds(steps):,.1f} collections a second",
        f"phases' coverage {abs(coverage):.0%}",
        # With much less than one, the machine was busy, and the estimate is too low.
        f"on {sum(step.cpu_seconds for step in steps) / working_seconds(steps):.1f} cores",
    ]
    counting_costs_more = counting_exceeds_limit(steps)
    if counting_costs_more:
        details.append("**counting collections alone costs this much**")
    elif not is_settled(every_step):
        details.append(f"the budget's cycle is longer than the {working_seconds(steps):.0f} s measured")
    return Result(
        f"`serve`: slowdown of `{runtime}`",
        f"{share:.3%} ({'; '.join(details)})",
        f"under {LIMIT:.0%}" + (", or all phases disarmed" if counting_costs_more else ""),
        share < LIMIT or counting_costs_more,
    )


def measure(folder: Path) -> Iterator[Result]:
    for runtime, command in commands(folder).items():
        yield slowdown(runtime, command)
