"""Running commands, and comparing what they cost within one run."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

GCTRACE = os.environ.get("GCTRACE", "build/gctrace")
CACHE = Path(os.environ.get("GCTRACE_TEST_CACHE", "/var/cache/gctrace-tests"))
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"

Sample = TypeVar("Sample")
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Result:
    measure: str
    value: str
    target: str
    met: bool


def at_most(measure: str, value: float, limit: float, detail: str) -> Result:
    return Result(measure, f"{value:.2f} ({detail})", f"at most {limit:.2f}", value <= limit)


def run(command: Command) -> str:
    done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def seconds(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def interleave(jobs: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, list[Sample]]:
    """Runs every job once a round, in a new order each time, so that noise hits all alike."""
    samples: dict[str, list[Sample]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name in random.sample(list(jobs), len(jobs)):
            samples[name].append(jobs[name]())
    return samples


def medians(jobs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in interleave(jobs, rounds).items()}
