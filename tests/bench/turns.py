"""Copies of a program that take turns on one core, while the tracers move from copy to copy.

For each byte on stdin, the program does one batch of work and prints a line of JSON: its `cpu_ns`,
and its `pauses`, which for each kind are a list of lengths by its own clock. It never collects
between batches, so a tracer must count exactly those.

Taking turns gives all copies the same machine. Processes also differ from one another, so in each
period every tracer moves on to the next copy, and what one copy gains or loses cancels out.
"""

import json
import os
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from measure import Command

Json = dict[str, Any]
UNTRACED = "untraced"
WARM_UP_BATCHES = 60


@dataclass(frozen=True)
class Batch:
    cpu_ns: int
    pauses: dict[str, list[int]]


@dataclass(frozen=True)
class Copy:
    child: "subprocess.Popen[bytes]"

    def ask(self) -> bytes:
        assert self.child.stdin and self.child.stdout
        self.child.stdin.write(b"x")
        self.child.stdin.flush()
        line = self.child.stdout.readline()
        if not line:
            raise RuntimeError(f"the workload ended early: {self.child.args!r}")
        return line

    def work(self) -> Batch:
        return Batch(**json.loads(self.ask()))


@dataclass
class Side:
    """What one copy did in one period, and what its tracer made of it."""

    batches: list[Batch] = field(default_factory=list)
    report: Json = field(default_factory=dict)
    seconds: float = 0

    def pauses(self, *kinds: str) -> list[int]:
        """Of these kinds, or of all."""
        return [
            ns
            for batch in self.batches
            for kind in kinds or batch.pauses
            for ns in batch.pauses.get(kind, [])
        ]


Period = dict[str, Side]
Attach = Callable[[int], AbstractContextManager[Json]]
"""Traces a pid. What it gives is filled with the tracer's report by the time it has detached."""


@contextmanager
def started(command: Command, pinned: bool = True) -> Iterator[Copy]:
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if pinned else []
    with subprocess.Popen([*pin, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        yield Copy(child)


@contextmanager
def recorded(gctrace: Command, pid: int) -> Iterator[Json]:
    """Gives the process's part of the recording."""
    process: Json = {}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [*gctrace, "-p", str(pid), "-f", "json"], stdout=pipe, stderr=pipe, text=True
    ) as tracer:
        assert tracer.stderr
        said = ""
        try:
            while not (line := tracer.stderr.readline()).startswith("Tracing"):
                if not line:
                    raise RuntimeError(f"{tracer.args!r} ended before it was ready:\n{said}")
                said += line
            yield process
        finally:
            tracer.send_signal(signal.SIGINT)
            output, errors = tracer.communicate()
    if tracer.returncode:
        raise RuntimeError(f"{tracer.args!r} failed:\n{errors}")
    process.update(json.loads(output)["processes"][0])


@dataclass(frozen=True)
class Pace:
    periods: int
    """A multiple of the number of copies, which is one more than that of the tracers."""
    rounds: int
    round_seconds: float
    """The copies sleep for what is left of it, so their caches go cold as a service's do."""


def one_period(copies: Mapping[str, Copy], tracers: Mapping[str, Attach], pace: Pace) -> Period:
    period = {name: Side() for name in copies}
    with ExitStack() as stack:
        for name, attach in tracers.items():
            period[name].report = stack.enter_context(attach(copies[name].child.pid))
        due = start = time.monotonic()
        for _ in range(pace.rounds):
            for name in random.sample(list(copies), len(copies)):
                due += pace.round_seconds / len(copies)
                period[name].batches.append(copies[name].work())
                time.sleep(max(0, due - time.monotonic()))
        for side in period.values():
            side.seconds = time.monotonic() - start
    return period


def take_turns(
    command: Callable[[int], Command], tracers: Mapping[str, Attach], pace: Pace
) -> list[Period]:
    """`command` gets the number of the copy."""
    names = [UNTRACED, *tracers]
    with ExitStack() as stack:
        copies = [stack.enter_context(started(command(number))) for number in range(len(names))]
        for copy in copies * WARM_UP_BATCHES:
            copy.work()
        return [
            one_period(
                {name: copies[(place + turn) % len(copies)] for place, name in enumerate(names)},
                tracers,
                pace,
            )
            for turn in range(pace.periods)
        ]


def trimmed_mean(values: Sequence[float]) -> float:
    """Without the tenth at each end, where the machine's hiccups are."""
    cut = len(values) // 10
    return statistics.mean(sorted(values)[cut:len(values) - cut])


def added_ns(period: Period, tracer: str) -> float:
    """The CPU time that the tracer added to its copy in the whole period."""
    pairs = list(zip(period[tracer].batches, period[UNTRACED].batches, strict=True))
    return trimmed_mean([traced.cpu_ns - plain.cpu_ns for traced, plain in pairs]) * len(pairs)


def added_per_pause(periods: Sequence[Period], tracer: str) -> list[float]:
    """In nanoseconds, for each period."""
    return [added_ns(period, tracer) / len(period[tracer].pauses()) for period in periods]
