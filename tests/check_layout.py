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
DEFINITION = re.compile(r"^(?!static\b)[a-z][^;{}()=]*?\b(\w+)\([^;{}]*\)\n\{", re.M)
STATIC = re.compile(r"^static [^;{}()=]*?\b(\w+)\(", re.M)
CALL = re.compile(r"(?<![.>\w])(\w+)\(")
MEMORY_ACCESS = re.compile(r'["/]mem"|\bprocess_vm_(read|write)v\(|\bPTRACE_(PEEK|POKE)')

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


def cycle_in(needs: dict[str, dict[str, str]]) -> Iterator[str]:
    """Each node has those that it needs, with a sentence that says where."""
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for needed, node in zip(cycle, cycle[1:]):
            yield needs[node][needed]


def folder_of(path: Path) -> str:
    """Below user/. Only those of plan/ are told apart from their parent."""
    return "/".join(path.parent.parts[1:3 if path.parts[1] == "plan" else 2])


def include_cycle(sources: dict[Path, str]) -> Iterator[str]:
    needs: dict[str, dict[str, str]] = {}
    for path, text in sources.items():
        for header in (Path("user", name) for name in INCLUDE.findall(text)):
            if header in sources and folder_of(header) != folder_of(path):
                needs.setdefault(folder_of(path), {})[folder_of(header)] = (
                    f"{path}: includes {header}, in a cycle of folders")
    return cycle_in(needs)


def call_cycle(sources: dict[Path, str]) -> Iterator[str]:
    """A runtime's struct leads back to its readers, so those folders are left out."""
    code = {path: text for path, text in sources.items()
            if path.suffix == ".c" and "runtimes" not in path.parts}
    homes = {name: path for path, text in code.items() for name in DEFINITION.findall(text)}
    needs: dict[str, dict[str, str]] = {}
    for path, text in code.items():
        called = set(CALL.findall(text)) - set(STATIC.findall(text))
        needs[str(path)] = {str(homes[name]): f"{path}: calls {name}(), in a cycle of files"
                            for name in called if homes.get(name, path) != path}
    return cycle_in(needs)


def memory_access(path: Path, text: str) -> Iterator[str]:
    for match in MEMORY_ACCESS.finditer(text):
        yield breach(path, text, match, "only proc/memory.c may open a target's memory")


def main() -> int:
    sources = {
        path: path.read_text()
        for top in ("bpf", "include", "user")
        for path in sorted(Path(top).rglob("*"))
        if path.suffix in SUFFIXES
    }
    runtimes = OTHER_NAMES | {path.parent.name for path in Path("user/runtimes").glob("*/*.yaml")}
    user = {path: text for path, text in sources.items() if path.parts[0] == "user"}
    breaches = [*include_cycle(user), *call_cycle(user)]
    for path, text in sources.items():
        if path != Path("user/proc/memory.c"):
            breaches += memory_access(path, text)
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
