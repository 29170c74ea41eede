"""The machine code of the entries: making it once, and keeping it."""

import json
import os
import sys
import zlib
from contextlib import ExitStack, suppress
from typing import Any

import llvmlite.binding as llvm

from cfrec import progress
from cfrec.errors import CfrecError
from cfrec.files import drafting
from cfrec.jit import places
from cfrec.jit.loops import FAST, Group
from cfrec.machine import cache_folder, is_ours, usable_cores

_MOST_BUILDERS = 4
_BUILDER = sys.executable, "-P", "-m", "cfrec.jit.build"


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as numba's own JIT
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


def kept(group: Group = FAST) -> dict[str, bytes]:
    """Nothing, unless this very source has been compiled for this processor."""
    for folder in (places.BESIDE_THE_SOURCE, cache_folder()):
        with suppress(OSError, zlib.error), open(_path(folder, group), "rb") as file:
            # Code from a shared cache folder could be anybody's.
            if folder == places.BESIDE_THE_SOURCE or is_ours(os.fstat(file.fileno())):
                return _unpacked(file.read())
    return {}


def built(group: Group = FAST) -> dict[str, bytes]:
    """Racing runs each make their own, and any one of them is kept."""
    import subprocess

    folder = places.writable_folder()
    again = "This happens once." if folder else "There is no folder to keep it in."
    progress.note(f"Compiling the {group.name} engine, which takes some seconds. {again}")
    shares = min(usable_cores(), _MOST_BUILDERS)
    code: dict[str, bytes] = {}
    with ExitStack() as stack:
        lifeline = os.pipe()  # it closes however this process ends, and the builders then go too
        for end in lifeline:
            stack.callback(os.close, end)
        builders = []
        for share in range(shares):
            builder = subprocess.Popen(
                [*_BUILDER, str(share), str(shares), *group.modules],
                stdin=lifeline[0],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=places.PACKAGE,  # numba also reads settings from the current folder
                env=_builders_environment(),
            )
            builders.append(stack.enter_context(builder))
            stack.callback(builder.kill)
        for builder in builders:
            output, errors = builder.communicate()
            if builder.returncode:
                said = errors.decode(errors="replace").strip()
                error = CfrecError(said.rpartition("\n")[2] or f"status {builder.returncode}")
                error.add_note(said)
                raise error
            code |= _unpacked(output)
    if folder:
        _keep(code, folder, group)
    return code


def _builders_environment() -> dict[str, str]:
    """This Python's packages, but no setting for numba that could change last digits."""
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    path = [os.path.dirname(places.PACKAGE), *map(os.path.abspath, filter(None, sys.path))]
    return environment | {
        "PYTHONPATH": os.pathsep.join(path),
        "NUMBA_BOUNDSCHECK": _bounds_check(),
        "NUMBA_OPT": "0",  # each entry is optimised once, as a whole, and not loop by loop
        "NUMBA_DISABLE_INTEL_SVML": "1",
    }


def packed(code: dict[str, bytes]) -> bytes:
    """zlib's checksum keeps damaged code from being run."""
    sizes = json.dumps({name: len(each) for name, each in code.items()}).encode()
    return zlib.compress(b"".join([sizes, b"\n", *code.values()]), 0)


def _unpacked(content: bytes) -> dict[str, bytes]:
    sizes, _, rest = zlib.decompress(content).partition(b"\n")
    code = {}
    for name, size in json.loads(sizes).items():
        code[name], rest = rest[:size], rest[size:]
    return code


def _keep(code: dict[str, bytes], folder: str, group: Group) -> None:
    with suppress(OSError):
        with drafting(_path(folder, group), 0o644) as file:
            file.write(packed(code))
        # The cache folder may serve other installs too.
        for path in places.engines_in(folder) if folder == places.BESIDE_THE_SOURCE else ():
            name, stamp, _ = os.path.basename(path).split("-")
            if name == group.name and stamp != places.source_stamp(group):
                os.unlink(path)


def _path(folder: str, group: Group) -> str:
    machine = repr([llvm.get_process_triple(), _processor(), _bounds_check()])
    return places.path_in(folder, group, machine)


def _processor() -> tuple[str, str]:
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_host_cpu_name(), features


def _bounds_check() -> str:
    """With numba's switch on, an index out of bounds ends the process. It is for the tests."""
    return os.environ.get("NUMBA_BOUNDSCHECK") or "0"
