"""Starting `gctrace serve`, and reading its metrics and its use of the machine."""

import json
import mmap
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

from measure import BPF_MAP_GET_FD_BY_ID, GCTRACE, Command, bpf, map_bytes, run


def cpu_seconds(pid: int) -> float:
    """Of all the process's threads, ended ones too. The clock's id is clock_getcpuclockid(3)'s."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Agent:
    pid: int
    url: str

    def scrape(self, accept: str = "text/plain", encoding: str = "identity") -> bytes:
        request = urllib.request.Request(
            self.url, headers={"Accept": accept, "Accept-Encoding": encoding}
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            body: bytes = reply.read()
            return body

    def metrics(self) -> dict[str, list[float]]:
        """The values of each metric's series, without their labels."""
        values: dict[str, list[float]] = {}
        for name, value in re.findall(
            r"^gctrace_(\w+).* (\S+)$", self.scrape().decode(), re.MULTILINE
        ):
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
            time.sleep(0.5 if count > 1 else 0.02)

    def cells(self) -> int:
        """How many are in use. Each starts with a tag, which is 0 while it is free."""
        shown = (
            json.loads(run(["/usr/sbin/bpftool", "-j", "map", "show", "id", str(id)]))
            for id in map_bytes(self.pid)
        )
        cells = next(map for map in shown if map["name"] == "cells")
        size, descriptor = cells["bytes_value"], bpf(BPF_MAP_GET_FD_BY_ID, cells["id"])
        with mmap.mmap(descriptor, size * cells["max_entries"], prot=mmap.PROT_READ) as table:
            os.close(descriptor)
            return sum(any(table[start:start + 8]) for start in range(0, len(table), size))

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))


@contextmanager
def running(command: Command) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child
        finally:
            child.terminate()


@contextmanager
def serving(*options: str | Path) -> Iterator[Agent]:
    with running([GCTRACE, "serve", "--listen", "127.0.0.1:0", *options]) as child:
        assert child.stderr
        yield Agent(child.pid, re.findall(r"http://\S+", child.stderr.readline())[0])
