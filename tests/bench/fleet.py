"""What `gctrace serve` itself takes, with many targets and after many short-lived ones."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from agent import cpu_seconds, running, serving
from measure import FIXTURES, GCTRACE, Command, Result, at_most, peak_bytes, run, status_bytes

SCRAPE_EVERY, SETTLING_SECONDS = 15, 25
PROTOBUF = (
    "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"
)

# A service that collects every generation now and then.
IDLER = """
import gc, sys, time
while True:
    for generation in (0, 1, 0, 2):
        cycle = []; cycle.append(cycle); del cycle
        gc.collect(generation)
    time.sleep(5)
"""


def cost_with(targets: int, mark: str) -> tuple[float, float]:
    """The agent's share of a core, and its peak megabytes with its maps."""
    with ExitStack() as stack:
        for _ in range(targets):
            stack.enter_context(running(["/usr/bin/python3", "-S", "-c", IDLER, mark]))
        agent = stack.enter_context(serving("--match", f"{mark}$"))
        agent.await_targets(targets)
        # A crowd's processes get their probes one by one, once they are seen to collect.
        time.sleep(SETTLING_SECONDS)
        before, start = cpu_seconds(agent.pid), time.monotonic()
        for accept in ("text/plain", PROTOBUF) * 2:
            agent.scrape(accept, "gzip")  # as Prometheus asks
            time.sleep(SCRAPE_EVERY)
        share = (cpu_seconds(agent.pid) - before) / (time.monotonic() - start)
        megabytes = peak_bytes(agent.pid) / 1e6
        if sum(pauses > 0 for pauses in agent.metrics()["pause_duration_seconds_count"]) != targets:
            raise RuntimeError(f"a scrape did not have the pauses of all {targets} targets")
        return share, megabytes


def churn(folder: Path) -> Iterator[Result]:
    program = folder / "callbacks"
    run(["gcc", "-O1", "-o", program, FIXTURES / "callbacks.c"])
    options = (
        "--profile",
        FIXTURES / "callbacks.yaml",
        "--match",
        f"^{program} ",
        "--retention",
        "1",
    )
    with serving(*options) as agent:

        def come_and_go(count: int) -> tuple[float, int, int]:
            for _ in range(count // 20):
                batch = [
                    subprocess.Popen(
                        [program, "1", "3"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
                    )
                    for _ in range(20)
                ]
                time.sleep(0.1)
                for child in batch:
                    child.communicate(b"x")
            if count and b"gctrace_collections_total" not in agent.scrape():
                raise RuntimeError("the short-lived processes were not traced")
            time.sleep(12)
            return status_bytes(agent.pid, "RssAnon") / 1e6, agent.descriptors(), agent.cells()

        before, after = come_and_go(20), come_and_go(2000)
    yield at_most(
        "`serve` after 2,000 short processes: heap / before",
        after[0] / before[0],
        1.25,
        f"{after[0]:.1f} MB",
    )
    for name, index in (("descriptors", 1), ("map entries", 2)):
        yield Result(
            f"The same: {name}",
            str(after[index]),
            f"{before[index]}, as before",
            after[index] == before[index],
        )


def fork_ms() -> float:
    start = time.perf_counter()
    if not (child := os.fork()):
        os._exit(0)
    took = time.perf_counter() - start
    os.waitpid(child, 0)
    time.sleep(0.02)
    return took * 1e3


def crowd() -> Iterator[Result]:
    script = FIXTURES / "cpython_crowd.py"
    pipe = subprocess.PIPE
    workers: Command = ["/usr/bin/python3", "-S", script, "500"]
    with subprocess.Popen(workers, stdin=pipe, stdout=pipe) as one:
        assert one.stdout
        one.stdout.readline()
        command = [GCTRACE, "top", "-d", "2", "--match", f"{script} 500$"]
        start, forks = time.monotonic(), []
        with tempfile.TemporaryFile() as table, subprocess.Popen(command, stdout=table) as top:
            while top.poll() is None:
                forks.append(fork_ms())
            took = time.monotonic() - start - 2
            table.seek(0)
            if len(table.readlines()) != 502:
                raise RuntimeError("top did not show every worker")
    yield at_most("`top`, 500 idle workers: seconds beyond `-d`", took, 2, "from start to exit")
    detail = f"the longest {max(forks):.0f}"
    yield at_most("The same: mean ms of a bystander's `fork()`", statistics.mean(forks), 2, detail)


def measure_here(folder: Path) -> Iterator[Result]:
    mark = f"{folder.name}-idler"  # the folder alone would select this script too
    few, _ = cost_with(20, mark)
    many, megabytes = cost_with(200, mark)
    yield at_most(
        "`serve`, 200 CPythons: % of a core", many * 100, 1, f"a scrape every {SCRAPE_EVERY} s"
    )
    yield at_most("The same: peak MB", megabytes, 100, "resident, plus its kernel maps")
    yield at_most("The same: CPU / that with 20", many / few, 11, f"{few:.2%} with 20")
    yield from churn(folder)
    yield from crowd()


def measure(folder: Path) -> Iterator[Result]:
    """In a pid namespace, so that --match can find no process that is not ours."""
    alone = ["unshare", "--pid", "--mount-proc", "--kill-child"]
    for line in run([*alone, sys.executable, "-B", __file__, folder]).splitlines():
        yield Result(**json.loads(line))


if __name__ == "__main__":
    if os.getpid() != 1:
        sys.exit("this needs a pid namespace of its own: start it with run.py fleet")
    for result in measure_here(Path(sys.argv[1])):
        print(json.dumps(asdict(result)))
