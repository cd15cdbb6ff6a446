"""gctrace beside bpftrace, funclatency and no tracer, on the same work."""

import ctypes
import os
import re
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import FIXTURES, GCTRACE, Result, at_most, interleave, medians, run, seconds
from tracers import BPFTRACE, FUNCLATENCY, GCTRACER, NONE, PHASE_OPTIONS, Run, bpftrace_script, trace

COLLECTIONS = 5000
ROUNDS = 3
PUSH = ["-O0", "-fcf-protection=none"]
BUILDS = {
    "functions start with `push`": (PUSH, 1.0),
    "`-O2 -fcf-protection`": (["-O2", "-fcf-protection"], 0.5),
    "`push`, exported": ([*PUSH, "-rdynamic"], 1.0),
}


def build(folder: Path, name: str, flags: list[str]) -> Path:
    program = folder / name
    run(["gcc", *flags, "-o", program, FIXTURES / "phases.c"])
    return program


def metric(one: Run, name: str) -> float:
    return float(re.findall(rf"^{name}\{{.*\}} (\S+)$", one.outputs[0], re.M)[0])


def cost_per_collection(program: Path, title: str, limit: float) -> Iterator[Result]:
    tracers = {"none": NONE, "gctrace": GCTRACER, "bpftrace": BPFTRACE, "funclatency": FUNCLATENCY}
    runs = interleave({name: partial(trace, tracer, program, COLLECTIONS) for name, tracer in tracers.items()}, ROUNDS)
    cpu = {name: statistics.median(one.cpu_ns for one in some) for name, some in runs.items()}
    added = {name: (ns - cpu["none"]) / COLLECTIONS / 1e3 for name, ns in cpu.items()}
    detail = f"{added['gctrace']:.1f} us; bpftrace {added['bpftrace']:.1f}, funclatency {added['funclatency']:.1f}"
    yield at_most(f"CPU added per collection / bpftrace's: {title}", added["gctrace"] / added["bpftrace"], limit, detail)
    estimate = statistics.median(metric(one, "gctrace_overhead_seconds_total") for one in runs["gctrace"])
    ratio = estimate * 1e9 / (cpu["gctrace"] - cpu["none"])
    yield Result("The same: printed estimate / measured", f"{ratio:.2f}", "0.67 to 1.5", 1 / 1.5 <= ratio <= 1.5)


@contextmanager
def bpf_statistics() -> Iterator[None]:
    """The kernel times BPF programs for as long as this descriptor is open."""
    sys_bpf, enable_stats = 321, 32
    descriptor = ctypes.CDLL(None).syscall(sys_bpf, enable_stats, ctypes.byref(ctypes.c_uint32(0)), 4)
    try:
        yield
    finally:
        os.close(descriptor)


def program_time(program: Path) -> Iterator[Result]:
    """The kernel's figure includes its own two clock readings, so an empty program's is taken off."""
    empty = type(BPFTRACE)(
        lambda path, pid: [["bpftrace", "-e", f'uprobe:{path}:gc_* {{ }} i:ms:200 /!@up/ {{ @up = 1; printf("up\\n"); }}']],
        lambda outputs: [COLLECTIONS] * 7,
        BPFTRACE.ready,
    )
    plain = medians({name: lambda t=tracer: trace(t, program, COLLECTIONS).cpu_ns for name, tracer in {"none": NONE, "empty": empty}.items()}, ROUNDS)
    probe_ns = (plain["empty"] - plain["none"]) / COLLECTIONS / 7
    with bpf_statistics():
        timed = medians({name: lambda t=tracer: trace(t, program, COLLECTIONS).program_ns_per_hit for name, tracer in {"gctrace": GCTRACER, "empty": empty}.items()}, ROUNDS)
    own_ns = timed["gctrace"] - timed["empty"]
    yield at_most("BPF time per hit / an empty emulated probe", own_ns / probe_ns, 0.15, f"{own_ns:.0f} ns against {probe_ns:.0f} ns")


def start_and_memory(program: Path) -> Iterator[Result]:
    with subprocess.Popen([program, "1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        took = medians(
            {
                "gctrace": partial(seconds, [GCTRACE, "-p", str(target.pid), "-d", "100ms", *PHASE_OPTIONS]),
                "bpftrace": partial(seconds, ["bpftrace", "-e", f"{bpftrace_script(program)} i:ms:100 {{ exit(); }}"]),
            },
            ROUNDS,
        )
    ours, theirs = took["gctrace"] - 0.1, took["bpftrace"] - 0.1
    yield at_most("Start to exit beyond 100 ms / bpftrace's", ours / theirs, 0.2, f"{ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms")
    base, peer = trace(GCTRACER, program, COLLECTIONS), trace(BPFTRACE, program, COLLECTIONS)
    yield at_most("Peak memory, with maps / bpftrace's", base.peak_kb / peer.peak_kb, 1 / 3, f"{base.peak_kb / 1024:.0f} MiB against {peer.peak_kb / 1024:.0f} MiB")

    for title, collections, objects in (("heap", COLLECTIONS, 80), ("run", 10 * COLLECTIONS, 8)):
        more = trace(GCTRACER, program, collections, objects)
        hits = [metric(one, "gctrace_probe_hits_total") / count for one, count in ((base, COLLECTIONS), (more, collections))]
        memory = more.peak_kb / base.peak_kb
        yield Result(f"Ten times the {title}: hits per collection; memory", f"{hits[0]:.0f} and {hits[1]:.0f}; {memory:.2f} times", "the same", abs(hits[0] - hits[1]) < 0.01 and memory < 1.05)


def measure(folder: Path) -> Iterator[Result]:
    programs = {title: build(folder, f"phases{i}", flags) for i, (title, (flags, _)) in enumerate(BUILDS.items())}
    for title, program in programs.items():
        yield from cost_per_collection(program, title, BUILDS[title][1])
    first = next(iter(programs.values()))
    yield from program_time(first)
    yield from start_and_memory(first)
