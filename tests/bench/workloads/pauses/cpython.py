"""Short CPython collections that find no garbage. tests/bench/turns.py has the protocol.

The arguments are the generations to collect in a batch.

The program starts them itself and reads the clock around the call. That is a fraction of a
microsecond more than the pause, where gc.callbacks would add several.
"""

import gc
import json
import sys
from time import perf_counter_ns, process_time_ns

GENERATIONS = [int(word) for word in sys.argv[1:]] or [0, 0, 0, 0, 0, 0, 0, 1]
THRESHOLD = 700  # the young objects at which CPython would collect


def batch() -> dict[str, list[int]]:
    pauses: dict[str, list[int]] = {"gen0": [], "gen1": []}
    for generation in GENERATIONS:
        young = [[number] for number in range(THRESHOLD)]
        start = perf_counter_ns()
        gc.collect(generation)
        end = perf_counter_ns()
        pauses[f"gen{generation}"].append(end - start)
        del young
    return pauses


def main() -> None:
    gc.disable()
    while sys.stdin.buffer.read(1):
        start = process_time_ns()
        pauses = batch()
        print(json.dumps({"cpu_ns": process_time_ns() - start, "pauses": pauses}), flush=True)


main()
