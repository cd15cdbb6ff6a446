"""Running commands, and comparing what they cost within one run."""

import ctypes
import os
import random
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

GCTRACE = os.environ.get("GCTRACE", "build/gctrace")
CACHE = Path(os.environ.get("GCTRACE_TEST_CACHE", "/var/cache/gctrace-tests"))
FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
WORKLOADS = Path(__file__).resolve().parent / "workloads"

SYS_BPF, BPF_MAP_GET_FD_BY_ID, BPF_ENABLE_STATS = 321, 14, 32

Sample = TypeVar("Sample")
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Result:
    measure: str
    value: str
    target: str
    """Empty for a figure that is only shown."""
    met: bool | None
    """None if the measurement cannot tell."""
    is_aim: bool = False
    """An aim is shown like a target, but missing it does not fail the benchmark."""


@dataclass(frozen=True)
class Interval:
    """A mean, and the range that holds the true one with 95% confidence."""

    mean: float
    low: float
    high: float

    @staticmethod
    def of(samples: Sequence[float], cycle: int = 1) -> "Interval":
        """Samples that are `cycle` apart come from the same processes in the same roles. What those
        have in common cancels out over whole cycles, so only the spread among them is error."""
        groups = [samples[start::cycle] for start in range(cycle)]
        variance = statistics.mean(map(statistics.variance, groups))
        freedom = len(samples) - cycle
        # Student's t, as a series that is within 1% from two degrees of freedom on.
        student = 1.96 + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3 + 1.59 / freedom**4
        mean, margin = statistics.mean(samples), student * (variance / len(samples)) ** 0.5
        return Interval(mean, mean - margin, mean + margin)

    def is_under(self, limit: float) -> bool | None:
        return True if self.high < limit else False if self.low > limit else None

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}}, {self.low:{spec}} to {self.high:{spec}}"


def at_most(
    measure: str, value: float, limit: float, detail: str, aim: float | None = None
) -> Result:
    target = f"at most {limit:.2f}" + (f"; aim {aim:.2f}" if aim else "")
    return Result(measure, f"{value:.2f} ({detail})", target, value <= limit)


def within_factor(measure: str, ratio: float, detail: str = "") -> Result:
    value = f"{ratio:.2f}" + (f" ({detail})" if detail else "")
    return Result(measure, value, "0.67 to 1.5", 1 / 1.5 <= ratio <= 1.5)


def chosen(cases: Mapping[str, Sample], pattern: str) -> dict[str, Sample]:
    """The cases of a part that the pattern after its colon names."""
    some = {name: case for name, case in cases.items() if fnmatchcase(name, pattern)}
    if not some:
        raise SystemExit(f"no case matches {pattern}; this part has: {', '.join(cases)}")
    return some


def run(command: Command) -> str:
    done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def build_go(
    source: Path, program: Path, go: str | Path = CACHE / "go126/bin/go", flags: Command = ()
) -> Path:
    settings = ["CGO_ENABLED=0", "GOFLAGS=", f"GOCACHE={CACHE}/go-build"]
    run(["env", *settings, go, "build", *flags, "-o", program, source])
    return program


def seconds(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def interleave(jobs: Mapping[str, Callable[[], Sample]], rounds: int) -> dict[str, list[Sample]]:
    """Runs every job once a round, in a new order each time, so that noise hits all alike."""
    samples: dict[str, list[Sample]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name in random.sample(list(jobs), len(jobs)):
            samples[name].append(jobs[name]())
    return samples


def medians(jobs: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    return {name: statistics.median(values) for name, values in interleave(jobs, rounds).items()}


def median_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float:
    """Of samples that were taken in the same rounds, and so shared the machine's speed."""
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


def descriptor_infos(pid: int) -> Iterator[str]:
    """The process can close a descriptor while they are being read."""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            yield path.read_text()


def map_bytes(pid: int) -> dict[int, int]:
    """The kernel memory of each of the process's BPF maps, by id."""
    infos = descriptor_infos(pid)
    pairs = (re.findall(r"memlock:\s+(\d+)\nmap_id:\s+(\d+)", info) for info in infos)
    return {int(found[0][1]): int(found[0][0]) for found in pairs if found}


def status_bytes(pid: int, field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def peak_bytes(pid: int) -> int:
    """Resident memory at its peak, plus the BPF maps. Pages that are both count once."""
    both = re.findall(r"bpf-map\n(?:.*\n)*?Rss:\s+(\d+)", Path(f"/proc/{pid}/smaps").read_text())
    return status_bytes(pid, "VmHWM") + sum(map_bytes(pid).values()) - sum(map(int, both)) * 1024


def bpf(command: int, number: int) -> int:
    """A bpf(2) command that takes one number and gives a descriptor."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).syscall(
        SYS_BPF, command, ctypes.byref(ctypes.c_uint32(number)), 4
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), f"bpf command {command} failed")
    return descriptor
