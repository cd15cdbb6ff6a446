"""Runs tests, each in a Criterion process of its own, and says how each one went."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from schedule import Test

NICENESS = -15

# Criterion names its socket in /tmp, and its shared memory, after pids, which every namespace
# would count from 1. So they go on from the pid of unshare, which no other process has outside.
OWN_PIDS = ["sh", "-c", 'exec unshare --pid --mount-proc --kill-child sh -ec "$0" $$ "$@"', """
    mount -t tmpfs none /dev/shm
    echo $(($0 - 1)) >/proc/sys/kernel/ns_last_pid
    GCTRACE_TEST_OWN_PIDS=yes "$@"
    exit"""]


@dataclass
class Result:
    name: str
    verdict: str  # ok, skipped or FAILED
    wall_s: float
    cpu_s: float
    output: str


class Execution:
    """A test that has started. One that is favoured gets a CPU ahead of the rest of the machine."""

    def __init__(self, test: Test, folder: Path, favoured: bool):
        self.test = test
        self.log = folder / f"{test.program.name}-{test.name.replace('/', '-')}.log"
        self.tap = self.log.with_suffix(".tap")
        command = [test.program, f"--tap={self.tap}"]
        if test.own_pids:
            command = OWN_PIDS + command
        if favoured:
            command = ["nice", f"--adjustment={NICENESS}"] + command
        # Beside other tests, planning a large runtime can outlast the usual limit on a hold.
        environment = {} if favoured else {"GCTRACE_MAX_HOLD": "1m"}
        environment |= os.environ | {"GCTRACE_TEST_ONLY": test.name}
        self.start = time.monotonic()
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log, start_new_session=True, env=environment)

    def verdict(self) -> str:
        if self.process.returncode != 0 or not self.tap.exists():
            return "FAILED"
        # The report also has the tests that were left out, as skipped.
        name = re.escape(self.test.name.replace("/", "::"))
        lines = re.findall(rf"^(?:not )?ok - {name} .*", self.tap.read_text(errors="replace"), re.M)
        if not lines or any(line.startswith("not") for line in lines):
            return "FAILED"
        return "skipped" if any("# SKIP" in line for line in lines) else "ok"

    def result(self, status: int, cpu_s: float) -> Result:
        self.process.returncode = os.waitstatus_to_exitcode(status)
        return Result(self.test.name, self.verdict(), time.monotonic() - self.start, cpu_s,
                      self.log.read_text(errors="replace"))


def run_tests(tests: list[Test], folder: Path, jobs: int, favoured: bool) -> Iterator[Result]:
    waiting, running = tests[::-1], {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                execution = Execution(waiting.pop(), folder, favoured)
                running[execution.process.pid] = execution
            pid, status, usage = os.wait4(-1, 0)
            yield running.pop(pid).result(status, usage.ru_utime + usage.ru_stime)
    finally:
        for pid, execution in running.items():
            os.killpg(pid, signal.SIGKILL)
            execution.process.wait()
            # Criterion would abort in a later process with this pid.
            Path(f"/tmp/criterion_{pid}.sock").unlink(missing_ok=True)
