"""Timing the same seven functions with each tracer, and checking that it saw every call."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from measure import GCTRACE, Command, descriptor_infos

FUNCTIONS = [
    "gc_collect",
    "gc_roots",
    "gc_mark",
    "gc_weak",
    "gc_finalize",
    "gc_sweep",
    "gc_release",
]
PHASE_OPTIONS = [f"--phase={name}" for name in FUNCTIONS]
UPROBE_PROGRAM = 2  # BPF_PROG_TYPE_KPROBE


@dataclass
class Tracer:
    commands: Callable[[Path, int], list[Command]]
    counts: Callable[[list[str]], list[int]] | None
    """From each command's output, the calls seen of each function."""
    ready: Callable[["subprocess.Popen[str]"], None]


def bpftrace_script(program: Path, functions: Sequence[str] = FUNCTIONS) -> str:
    return " ".join(
        f"uprobe:{program}:{name} {{ @s{i}[tid] = nsecs; }} "
        f"uretprobe:{program}:{name} /@s{i}[tid]/ "
        f"{{ @h{i} = hist(nsecs - @s{i}[tid]); @n{i} = count(); delete(@s{i}[tid]); }}"
        for i, name in enumerate(functions)
    )


def await_line(prefix: str, stream: str) -> Callable[["subprocess.Popen[str]"], None]:
    def wait(child: "subprocess.Popen[str]") -> None:
        if not any(line.startswith(prefix) for line in getattr(child, stream)):
            raise RuntimeError(f"{child.args!r} ended before it was ready")

    return wait


def gctrace_counts(outputs: list[str]) -> list[int]:
    found = re.findall(r"^gctrace_phase_duration_seconds_count\{.*\} (\d+)$", outputs[0], re.M)
    return [int(count) for count in found]


NONE = Tracer(lambda program, pid: [], None, lambda child: None)
GCTRACER = Tracer(
    lambda program, pid: [
        [GCTRACE, "-p", str(pid), "-f", "prometheus", "--max-overhead", "none", *PHASE_OPTIONS]
    ],
    gctrace_counts,
    await_line("Tracing", "stderr"),
)
ANNOUNCE = 'i:ms:200 /!@up/ { @up = 1; printf("up\\n"); }'
EMPTY = Tracer(
    lambda program, pid: [["bpftrace", "-e", f"uprobe:{program}:gc_* {{ }} {ANNOUNCE}"]],
    None,
    await_line("up", "stdout"),
)
BPFTRACE = Tracer(
    lambda program, pid: [["bpftrace", "-e", f"{bpftrace_script(program)} {ANNOUNCE}"]],
    lambda outputs: [int(count) for count in re.findall(r"^@n\d: (\d+)$", outputs[0], re.M)],
    await_line("up", "stdout"),
)
FUNCLATENCY = Tracer(
    lambda program, pid: [
        ["stdbuf", "-oL", "/usr/sbin/funclatency", "-p", str(pid), f":{name}"] for name in FUNCTIONS
    ],
    lambda outputs: [sum(map(int, re.findall(r"-> \d+ +: (\d+)", output))) for output in outputs],
    await_line("Tracing", "stdout"),
)


@dataclass
class Run:
    """A collector that works a batch at a time, and the processes that trace it."""

    target: "subprocess.Popen[str]"
    tracers: list["subprocess.Popen[str]"]
    batches: int = 0
    outputs: list[str] = field(default_factory=list)
    """Of the tracers, once they have ended."""

    def batch_ns(self) -> float:
        """The collector's CPU time for one more batch."""
        assert self.target.stdin and self.target.stdout
        self.target.stdin.write("x")
        self.target.stdin.flush()
        self.batches += 1
        return float(json.loads(self.target.stdout.readline())["cpu_ns"])

    def program_totals(self) -> tuple[int, int]:
        """The runs and nanoseconds of the tracer's uprobe programs, while the kernel counts."""
        infos = descriptor_infos(self.tracers[0].pid)
        pattern = (
            rf"(?s)prog_type:\s+{UPROBE_PROGRAM}\n.*"
            r"prog_id:\s+(\d+)\nrun_time_ns:\s+(\d+)\nrun_cnt:\s+(\d+)"
        )
        programs = {found for info in infos for found in re.findall(pattern, info)}
        return sum(int(runs) for _, _, runs in programs), sum(int(ns) for _, ns, _ in programs)


@contextmanager
def traced(tracer: Tracer, program: Path, collections: int, objects: int = 8) -> Iterator[Run]:
    """Each run has its own copy of the program, because bpftrace probes all who map a file."""
    pipe = subprocess.PIPE
    copy = Path(shutil.copy(program, tempfile.mkdtemp(dir=program.parent)))
    with subprocess.Popen(
        [copy, str(collections), str(objects)], stdin=pipe, stdout=pipe, text=True
    ) as target:
        assert target.stdout
        target.stdout.readline()
        # Cores can differ in speed, so all collectors share one.
        os.sched_setaffinity(target.pid, {max(os.sched_getaffinity(0))})
        run = Run(
            target,
            [
                subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)
                for command in tracer.commands(copy, target.pid)
            ],
        )
        try:
            for child in run.tracers:
                tracer.ready(child)
            time.sleep(0.2)
            yield run
        finally:
            for child in run.tracers:
                child.send_signal(signal.SIGINT)
            run.outputs = [child.communicate()[0] for child in run.tracers]
    calls = run.batches * collections
    if tracer.counts and tracer.counts(run.outputs) != [calls] * len(FUNCTIONS):
        raise RuntimeError(
            f"{run.tracers[0].args!r} saw {tracer.counts(run.outputs)} of {calls} calls"
        )
