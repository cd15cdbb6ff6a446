"""The builds of each runtime that tests/runtimes covers, each running its workloads/orders.*.

Every such program keeps 20,000 orders, each a cycle with 8 named items. For a byte on stdin it
makes a batch of new ones, keeps one in 16 in place of an old one, and prints a line. The last
argument of a command is a batch that takes about a twentieth of a second.
"""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import CACHE, FIXTURES, WORKLOADS, Command, build_go, run

Build = Callable[[Path], Command]
"""Builds what it needs in the folder, and gives the command."""

JDKS = {"17": CACHE / "debian12-jdk/usr/lib/jvm/java-17-openjdk-amd64",
        "25": CACHE / "jdk25"}
COLLECTORS = ["Serial", "Parallel", "G1", "Z", "Shenandoah"]


def without_debug_file(program: str, folder: Path) -> Path:
    """A copy. With nothing to find it by, its debug file is as good as not installed."""
    copy = folder / Path(program).name
    run(["objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", program, copy])
    return copy


def script(interpreter: str | Path, name: str, batch: int) -> Build:
    return lambda _: [interpreter, WORKLOADS / name, str(batch)]


def cpython(python: str | Path) -> Command:
    return [python, WORKLOADS / "orders.py", "10000"]


def stripped_cpython(environment: str, folder: Path) -> Command:
    run(["strip", "-o", folder / "python3", CACHE / environment / "bin/python3"])
    home = CACHE / environment
    return ["env", f"PYTHONHOME={home}", *cpython(folder / "python3")]


def shared_cpython(folder: Path) -> Command:
    (folder / "main.c").write_text(
        "int Py_BytesMain(int, char **);\n"
        "int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }\n"
    )
    run(["gcc", "-o", folder / "embedded", folder / "main.c",
         "-lpython{}.{}".format(*sys.version_info)])
    return cpython(folder / "embedded")


def ldc(shared: str, folder: Path) -> Command:
    flags = ["-O", f"--link-defaultlib-shared={shared}", f"-of={folder}/orders"]
    # Debian's static Phobos needs zlib, and has to come before it.
    libraries = ["--defaultlib=phobos2-ldc,druntime-ldc,z"] if shared == "false" else []
    run(["ldc2", *flags, *libraries, WORKLOADS / "orders.d"])
    return [folder / "orders", "40000"]


def gdc(linking: str, folder: Path) -> Command:
    run(["gdc", "-O2", f"-{linking}-libphobos", "-o", folder / "orders", WORKLOADS / "orders.d"])
    return [folder / "orders", "40000"]


def hotspot(jdk: Path, collector: str, folder: Path) -> Command:
    if not (folder / "Orders.class").exists():
        run([JDKS["17"] / "bin/javac", "-d", folder, WORKLOADS / "Orders.java"])
    # Left to take a quarter of the machine's memory, it would hardly ever collect.
    options = [f"-XX:+Use{collector}GC", "-Xmx128m"]
    return [jdk / "bin/java", *options, "-cp", folder, "Orders", "200000"]


def go(toolchain: str | Path, flags: list[str], folder: Path) -> Command:
    return [build_go(WORKLOADS / "orders.go", folder / "orders", toolchain, flags), "40000"]


def boehm(library: str, folder: Path) -> Command:
    run(["gcc", "-O2", "-o", folder / "orders", WORKLOADS / "orders.c", library, "-lpthread"])
    return [folder / "orders", "40000"]


def dotnet(folder: Path) -> Command:
    run(["mcs", f"-out:{folder}/orders.exe", WORKLOADS / "Orders.cs"])
    shutil.copy(FIXTURES / "dotnet_churn.runtimeconfig.json", folder / "orders.runtimeconfig.json")
    host = ["env", "DOTNET_EnableDiagnostics=0", f"{CACHE}/dotnet10/lib/dotnet/dotnet"]
    return [*host, folder / "orders.exe", "80000"]


def in_debian(folder: Path, *command: str) -> Command:
    root = CACHE / "debian12-collectors"
    settings = ["/usr/bin/env", "-i", "-C", "/mnt", "PATH=/usr/bin", "HOME=/mnt", "TMPDIR=/mnt"]
    return ["unshare", "--mount", FIXTURES / "in-root", root, folder, *settings, *command]


def erlang(folder: Path) -> Command:
    shutil.copy(WORKLOADS / "lists_churn.erl", folder)
    run(in_debian(folder, "erlc", "lists_churn.erl"))
    # Schedulers that spin while they wait would blur the CPU time.
    calm = ["+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none"]
    return in_debian(folder, "erl", "-noshell", *calm, "-run", "lists_churn", "main", "40000")


def ocaml(folder: Path) -> Command:
    shutil.copy(WORKLOADS / "orders.ml", folder)
    run(in_debian(folder, "ocamlopt", "orders.ml", "-o", "orders"))
    return in_debian(folder, "./orders", "200000")


STRIPPED_PIE = ["-buildmode=pie", "-ldflags=-s -w"]

# A name without a dash is the runtime's usual build.
BUILDS: dict[str, Build] = {
    "cpython": lambda _: cpython("/usr/bin/python3"),
    "cpython-no-steps": lambda folder: cpython(without_debug_file("/usr/bin/python3", folder)),
    "cpython-shared": shared_cpython,
    **{
        f"cpython-{name[2:]}": script(CACHE / name / "bin/python3", "orders.py", 10000)
        for name in ("py313", "py314", "py314t")
    },
    **{
        f"cpython-{name[2:]}-stripped": partial(stripped_cpython, name)
        for name in ("py313", "py314", "py314t")
    },
    "pypy": script("/usr/bin/pypy3", "orders.py", 140000),
    "pypy-conda": script(CACHE / "pypy/bin/pypy3", "orders.py", 140000),
    "moarvm": script("raku", "orders.raku", 2000),
    "d": partial(ldc, "true"),
    "d-ldc-static": partial(ldc, "false"),
    "d-gdc-shared": partial(gdc, "shared"),
    "d-gdc-static": partial(gdc, "static"),
    "hotspot": partial(hotspot, JDKS["25"], "G1"),
    **{
        f"hotspot-{release}-{collector.lower()}": partial(hotspot, jdk, collector)
        for release, jdk in JDKS.items()
        for collector in COLLECTORS
        if (release, collector) != ("25", "G1")
    },
    "go": partial(go, CACHE / "go126/bin/go", []),
    "go-stripped-pie": partial(go, CACHE / "go126/bin/go", STRIPPED_PIE),
    "go-debian": partial(go, "go", []),
    "go-debian-stripped-pie": partial(go, "go", STRIPPED_PIE),
    "v8": script(CACHE / "node24/bin/node", "orders.js", 70000),
    "v8-node20": script(CACHE / "node20/bin/node", "orders.js", 70000),
    "v8-official": script(CACHE / "node-official/bin/node", "orders.js", 70000),
    "ruby": script("/usr/bin/ruby", "orders.rb", 20000),
    "ruby-conda": script(CACHE / "ruby4/bin/ruby", "orders.rb", 20000),
    "php": lambda _: ["/usr/bin/php", "-n", WORKLOADS / "orders.php", "30000"],
    "boehm": partial(boehm, "-lgc"),
    "boehm-static": partial(boehm, "-l:libgc.a"),
    "dotnet": dotnet,
}

# These collect far more often than the others. Each prints its own count of collections.
BUSY: dict[str, Build] = {
    "erlang": erlang,
    "ocaml": ocaml,
    "ractors": script("/usr/bin/ruby", "ractors.rb", 30000),
}
