"""Timing the same seven functions with each tracer, and checking that it saw every call."""

import json
import re
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from measure import GCTRACE, Command

FUNCTIONS = ["gc_collect", "gc_roots", "gc_mark", "gc_weak", "gc_finalize", "gc_sweep", "gc_release"]
PHASE_OPTIONS = [f"--phase={name}" for name in FUNCTIONS]


@dataclass
class Tracer:
    commands: Callable[[Path, int], list[Command]]
    counts: Callable[[list[str]], list[int]]
    """From each command's output, the calls seen of each function."""
    ready: Callable[["subprocess.Popen[str]"], None]


@dataclass
class Run:
    cpu_ns: int
    outputs: list[str] = field(default_factory=list)
    program_ns_per_hit: float = 0
    peak_kb: int = 0


def bpftrace_script(program: Path) -> str:
    return " ".join(
        f"uprobe:{program}:{name} {{ @s{i}[tid] = nsecs; }} "
        f"uretprobe:{program}:{name} /@s{i}[tid]/ "
        f"{{ @h{i} = hist(nsecs - @s{i}[tid]); @n{i} = count(); delete(@s{i}[tid]); }}"
        for i, name in enumerate(FUNCTIONS)
    )


def await_line(prefix: str, stream: str) -> Callable[["subprocess.Popen[str]"], None]:
    def wait(child: "subprocess.Popen[str]") -> None:
        if not any(line.startswith(prefix) for line in getattr(child, stream)):
            raise RuntimeError(f"{child.args!r} ended before it was ready")

    return wait


def gctrace_counts(outputs: list[str]) -> list[int]:
    found = re.findall(r'^gctrace_phase_duration_seconds_count\{.*\} (\d+)$', outputs[0], re.M)
    return [int(count) for count in found]


NONE = Tracer(lambda program, pid: [], lambda outputs: [], lambda child: None)
GCTRACER = Tracer(
    lambda program, pid: [[GCTRACE, "-p", str(pid), "-f", "prometheus", "--max-overhead", "none", *PHASE_OPTIONS]],
    gctrace_counts,
    await_line("Tracing", "stderr"),
)
BPFTRACE = Tracer(
    lambda program, pid: [["bpftrace", "-e", f'{bpftrace_script(program)} i:ms:200 /!@up/ {{ @up = 1; printf("up\\n"); }}']],
    lambda outputs: [int(count) for count in re.findall(r"^@n\d: (\d+)$", outputs[0], re.M)],
    await_line("up", "stdout"),
)
FUNCLATENCY = Tracer(
    lambda program, pid: [["stdbuf", "-oL", "/usr/sbin/funclatency", "-p", str(pid), f":{name}"] for name in FUNCTIONS],
    lambda outputs: [sum(map(int, re.findall(r"-> \d+ +: (\d+)", output))) for output in outputs],
    await_line("Tracing", "stdout"),
)


def program_statistics(pid: int) -> float:
    """Nanoseconds for each run of the process's busiest BPF program, while the kernel keeps count."""
    infos = (path.read_text() for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    pairs = [re.findall(r"run_time_ns:\s+(\d+)\nrun_cnt:\s+(\d+)", info) for info in infos]
    runs, spent = max((int(found[0][1]), int(found[0][0])) for found in pairs if found)
    return spent / runs if runs else 0


def peak_kb(pid: int) -> int:
    """Resident memory at its peak, plus the kernel memory of its BPF maps."""
    maps = (re.findall(r"memlock:\s+(\d+)\nmap_id:\s+(\d+)", path.read_text()) for path in Path(f"/proc/{pid}/fdinfo").iterdir())
    kernel = sum({found[0][1]: int(found[0][0]) for found in maps if found}.values())
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) + kernel // 1024


def trace(tracer: Tracer, program: Path, collections: int, objects: int = 8) -> Run:
    pipe = subprocess.PIPE
    with subprocess.Popen([program, str(collections), str(objects)], stdin=pipe, stdout=pipe, text=True) as target:
        assert target.stdin and target.stdout
        target.stdout.readline()
        children = [subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) for command in tracer.commands(program, target.pid)]
        try:
            for child in children:
                tracer.ready(child)
            time.sleep(0.2)
            target.stdin.write("x")
            target.stdin.flush()
            run = Run(json.loads(target.stdout.readline())["cpu_ns"])
            if children:
                run.program_ns_per_hit = program_statistics(children[0].pid)
                run.peak_kb = peak_kb(children[0].pid)
        finally:
            for child in children:
                child.send_signal(signal.SIGINT)
        run.outputs = [child.communicate()[0] for child in children]
    if children and tracer.counts(run.outputs) != [collections] * len(FUNCTIONS):
        raise RuntimeError(f"{children[0].args!r} saw {tracer.counts(run.outputs)} of {collections} calls")
    return run
