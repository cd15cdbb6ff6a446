"""Short PyPy collections, timed by its own hooks. tests/bench/turns.py has the protocol."""

import gc
import os
import time
from typing import Any

COLLECTIONS, LIVE = 6, 300

pauses: list[int] = []
live: list[object] = [None] * LIVE


def on_minor(stats: Any) -> None:
    pauses.extend([int(stats.duration * 1e9 / stats.count)] * stats.count)


def batch() -> None:
    """Ends just after a collection, so that the report fits in the nursery and causes no other."""
    while len(pauses) < COLLECTIONS:
        for number in range(LIVE):
            live[number] = [number] * 40


def main() -> None:
    gc.disable()  # of major collections only
    gc.hooks.on_gc_minor = on_minor
    while os.read(0, 1):
        start = time.process_time_ns()
        batch()
        cpu_ns = time.process_time_ns() - start
        os.write(1, f'{{"cpu_ns": {cpu_ns}, "pauses": {{"minor": {pauses}}}}}\n'.encode())
        pauses.clear()


main()
