"""What `gctrace serve` itself takes, with many targets and after many short-lived ones."""

import json
import os
import re
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import FIXTURES, GCTRACE, Result, at_most, run

SCRAPE_EVERY = 15
PROTOBUF = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"

# A service that collects every generation now and then.
IDLER = """
import gc, sys, time
while True:
    for generation in (0, 1, 0, 2):
        cycle = []; cycle.append(cycle); del cycle
        gc.collect(generation)
    time.sleep(5)
"""


@dataclass
class Agent:
    pid: int
    url: str

    def scrape(self, accept: str = "text/plain") -> bytes:
        request = urllib.request.Request(self.url, headers={"Accept": accept})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            body: bytes = reply.read()
            return body

    def await_targets(self, count: int) -> None:
        deadline = time.monotonic() + 120
        while f"\ngctrace_targets {count}\n".encode() not in self.scrape():
            if time.monotonic() > deadline:
                raise RuntimeError(f"the agent never had {count} targets")
            time.sleep(0.5)

    def cpu_seconds(self) -> float:
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+)", status)[0]) * 1024 / 1e6

    def maps(self) -> dict[int, float]:
        """The megabytes of kernel memory of each of its BPF maps, by id."""
        infos = (path.read_text() for path in Path(f"/proc/{self.pid}/fdinfo").iterdir())
        pairs = (re.findall(r"memlock:\s+(\d+)\nmap_id:\s+(\d+)", info) for info in infos)
        return {int(found[0][1]): int(found[0][0]) / 1e6 for found in pairs if found}

    def cells(self) -> int:
        tool = "/usr/sbin/bpftool"
        names = {id: json.loads(run([tool, "-j", "map", "show", "id", str(id)]))["name"] for id in self.maps()}
        cells = next(id for id, name in names.items() if name == "cells")
        return len(json.loads(run([tool, "-j", "map", "dump", "id", str(cells)])))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))


@contextmanager
def running(command: list[str | Path]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def serving(*options: str | Path) -> Iterator[Agent]:
    with running([GCTRACE, "serve", "--listen", "127.0.0.1:0", *options]) as child:
        assert child.stderr
        yield Agent(child.pid, re.findall(r"http://\S+", child.stderr.readline())[0])


def cost_with(targets: int, mark: str) -> tuple[float, float]:
    """The agent's share of a core, and its peak megabytes with its maps."""
    with ExitStack() as stack:
        for _ in range(targets):
            stack.enter_context(running(["/usr/bin/python3", "-S", "-c", IDLER, mark]))
        agent = stack.enter_context(serving("--match", f"{mark}$"))
        agent.await_targets(targets)
        time.sleep(6)
        before, start = agent.cpu_seconds(), time.monotonic()
        for accept in ("text/plain", PROTOBUF):
            agent.scrape(accept)
            time.sleep(SCRAPE_EVERY)
        share = (agent.cpu_seconds() - before) / (time.monotonic() - start)
        return share, agent.megabytes("VmHWM") + sum(agent.maps().values())


def churn(folder: Path) -> Iterator[Result]:
    program = folder / "callbacks"
    run(["gcc", "-O1", "-o", program, FIXTURES / "callbacks.c"])
    options = ("--profile", FIXTURES / "callbacks.yaml", "--match", f"^{program} ", "--retention", "1")
    with serving(*options) as agent:

        def come_and_go(count: int) -> tuple[float, int, int]:
            for _ in range(count // 20):
                batch = [subprocess.Popen([program, "1", "3"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) for _ in range(20)]
                time.sleep(0.1)
                for child in batch:
                    child.communicate(b"x")
            if count and b"gctrace_collections_total" not in agent.scrape():
                raise RuntimeError("the short-lived processes were not traced")
            time.sleep(12)
            return agent.megabytes("RssAnon"), agent.descriptors(), agent.cells()

        before, after = come_and_go(20), come_and_go(2000)
    yield at_most("`serve` after 2,000 short processes: heap / before", after[0] / before[0], 1.25, f"{after[0]:.1f} MB")
    for name, index in (("descriptors", 1), ("map entries", 2)):
        yield Result(f"The same: {name}", str(after[index]), f"{before[index]}, as before", after[index] == before[index])


def measure(folder: Path) -> Iterator[Result]:
    few, _ = cost_with(20, folder.name)
    many, megabytes = cost_with(200, folder.name)
    yield at_most("`serve`, 200 CPythons: % of a core", many * 100, 1, f"a scrape every {SCRAPE_EVERY} s")
    yield at_most("The same: peak MB", megabytes, 100, "resident, plus its kernel maps")
    yield at_most("The same: CPU / that with 20", many / few, 11, f"{few:.2%} with 20")
    yield from churn(folder)
