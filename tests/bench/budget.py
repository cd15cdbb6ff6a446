"""What the default budget lets through on a collector with six million callbacks a collection."""

import json
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import FIXTURES, GCTRACE, Command, Result, at_most, interleave, run


def oracle(command: Command) -> dict[str, int]:
    figures: dict[str, int] = json.loads(run(command).splitlines()[-1])
    return figures


def measure(folder: Path) -> Iterator[Result]:
    program = folder / "callbacks"
    run(["gcc", "-O1", "-o", program, FIXTURES / "callbacks.c"])
    plain: Command = [program, "6000000", "400"]
    traced: Command = [GCTRACE, "--profile", FIXTURES / "callbacks.yaml", "--count", "--", *plain]
    runs = interleave({"plain": partial(oracle, plain), "traced": partial(oracle, traced)}, 5)

    def median(side: str, figure: str) -> float:
        return statistics.median(one[figure] for one in runs[side])

    growth = (median("traced", "max_ns") - median("plain", "max_ns")) / 1e6
    yield at_most("`--count`, default budget: ms added to the longest pause", growth, 50, "median of 5")
    kept = median("plain", "total_ns") / median("traced", "total_ns")
    yield Result("`--count`, default budget: throughput kept", f"{kept:.1%}", "above 90%", kept > 0.9)
