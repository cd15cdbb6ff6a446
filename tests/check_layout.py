"""Checks the rules of docs/architecture.md about which folder may know what.

Run it at the top of the tree. It prints each breach, and fails if there is one.
"""
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = {".c", ".h", ".yaml"}
TOKEN = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+""", re.S)
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.M)

# Instructions whose names are also plain words, such as push and call, cannot be looked for.
ARCH_NAMES = re.compile(
    r"""\b( [re](ax|bx|cx|dx|si|di|bp|sp|ip) | r([89]|1[0-5])[dwb]? | [xyz]mm\d* | [re]flags
          | int3 | 0xcc | endbr\d* | lea[lq]? | mov([bwlq]|abs|[sz]x\w*)? | jmp | jcc | nop[lw]?
          | pushf | (call|ret|push|pop)q | \w*zydis\w* | \w*(x86|amd64)\w*
          | adrp | (ld|st)[al]?xr | (pac|aut)i[ab]sp | reta[ab] | [xw](29|30|zr)
          | \w*(arm64|aarch64)\w* | regs->(ip|pc|sp|bp|[abcd]x|[sd]i|flags|pstate) )\b""",
    re.I | re.X,
)

# These get the figures of a process only together with how well they are known.
READERS = re.compile(r"user/(findings|report|top|metrics|compare)")
RAW_FIGURES = re.compile(
    r"""(\.|->) ( (hot_)?coverage | lower_bound | lacks | unprobed_ns
               | (?<!distorted\.)(?<!distorted->)(pauses|spans) \. (total_ns|max_ns) )\b
      | (phase|stats) -> (self_ns|unarmed_ns)\b""",
    re.X,
)

# Besides the names of the folders in user/runtimes.
OTHER_NAMES = {"coreclr", "druntime", "golang", "java", "jvm", "libgc", "moar", "python", "raku"}
# These are also plain words and letters, so they count only as in is_go.
SHORT_NAMES = {"d", "go", "r"}


def breach(path: Path, text: str, match: re.Match[str], rule: str) -> str:
    line = text.count("\n", 0, match.start()) + 1
    return f"{path}:{line}: {match[0]}: {rule}"


def arch_names(path: Path, text: str) -> Iterator[str]:
    for match in ARCH_NAMES.finditer(text):
        yield breach(path, text, match, "only a folder named arch may name a part of one")


def raw_figures(path: Path, text: str) -> Iterator[str]:
    for match in RAW_FIGURES.finditer(text):
        yield breach(path, text, match, "take it from process_figures.h or phase_figures.h")


def names_runtime(token: str, runtimes: set[str]) -> bool:
    """Comments and messages may mention a runtime. Names, and strings to compare with, may not."""
    if token[0] in "/'":
        return False
    if token[0] == '"':
        return token.strip('"').lower() in runtimes
    words = re.sub("([a-z])([A-Z])", r"\1_\2", token).lower().split("_")
    if words[0] in ("is", "has", "uses") and SHORT_NAMES.intersection(words):
        return True
    return bool((runtimes - SHORT_NAMES).intersection(words))


def runtime_names(path: Path, text: str, runtimes: set[str]) -> Iterator[str]:
    rule = "only a folder named runtimes may know one runtime from another"
    for match in TOKEN.finditer(text):
        if names_runtime(match[0], runtimes):
            yield breach(path, text, match, rule)
    for match in INCLUDE.finditer(text):
        if runtimes.intersection(re.split("[/._]", match[1])):
            yield breach(path, text, match, rule)


def include_cycle(sources: dict[Path, str]) -> Iterator[str]:
    """Between the folders directly below user/."""
    needs: dict[str, dict[str, Path]] = {}
    for path, text in sources.items():
        if path.parts[0] != "user":
            continue
        for header in INCLUDE.findall(text):
            folder = header.split("/")[0]
            if folder != path.parts[1] and Path("user", header) in sources:
                needs.setdefault(path.parts[1], {})[folder] = path
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for needed, folder in zip(cycle, cycle[1:]):
            yield f"{needs[folder][needed]}: includes {needed}/, in a cycle of folders"


def main() -> int:
    sources = {
        path: path.read_text()
        for top in ("bpf", "include", "user")
        for path in sorted(Path(top).rglob("*"))
        if path.suffix in SUFFIXES
    }
    runtimes = OTHER_NAMES | {path.parent.name for path in Path("user/runtimes").glob("*/*.yaml")}
    breaches = list(include_cycle(sources))
    for path, text in sources.items():
        if "arch" not in path.parts:
            breaches += arch_names(path, text)
        if READERS.match(path.as_posix()):
            breaches += raw_figures(path, text)
        if "runtimes" not in path.parts:
            breaches += runtime_names(path, text, runtimes)
    for line in breaches:
        print(line, file=sys.stderr)
    return bool(breaches)


if __name__ == "__main__":
    sys.exit(main())
