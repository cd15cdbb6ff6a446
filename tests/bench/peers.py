"""gctrace beside bpftrace, funclatency and no tracer, on the same work."""

import os
import re
import statistics
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import real_peers
from measure import (
    BPF_ENABLE_STATS,
    CACHE,
    FIXTURES,
    GCTRACE,
    WORKLOADS,
    Command,
    Result,
    at_most,
    bpf,
    chosen,
    interleave,
    median_ratio,
    medians,
    peak_bytes,
    run,
    seconds,
    within_factor,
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
PEAK_OF_CHILD = """
import os, sys
print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)
"""


@dataclass(frozen=True)
class Build:
    title: str
    source: Path
    flags: str
    limit: float
    aim: float | None = None

    def make(self, program: Path) -> Path:
        run(["gcc", *self.flags.split(), "-o", program, self.source])
        return program


PLAIN, STATEFUL = FIXTURES / "phases.c", WORKLOADS / "stateful_phases.c"
PUSH = "-O0 -fcf-protection=none"
FRAMES = "-O1 -fno-omit-frame-pointer -fno-shrink-wrap -fcf-protection=none"
BUILDS = {
    "push": Build("functions start with `push`", PLAIN, PUSH, 1),
    "cet": Build("`-O2 -fcf-protection`", PLAIN, "-O2 -fcf-protection", 0.5),
    "exported": Build("`push`, exported", PLAIN, f"{PUSH} -rdynamic", 1),
    "state-o2": Build("with state, `-O2`", STATEFUL, "-O2 -fcf-protection=none", 0.5, 0.25),
    "state-cet": Build(
        "with state, `-O2 -fcf-protection`", STATEFUL, "-O2 -fcf-protection", 0.5, 0.25
    ),
    "state-push": Build("with state, `push`", STATEFUL, FRAMES, 1, 0.5),
}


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


def cost_per_collection(build: Build, program: Path) -> tuple[float, list[Result]]:
    """The ratio to bpftrace, and the rows."""
    with side_by_side(
        {"none": NONE, "gctrace": GCTRACER, "bpftrace": BPFTRACE, "funclatency": FUNCLATENCY},
        build.make(program),
    ) as runs:
        added = added_ns(runs)
    us = {name: statistics.median(some) / 1e3 for name, some in added.items()}
    detail = "{gctrace:.1f} us; bpftrace {bpftrace:.1f}, funclatency {funclatency:.1f}".format(**us)
    ratio = median_ratio(added["gctrace"], added["bpftrace"])
    printed_ns = metric(runs["gctrace"], "gctrace_overhead_seconds_total") * 1e9
    title = f"CPU added per collection / bpftrace's: {build.title}"
    return ratio, [
        at_most(title, ratio, build.limit, detail, build.aim),
        within_factor(
            "The same: printed estimate / measured",
            printed_ns / (sum(added["gctrace"]) * COLLECTIONS),
        ),
    ]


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


def on_node(_: Path) -> Iterator[Result]:
    """Node's own build is the largest file that the tests have, at 100 MB."""
    script = "console.log(); process.stdin.resume()"
    command: Command = [CACHE / "node-official/bin/node", "-e", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        assert node.stdout
        node.stdout.readline()
        tracing: Command = [GCTRACE, "-p", str(node.pid), "-d", "100ms"]
        took = [seconds(tracing) - 0.1 for _start in range(STARTS)]
        # A child's peak starts at its parent's size, so a small one starts gctrace.
        peak = int(run(["/usr/bin/python3", "-Sc", PEAK_OF_CHILD, *tracing]).splitlines()[-1])
    yield at_most("`-p` on Node: seconds beyond `-d`", statistics.median(took), 0.4, "median")
    yield at_most("The same: peak MB", peak * 1024 / 1e6, 60, "of the largest of its processes")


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


def whole_range(ratios: Mapping[str, float]) -> Result:
    ranked = sorted(ratios, key=ratios.__getitem__)
    best, worst = (f"{ratios[name]:.2f} (`{name}`)" for name in (ranked[0], ranked[-1]))
    title = f"CPU added per collection / bpftrace's: best to worst of these {len(ratios)}"
    return Result(title, f"{best} to {worst}", "", None)


def measure(folder: Path, pattern: str) -> Iterator[Result]:
    tracer_itself = {
        "bpf-time": program_time, "start": start_to_exit, "memory": memory, "node": on_node
    }
    ratios = {}
    for name in chosen({**tracer_itself, **BUILDS, **real_peers.CASES}, pattern):
        if name in tracer_itself:
            yield from tracer_itself[name](BUILDS["push"].make(folder / name))
        elif name in BUILDS:
            ratios[name], rows = cost_per_collection(BUILDS[name], folder / name)
            yield from rows
        else:
            ratios[name], row = real_peers.cost_per_collection(name, folder)
            yield row
    if len(ratios) > 1:
        yield whole_range(ratios)
