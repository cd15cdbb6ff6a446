"""The earlier release that costs are compared with, built from this repository's history."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import CACHE, run

COMMIT = "cad6832"
REPOSITORY = Path(__file__).resolve().parents[2]


def is_in_history() -> bool:
    lookup = ["git", "-C", str(REPOSITORY), "cat-file", "-e", f"{COMMIT}^{{commit}}"]
    return bool(shutil.which("git")) and not subprocess.run(lookup, capture_output=True).returncode


def binary() -> Path | None:
    """Built once and kept in the test cache. None in a copy of the source without its history."""
    kept = CACHE / f"gctrace-{COMMIT}"
    if not kept.exists():
        if not is_in_history():
            return None
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            run(["git", "-C", REPOSITORY, "archive", "-o", f"{folder}/source.tar", COMMIT])
            run(["tar", "-C", folder, "-xf", f"{folder}/source.tar"])
            run(["env", "MAKEFLAGS=", "make", "-C", folder, f"-j{os.cpu_count()}"])
            Path(folder, "build/gctrace").rename(kept)
    return kept
