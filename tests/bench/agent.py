"""Starting `gctrace serve`, and reading its metrics and its use of the machine."""

import json
import os
import re
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import IncompleteRead
from pathlib import Path

from measure import GCTRACE, Command, run


def cpu_seconds(pid: int) -> float:
    """Of all the process's threads, ended ones too. The clock's id is clock_getcpuclockid(3)'s."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Agent:
    pid: int
    url: str

    def scrape(self, accept: str = "text/plain", encoding: str = "identity") -> bytes:
        request = urllib.request.Request(self.url, headers={"Accept": accept, "Accept-Encoding": encoding})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            body: bytes = reply.read()
            return body

    def metrics(self) -> dict[str, list[float]]:
        """The values of each metric's series, without their labels."""
        values: dict[str, list[float]] = {}
        for name, value in re.findall(r"^gctrace_(\w+).* (\S+)$", self.scrape().decode(), re.MULTILINE):
            values.setdefault(name, []).append(float(value))
        return values

    def await_targets(self, count: int) -> None:
        deadline = time.monotonic() + 120
        while True:
            # On a busy machine, a scrape amid many attachments can outlast the agent's time limit.
            with suppress(IncompleteRead, ConnectionResetError):
                if f"\ngctrace_targets {count}\n".encode() in self.scrape():
                    return
            if time.monotonic() > deadline:
                raise RuntimeError(f"the agent never had {count} targets")
            time.sleep(0.5)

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
def running(command: Command) -> Iterator["subprocess.Popen[str]"]:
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
