"""What the default budget lets through on a collector with six million callbacks a collection."""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import FIXTURES, GCTRACE, Command, Result, at_most, interleave, run

COLLECTIONS = 400
ROUNDS = 7


def oracle(command: Command) -> dict[str, float]:
    figures: dict[str, float] = json.loads(run(command).splitlines()[-1])
    return figures


def traced(command: Command, recording: Path) -> dict[str, float]:
    profile = FIXTURES / "callbacks.yaml"
    figures = oracle([GCTRACE, "--profile", profile, "--count", "-o", recording, "--", *command])
    clean = json.loads(recording.read_text())["processes"][0]["pauses"]
    return figures | {
        "kept": clean["total_ns"] / clean["count"] * COLLECTIONS / figures["total_ns"]
    }


def throughput(against: str, kept: float) -> Result:
    return Result(f"The same: throughput against {against}", f"{kept:.1%}", "above 90%", kept > 0.9)


def measure(folder: Path) -> Iterator[Result]:
    program = folder / "callbacks"
    run(["gcc", "-O1", "-o", program, FIXTURES / "callbacks.c"])
    plain: Command = [program, "6000000", str(COLLECTIONS)]
    jobs = {"plain": partial(oracle, plain), "traced": partial(traced, plain, folder / "run.json")}
    runs = interleave(jobs, ROUNDS)

    def median(side: str, figure: str) -> float:
        return statistics.median(one[figure] for one in runs[side])

    growth = (median("traced", "max_ns") - median("plain", "max_ns")) / 1e6
    title = "`--count` under the default budget: ms added to the longest pause"
    yield at_most(title, growth, 50, f"median of {ROUNDS}")
    yield throughput("untraced runs", median("plain", "total_ns") / median("traced", "total_ns"))
    yield throughput("the same run's unprobed collections", median("traced", "kept"))
