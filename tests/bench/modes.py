"""What --stacks and --types add to a short CPython collection, beyond a plain trace."""

import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import GCTRACE, Result
from pauses import cpython
from turns import Attach, Pace, added_per_pause, recorded, take_turns

PLAIN = "plain"
MODES = ("--stacks", "--types")
PACE = Pace(periods=4, rounds=50, round_seconds=0.032)


def measure(_folder: Path) -> Iterator[Result]:
    tracers: dict[str, Attach] = {PLAIN: partial(recorded, [GCTRACE])}
    tracers |= {mode: partial(recorded, [GCTRACE, mode]) for mode in MODES}
    periods = take_turns(lambda _: cpython("/usr/bin/python3"), tracers, PACE)
    plain = statistics.median(added_per_pause(periods, PLAIN))
    for mode in MODES:
        added = statistics.median(added_per_pause(periods, mode))
        yield Result(
            f"`{mode}`: CPU added to a young CPython collection, beyond a plain trace",
            f"{(added - plain) / 1e3:.1f} us (the plain trace adds {plain / 1e3:.1f})",
            "",
            None,
        )
