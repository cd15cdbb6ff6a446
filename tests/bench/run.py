"""The benchmark: run.py [PART]... prints a Markdown table, and fails if a target is missed."""

import sys
import tempfile
from pathlib import Path

import budget
import fleet
import peers
import planning
import runtimes

PARTS = {
    "peers": peers.measure,
    "runtimes": runtimes.measure,
    "planning": planning.measure,
    "budget": budget.measure,
    "fleet": fleet.measure,
}


def main() -> int:
    names = sys.argv[1:] or list(PARTS)
    if not set(names) <= PARTS.keys():
        print(f"the parts are: {', '.join(PARTS)}", file=sys.stderr)
        return 2
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    missed = 0
    for name in names:
        # bpftrace probes every process that maps a file, so it gets only programs in this folder.
        with tempfile.TemporaryDirectory(prefix="gctrace-bench.") as folder:
            for result in PARTS[name](Path(folder)):
                verdict = "met" if result.met else "MISSED"
                print(
                    f"| {result.measure} | {result.value} | {result.target} | {verdict} |",
                    flush=True,
                )
                missed += not result.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
