"""Which engine does a piece of work. Both give the same bits, so this decides only the time."""

import os
from collections.abc import Callable
from functools import cache
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal, get_args

from cfrec import progress
from cfrec.errors import CfrecError, UsageError, missing_extra, named, quoted
from cfrec.jit.loops import FAST, Group
from cfrec.options import Options, option

if TYPE_CHECKING:
    from cfrec.jit.calls import MachineCode

Engine = Literal["auto", "python", "compiled"]

# Seconds of the interpreter's time, from which it pays to call, to load and to compile.
_WORTH_A_CALL, _WORTH_LOADING, _WORTH_COMPILING = 0.0001, 0.12, 2.0
_WORTH_COMPILING_EACH_TIME = 30.0


class EngineOption(Options):
    title = "Workers"

    engine: Engine | None = option(
        None,
        "",
        "auto compiles big jobs, given the fast extra. Default: $CFREC_ENGINE, or else auto.",
    )


class _State:
    chosen: Engine | None = None
    code: "MachineCode | None" = None
    failed = looked = False
    may_compile = True  # under auto
    interpreted = 0.0  # estimated seconds, so that many small jobs add up to a big one


_lock = RLock()
_required: dict[str, "MachineCode"] = {}  # by module


def set_engine(engine: Engine | None) -> None:
    """Choose the engine for this process. None leaves it to $CFREC_ENGINE, or else to "auto"."""
    _State.chosen = EngineOption(engine=engine).engine
    if chosen() == "compiled":
        _require_numba()


def chosen() -> Engine:
    return _State.chosen or _from_environment(os.environ.get("CFREC_ENGINE"))


def asked_for() -> Engine | None:
    """What to tell a worker. None leaves it to the worker's own $CFREC_ENGINE."""
    return _State.chosen or (chosen() if os.environ.get("CFREC_ENGINE") else None)


def compiles(seconds: float) -> bool:
    """Whether to run as machine code what would take the interpreter about so long."""
    engine = chosen()
    if engine == "python" or (engine == "auto" and _State.code and seconds < _WORTH_A_CALL):
        return False
    with _lock:
        if not _State.code:
            _State.interpreted += seconds
            if engine == "compiled":
                _require_numba()
                _load(build=True)
            elif _State.interpreted > _WORTH_LOADING and not _State.failed and _is_installed():
                _load_if_it_pays()
        return _State.code is not None


def run(entry: Callable[..., Any], seconds: float) -> Callable[..., Any]:
    """The entry as machine code if that pays, and otherwise as it is."""
    return compiled(entry) if compiles(seconds) else entry


def compiled(entry: Callable[..., Any]) -> Callable[..., int]:
    """For use once `compiles` has said yes, or the entry's group has been required."""
    code = _required.get(entry.__module__, _State.code)
    assert code
    return code[entry]


def require(group: Group, feature: str) -> None:
    """For loops that run only as machine code. The group is named after their extra."""
    modules = [f"cfrec.{module}" for module in group.modules]
    with _lock:
        if not all(map(_required.__contains__, modules)):
            if not _is_installed():
                raise missing_extra(feature, group.name)
            code = _machine_code(group, build=True)
            assert code
            _required.update(dict.fromkeys(modules, code))


def expect_much() -> None:
    """For a worker that sees a big job only a chunk at a time."""
    compiles(_WORTH_COMPILING * 2)


def leave_compiling_to_the_parent() -> None:
    """Or each worker of a pool would compile the same code, with nobody to say so."""
    _State.may_compile = False


def would_have_helped() -> bool:
    return chosen() == "auto" and _State.interpreted > _WORTH_COMPILING and not _is_installed()


def _load_if_it_pays() -> None:
    from cfrec.jit.places import writable_folder

    wanted = _State.may_compile and _State.interpreted > _WORTH_COMPILING
    build = wanted and (_State.interpreted > _WORTH_COMPILING_EACH_TIME or bool(writable_folder()))
    try:
        if build or not _State.looked:
            _State.looked = True
            _load(build)
    except CfrecError as error:
        _State.failed = True
        progress.note(f"{error.text} Going on without it.")


def _load(build: bool) -> None:
    _State.code = _machine_code(FAST, build, f", or use {named('engine', 'python')}")


def _machine_code(group: Group, build: bool, otherwise: str = "") -> "MachineCode | None":
    try:
        from cfrec.jit import calls, objects

        code = objects.kept(group) or (objects.built(group) if build else None)
        return calls.MachineCode(code) if code else None
    except (CfrecError, ImportError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise CfrecError(
            f"The {group.name} engine does not work here ({cause}). Install numba again{otherwise}."
        ) from error


def _require_numba() -> None:
    if not _is_installed():
        raise missing_extra(named("engine", "compiled"), "fast")


@cache
def _is_installed() -> bool:
    from importlib.util import find_spec

    return find_spec("numba") is not None


@cache
def _from_environment(text: Any) -> Engine:
    if text and text not in get_args(Engine):
        raise UsageError(f"CFREC_ENGINE must be auto, python or compiled, not {quoted(text)}.")
    engine: Engine = text or "auto"
    return engine
