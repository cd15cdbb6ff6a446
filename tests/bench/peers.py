"""gctrace beside bpftrace, funclatency and no tracer, on the same work."""

import os
import re
import statistics
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from measure import (
    BPF_ENABLE_STATS,
    FIXTURES,
    GCTRACE,
    Result,
    at_most,
    bpf,
    interleave,
    median_ratio,
    medians,
    peak_bytes,
    run,
    seconds,
)
from tracers import (
    BPFTRACE,
    EMPTY,
    FUNCLATENCY,
    FUNCTIONS,
    GCTRACER,
    NONE,
    PHASE_OPTIONS,
    Run,
    Tracer,
    bpftrace_script,
    traced,
)

COLLECTIONS = 500  # in one batch
BATCHES = 40
STARTS = 3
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


def added_ns(runs: Mapping[str, Run]) -> dict[str, list[float]]:
    """For each round, what each tracer adds to a collection, against the run called none."""
    spent = interleave({name: one.batch_ns for name, one in runs.items()}, BATCHES)
    return {
        name: [(ns - plain) / COLLECTIONS for ns, plain in zip(some, spent["none"])]
        for name, some in spent.items()
    }


@contextmanager
def side_by_side(tracers: Mapping[str, Tracer], program: Path) -> Iterator[dict[str, Run]]:
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(traced(tracer, program, COLLECTIONS))
            for name, tracer in tracers.items()
        }


def cost_per_collection(program: Path, title: str, limit: float) -> Iterator[Result]:
    with side_by_side(
        {"none": NONE, "gctrace": GCTRACER, "bpftrace": BPFTRACE, "funclatency": FUNCLATENCY},
        program,
    ) as runs:
        added = added_ns(runs)
    us = {name: statistics.median(some) / 1e3 for name, some in added.items()}
    detail = "{gctrace:.1f} us; bpftrace {bpftrace:.1f}, funclatency {funclatency:.1f}".format(**us)
    yield at_most(
        f"CPU added per collection / bpftrace's: {title}",
        median_ratio(added["gctrace"], added["bpftrace"]),
        limit,
        detail,
    )
    ratio = (
        metric(runs["gctrace"], "gctrace_overhead_seconds_total")
        * 1e9
        / (sum(added["gctrace"]) * COLLECTIONS)
    )
    yield Result(
        "The same: printed estimate / measured",
        f"{ratio:.2f}",
        "0.67 to 1.5",
        1 / 1.5 <= ratio <= 1.5,
    )


def program_ns(one: Run, hits: int) -> float:
    """For each hit of one more batch. The kernel times programs while the descriptor is open."""
    before, descriptor = one.program_totals(), bpf(BPF_ENABLE_STATS, 0)
    one.batch_ns()
    os.close(descriptor)
    runs, ns = (now - then for now, then in zip(one.program_totals(), before))
    if runs != hits * COLLECTIONS:
        raise RuntimeError(
            f"{one.tracers[0].args!r} ran {runs} times for {COLLECTIONS} collections"
        )
    return ns / runs


def program_time(program: Path) -> Iterator[Result]:
    """The kernel's figure includes two clock readings, so an empty program's is taken off."""
    with side_by_side({"none": NONE, "empty": EMPTY, "gctrace": GCTRACER}, program) as runs:
        jobs = {
            "none": runs["none"].batch_ns,
            "empty": runs["empty"].batch_ns,
            "empty program": partial(program_ns, runs["empty"], len(FUNCTIONS)),
            "our program": partial(program_ns, runs["gctrace"], len(FUNCTIONS) + 1),
        }
        took = interleave(jobs, 5 * BATCHES)
    probe = [
        (empty - none) / COLLECTIONS / len(FUNCTIONS)
        for empty, none in zip(took["empty"], took["none"])
    ]
    own = [ours - empty for ours, empty in zip(took["our program"], took["empty program"])]
    detail = f"{statistics.median(own):.0f} ns against {statistics.median(probe):.0f} ns"
    ratio = median_ratio(own, probe)
    yield Result(
        "BPF time per hit / an empty emulated probe",
        f"{ratio:.1%} ({detail})",
        "at most 15%",
        ratio <= 0.15,
    )


def start_to_exit(program: Path) -> Iterator[Result]:
    with subprocess.Popen([program, "1"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        took = medians(
            {
                "gctrace": partial(
                    seconds, [GCTRACE, "-p", str(target.pid), "-d", "100ms", *PHASE_OPTIONS]
                ),
                "bpftrace": partial(
                    seconds,
                    ["bpftrace", "-e", f"{bpftrace_script(program)} i:ms:100 {{ exit(); }}"],
                ),
            },
            STARTS,
        )
    ours, theirs = took["gctrace"] - 0.1, took["bpftrace"] - 0.1
    yield at_most(
        "Start to exit beyond 100 ms / bpftrace's",
        ours / theirs,
        0.2,
        f"{ours * 1e3:.0f} ms against {theirs * 1e3:.0f} ms",
    )


def peak_of(
    tracer: Tracer, program: Path, collections: int = 5000, objects: int = 8
) -> tuple[int, Run]:
    with traced(tracer, program, collections, objects) as one:
        one.batch_ns()
        return peak_bytes(one.tracers[0].pid), one


def memory(program: Path) -> Iterator[Result]:
    (ours, base), (theirs, _) = peak_of(GCTRACER, program), peak_of(BPFTRACE, program)
    yield at_most(
        "Peak memory, with maps / bpftrace's",
        ours / theirs,
        1 / 3,
        f"{ours / 2**20:.0f} MiB against {theirs / 2**20:.0f} MiB",
    )
    for title, collections, objects in (("heap", 5000, 80), ("run", 50000, 8)):
        peak, more = peak_of(GCTRACER, program, collections, objects)
        hits = [
            metric(one, "gctrace_probe_hits_total") / count
            for one, count in ((base, 5000), (more, collections))
        ]
        same = abs(hits[0] - hits[1]) < 0.01 and peak / ours < 1.05
        yield Result(
            f"Ten times the {title}: hits per collection; memory",
            f"{hits[0]:.0f} and {hits[1]:.0f}; {peak / ours:.2f} times",
            "the same",
            same,
        )


def measure(folder: Path) -> Iterator[Result]:
    programs = {
        title: build(folder, f"phases{i}", flags)
        for i, (title, (flags, _)) in enumerate(BUILDS.items())
    }
    for title, program in programs.items():
        yield from cost_per_collection(program, title, BUILDS[title][1])
    first = next(iter(programs.values()))
    yield from program_time(first)
    yield from start_to_exit(first)
    yield from memory(first)
