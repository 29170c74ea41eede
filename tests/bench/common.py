"""What the drivers share: options, data sets and the report."""

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from measure import Failure, environment, measure

HERE = Path(__file__).resolve().parent
REAL = {
    "ml-1m": ("ml-1m/ratings.dat.gz", "timed"),
    "amazon-book": ("amazon-book/adjacency.txt.gz", "adjacency"),
}


class Absent(Exception):
    pass


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--cfrec", default="cfrec", help="the executable to measure")
    made.add_argument("--work", type=Path, default=HERE.parents[1] / ".bench", help="data folder")
    made.add_argument("--only", type=lambda text: text.split(","), metavar="NAME,...")
    made.add_argument("--engine", choices=("auto", "python", "compiled"), default="auto")
    return made


def start(made, args, names):
    """Check the shared options, print the setting, and return the chosen names."""
    if unknown := set(args.only or ()) - set(names):
        made.error(f"no job {', '.join(sorted(unknown))}; there are {', '.join(names)}")
    if not shutil.which(args.cfrec):
        made.error(f"cannot run {args.cfrec}")
    (args.work / "out").mkdir(parents=True, exist_ok=True)
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    cpu = next((x.split(":")[1].strip() for x in lines if "model name" in x), platform.machine())
    cores = len(os.sched_getaffinity(0)) if lines else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    ours = subprocess.run(
        [args.cfrec, "--version"], capture_output=True, text=True, env=environment()
    ).stdout.strip()
    print(f"{cpu}, {cores} cores, {memory:.0f} GB, {platform.system()}; {ours or 'cfrec'}.")
    print(f"The engine is {args.engine}, except where a name says otherwise.")
    if args.engine != "python":
        compile_engine(made, args.cfrec)
    return args.only or list(names)


def compile_engine(made, cfrec):
    """Before anything is timed. Every timed run has an empty cache, so it cannot be kept there."""
    with tempfile.TemporaryDirectory() as cache:
        try:
            measure([cfrec, "recommend", "--demo", "--all-users", "--engine=compiled"], cache=cache)
        except Failure as error:
            made.error(str(error))
        if any(Path(cache).glob("*.engine")):
            made.error("cfrec must be installed where it can keep its machine code")


def print_peer_versions():
    names = "similaripy", "implicit", "myfm", "pandas", "numpy", "scipy"
    peers = ", ".join(f"{name} {version(name)}" for name in names)
    print(f"Peers: {peers} on Python {platform.python_version()}.")


def script(name, *arguments):
    return [sys.executable, str(HERE / f"{name}.py"), *map(str, arguments)]


def call(name, *arguments):
    done = subprocess.run(script(name, *arguments), capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{name}.py: " + done.stderr.strip().rpartition("\n")[2])
    return done.stdout.strip()


def real(name):
    folder = os.environ.get("CFREC_TEST_DATA")
    if not folder or not Path(folder, name).exists():
        raise Absent(f"no {name} under CFREC_TEST_DATA")
    return Path(folder, name)


def dataset(name, work):
    """The CSV of a real set, a generated shape or (given a Path) any file, made on first use."""
    if isinstance(name, Path):
        stamp = f"{name.resolve()} {name.stat().st_size} {name.stat().st_mtime_ns}"
        path = work / f"{name.stem}-{hashlib.sha256(stamp.encode()).hexdigest()[:8]}.csv"
    else:
        path = work / f"{name}.csv"
    if not path.exists():
        if isinstance(name, Path):
            call("convert", name, path)
        elif name in REAL:
            call("convert", real(REAL[name][0]), path, REAL[name][1])
        else:
            call("generate", name, path)
    return settled(path)


def settled(path):
    """cfrec does not cache a file that has only just changed."""
    time.sleep(max(0, path.stat().st_ctime + 3 - time.time()))
    return path


def first_user(path):
    with path.open() as file:
        file.readline()
        return file.readline().split(",")[0]


def row(*cells):
    print("|", " | ".join(str(cell).replace("|", "\\|") for cell in cells), "|", flush=True)


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def seconds(value):
    return f"{value:.0f} s" if value >= 100 else f"{value:.3g} s"


def megabytes(value):
    return f"{value:,.0f} MB" if value else "n/a"
