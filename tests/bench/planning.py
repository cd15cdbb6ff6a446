"""How long it takes to find the sites, against bpftrace's start and the size of the code."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import CACHE, GCTRACE, Result, at_most, medians, run, seconds

BINARIES = {
    "Debian's PyPy (59 MB, stripped)": Path("/usr/bin/pypy3"),
    "Debian's CPython (compressed DWARF)": Path("/usr/bin/python3"),
    "free-threaded CPython (DWARF)": CACHE / "py314t/bin/python3.14t",
}

PROFILE = """
name: filler
detect: [{string: "filler: collecting"}]
probes:
  - phase: collect
    find: [{string: "filler: collecting"}]
    inside: [{phase: work, find: [{call: f0}]}]
"""


def build_filler(folder: Path, functions: int) -> Path:
    """A program with this many small functions, one of which is a collector."""
    body = "\n".join(
        f".type f{i},@function; f{i}: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; "
        f".rept 20; add ${i},%rax; .endr; pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc"
        for i in range(functions)
    )
    (folder / "filler.s").write_text(f'.globl f0\n{body}\n.section .note.GNU-stack,"",@progbits\n')
    (folder / "main.c").write_text(
        '#include <stdio.h>\nvoid f0(void);\nint main(void) { puts("filler: collecting"); f0(); }\n'
    )
    program = folder / f"filler{functions}"
    run(["gcc", "-o", program, folder / "main.c", folder / "filler.s"])
    return program


def measure(folder: Path) -> Iterator[Result]:
    small, large = build_filler(folder, 20_000), build_filler(folder, 200_000)
    profile = folder / "filler.yaml"
    profile.write_text(PROFILE)
    commands: dict[str, list[str | Path]] = {
        "bpftrace": [
            "bpftrace",
            "-e",
            f"uprobe:{small}:main {{ @ = count() }} i:ms:1 {{ exit() }}",
        ],
        "small": [GCTRACE, "list", "--profile", profile, small],
        "large": [GCTRACE, "list", "--profile", profile, large],
    }
    commands |= {name: [GCTRACE, "list", path] for name, path in BINARIES.items() if path.exists()}
    took = medians({name: partial(seconds, command) for name, command in commands.items()}, 5)

    for name in BINARIES.keys() & took.keys():
        detail = f"{took[name] * 1e3:.0f} ms against {took['bpftrace'] * 1e3:.0f} ms"
        yield at_most(
            f"Planning / bpftrace's start: {name}", took[name] / took["bpftrace"], 0.5, detail
        )
    detail = f"{took['large'] * 1e3:.0f} ms against {took['small'] * 1e3:.0f} ms"
    yield at_most("Planning for ten times the code", took["large"] / took["small"], 11, detail)
