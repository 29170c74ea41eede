"""The machine code of the entries: making it once, and keeping it."""

import json
import os
import sys
import zlib
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from cfrec import progress
from cfrec.errors import CfrecError, named
from cfrec.files import drafting
from cfrec.jit.loops import MODULES
from cfrec.machine import cache_folder, is_ours, usable_cores

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_BESIDE_THE_SOURCE = os.path.join(_PACKAGE, "jit", "__pycache__")
_MOST_BUILDERS = 4


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"  # as numba's own JIT
    return target.create_target_machine(*_processor(), opt=3, reloc=relocation, jit=True)


def kept() -> dict[str, bytes]:
    """Nothing, unless this very source has been compiled for this processor."""
    for folder in (_BESIDE_THE_SOURCE, cache_folder()):
        with suppress(OSError, zlib.error), open(_path(folder), "rb") as file:
            # Code from a shared cache folder could be anybody's.
            if folder == _BESIDE_THE_SOURCE or is_ours(os.fstat(file.fileno())):
                return _unpacked(file.read())
    return {}


def built() -> dict[str, bytes]:
    """Racing runs each make their own, and any one of them is kept."""
    import subprocess

    folder = writable_folder()
    again = "This happens once." if folder else "There is no folder to keep it in."
    progress.note(f"Compiling the fast engine, which takes some seconds. {again}")
    shares = min(usable_cores(), _MOST_BUILDERS)
    code: dict[str, bytes] = {}
    # This Python's packages, but not its settings for numba, which could change last digits.
    environment = {name: text for name, text in os.environ.items() if not name.startswith("NUMBA_")}
    environment["PYTHONPATH"] = os.pathsep.join(
        [os.path.dirname(_PACKAGE), *filter(None, sys.path)]
    )
    environment["NUMBA_BOUNDSCHECK"] = _bounds_check()
    pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ExitStack() as stack:
        builders = []
        for share in range(shares):
            command = [sys.executable, "-P", "-m", "cfrec.jit.build", str(share), str(shares)]
            builders.append(
                stack.enter_context(subprocess.Popen(command, env=environment, **pipes))
            )
            stack.callback(builders[-1].kill)
        for builder in builders:
            output, errors = builder.communicate()
            if builder.returncode:
                raise _cannot_compile(errors.decode(errors="replace").strip())
            code |= _unpacked(output)
    if folder:
        _keep(code, folder)
    return code


def writable_folder() -> str | None:
    for folder, mode in ((_BESIDE_THE_SOURCE, 0o755), (cache_folder(), 0o700)):
        with suppress(OSError):
            os.makedirs(folder, mode, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    return None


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


def _cannot_compile(said: str) -> CfrecError:
    cause = said.rpartition("\n")[2]
    error = CfrecError(
        f"numba cannot compile the fast engine here ({cause}). "
        f"Install it again, or use {named('engine', 'python')}."
    )
    error.add_note(said)
    return error


def _keep(code: dict[str, bytes], folder: str) -> None:
    with suppress(OSError):
        with drafting(_path(folder), 0o644) as file:
            file.write(packed(code))
        for name in os.listdir(folder) if folder == _BESIDE_THE_SOURCE else ():
            if name.endswith(".engine") and not name.startswith(_source_stamp()):
                os.unlink(os.path.join(folder, name))


def _path(folder: str) -> str:
    machine = repr([llvm.get_process_triple(), _processor(), _bounds_check()]).encode()
    return os.path.join(folder, f"{_source_stamp()}-{zlib.crc32(machine):08x}.engine")


@cache
def _source_stamp() -> str:
    source = b""
    for module in ("jit.build", "jit.loops", *MODULES):
        with open(os.path.join(_PACKAGE, *module.split(".")) + ".py", "rb") as file:
            source += file.read()
    return f"{zlib.crc32(source):08x}{zlib.adler32(source):08x}"


def _processor() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _bounds_check() -> str:
    """With numba's switch on, an index out of bounds ends the process. It is for the tests."""
    return os.environ.get("NUMBA_BOUNDSCHECK") or "0"
