"""Compiling entries with numba, in a process of its own. The result goes to standard output.

numba's own cache would need numba, and numpy, in every run: 0.4 s and 120 MB, which is more than
many whole jobs take. Object code that stands alone needs only llvmlite's loader.
"""

import os
import re
import sys
from collections.abc import Callable
from importlib import import_module
from inspect import get_annotations
from threading import Thread
from typing import Any, get_args

import llvmlite.binding as llvm
import numba
import numpy as np

from cfrec.jit import objects, vectors
from cfrec.jit.loops import LOOPS, name_of

_OPTIONS = {"error_model": "numpy"}  # and no fastmath, which would change last digits
# What numba calls only to report an exception or free an array; no loop raises or allocates.
_NEVER_CALLED = (
    r"_?Py|NRT_(Free|MemInfo_call_dtor)|numba_(gil_|unpickle|do_raise|runtime_build_exc)"
)
_numba: Any = numba


def main(share: int, shares: int, modules: list[str]) -> None:
    Thread(target=_exit_with_parent, daemon=True).start()
    vectors.teach()
    names = [f"cfrec.{module}" for module in modules]
    scopes = [vars(import_module(name)) for name in names]
    jit = _numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)
    jitted = {id(function): jit(function) for function in LOOPS}
    for scope in scopes:  # so that loops call each other's compiled forms
        scope.update(
            {name: jitted[id(value)] for name, value in scope.items() if id(value) in jitted}
        )
    entries = [each for each in LOOPS if LOOPS[each] and each.__module__ in names][share::shares]
    sys.stdout.buffer.write(objects.packed({name_of(each): _object_code(each) for each in entries}))


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _as_c_function(function: Callable[..., Any]) -> Any:
    """Each array becomes an address and a length, and each named tuple its fields."""
    types: list[Any] = []
    scope = {
        "carray": _numba.carray,
        "function": vars(sys.modules[function.__module__])[function.__name__],
    }

    def argument(kind: Any) -> str:
        at = len(types)
        if get_args(kind):
            types.extend((_numba.types.voidptr, _numba.int64))
            scope[f"t{at}"] = np.dtype(get_args(kind)[1].replace("q", "i8")).type
            return f"carray(a{at}, a{at + 1}, t{at})"
        if issubclass(kind, tuple):
            scope[kind.__name__] = kind
            return f"{kind.__name__}({', '.join(map(argument, get_annotations(kind).values()))})"
        types.append(_numba.float64 if kind is float else _numba.int64)
        return f"a{at} != 0" if kind is bool else f"a{at}"

    *kinds, result = get_annotations(function).values()
    call = f"function({', '.join(map(argument, kinds))})"
    parameters = ", ".join(f"a{at}" for at in range(len(types)))
    exec(
        f"def wrapper({parameters}): " + (f"return {call}" if result else f"{call}; return 0"),
        scope,
    )
    return _numba.cfunc(_numba.int64(*types), **_OPTIONS)(scope["wrapper"])


def _object_code(function: Callable[..., Any]) -> bytes:
    """It defines the entry's name alone, and needs nothing but the C library."""
    compiled = _as_c_function(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    # The arrays are Python's, so there are no references to count.
    stubs = [f"define void @NRT_{step}ref(ptr %p) {{ ret void }}" for step in ("inc", "dec")]
    stubs.append("declare void @llvm.trap()")
    for values, stub in (
        (module.functions, 'define void @"{}"() {{ call void @llvm.trap() unreachable }}'),
        (module.global_variables, '@"{}" = global i64 0'),
    ):
        missing = [value.name for value in values if value.is_declaration]
        stubs += [stub.format(name) for name in missing if re.match(_NEVER_CALLED, name)]
    module.link_in(llvm.parse_assembly("\n".join(stubs)))
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = name_of(function)
        elif not value.is_declaration:
            value.linkage = "internal"
            if value.is_function and not re.match(_NEVER_CALLED, value.name):
                value.add_function_attribute("alwaysinline")
        elif value.name.startswith(("numba_", "NRT_")):
            sys.exit(f"{name_of(function)} needs {value.name} with numba {numba.__version__}")
    machine = objects.target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
