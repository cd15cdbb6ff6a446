"""hurried.py RATE: CPython with that many young collections a second, and now and then a long,
full one. tests/bench/turns.py has the protocol."""

import gc
import json
import random
import sys
import time

THRESHOLD = 700  # the young objects at which CPython would collect
OLD_OBJECTS = 1_000_000
BATCH_SECONDS = (0.4, 0.8)  # varied, so that full collections do not keep step with the budget


def collect(generation: int) -> int:
    start = time.perf_counter_ns()
    gc.collect(generation)
    return time.perf_counter_ns() - start


def young_pauses(rate: int) -> list[int]:
    pauses, start = [], time.monotonic()
    for done in range(int(random.uniform(*BATCH_SECONDS) * rate)):
        time.sleep(max(0, start + done / rate - time.monotonic()))
        young = [[number] for number in range(THRESHOLD)]
        pauses.append(collect(0))
        del young
    return pauses


def main(rate: int) -> None:
    gc.disable()
    old = [[number] for number in range(OLD_OBJECTS)]
    gc.collect()
    while sys.stdin.buffer.read(1):
        start = time.process_time_ns()
        pauses = {"gen0": young_pauses(rate), "gen2": [collect(2)]}
        print(json.dumps({"cpu_ns": time.process_time_ns() - start, "pauses": pauses}), flush=True)
    del old


main(int(sys.argv[1]))
