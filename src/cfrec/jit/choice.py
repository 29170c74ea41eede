"""Which engine does a piece of work. Both give the same bits, so this decides only the time."""

import os
from collections.abc import Callable
from functools import cache
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal

from cfrec import progress
from cfrec.errors import CfrecError, missing_extra, named
from cfrec.options import Options, option

if TYPE_CHECKING:
    from cfrec.jit.calls import MachineCode

Engine = Literal["auto", "python", "compiled"]

# Seconds of the interpreter's time, from which it pays to call, to load and to compile.
_WORTH_A_CALL, _WORTH_LOADING, _WORTH_COMPILING = 0.0005, 0.12, 2.0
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
    failed = False
    interpreted = 0.0  # estimated seconds, so that many small jobs add up to a big one


_lock = RLock()


def set_engine(engine: Engine | None) -> None:
    """Choose the engine for this process. None leaves it to $CFREC_ENGINE, or else to "auto"."""
    _State.chosen = EngineOption(engine=engine).engine
    if chosen() == "compiled":
        _require_numba()


def chosen() -> Engine:
    return _State.chosen or _from_environment(os.environ.get("CFREC_ENGINE"))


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
    """For use once `compiles` has said yes."""
    assert _State.code
    return _State.code[entry]


def would_have_helped() -> bool:
    return chosen() == "auto" and _State.interpreted > _WORTH_COMPILING and not _is_installed()


def _load_if_it_pays() -> None:
    try:
        from cfrec.jit import objects

        if not _load(build=False) and _State.interpreted > _WORTH_COMPILING:
            _load(
                bool(objects.writable_folder()) or _State.interpreted > _WORTH_COMPILING_EACH_TIME
            )
    except (CfrecError, ImportError, OSError) as error:
        _State.failed = True
        progress.note(f"Going on without the fast engine: {getattr(error, 'text', error)}")


def _load(build: bool) -> bool:
    from cfrec.jit import calls, objects

    if code := objects.kept() or (objects.built() if build else None):
        _State.code = calls.MachineCode(code)
    return bool(code)


def _require_numba() -> None:
    if not _is_installed():
        raise missing_extra(named("engine", "compiled"), "fast")


@cache
def _is_installed() -> bool:
    from importlib.util import find_spec

    return find_spec("numba") is not None


@cache
def _from_environment(text: Any) -> Engine:
    return EngineOption(engine=text or None).engine or "auto"
