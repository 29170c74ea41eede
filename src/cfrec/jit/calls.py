"""Calling machine code. Other threads run meanwhile."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from inspect import get_annotations
from threading import Lock
from typing import Any, get_args

import llvmlite.binding as llvm

from cfrec.jit import objects
from cfrec.jit.loops import name_of

_FORMATS = {"q": "qQ"}
# Room for a Py_buffer, whose first field is the address. ctypes gives that only if it can write.
_Buffer = ctypes.c_void_p * 16
_get_buffer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, _Buffer, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release = ctypes.PYFUNCTYPE(None, _Buffer)(("PyBuffer_Release", ctypes.pythonapi))


class MachineCode:
    def __init__(self, code: dict[str, bytes]) -> None:
        llvm.check_jit_execution()  # a system that forbids it would kill the process later
        self._code, self._lock = code, Lock()
        self._linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), objects.target_machine())
        self._linked: dict[Callable[..., Any], Callable[..., int]] = {}

    def __getitem__(self, entry: Callable[..., Any]) -> Callable[..., int]:
        with self._lock:
            if entry not in self._linked:
                self._linked[entry] = self._link(entry)
            return self._linked[entry]

    def _link(self, entry: Callable[..., Any]) -> Callable[..., int]:
        self._linker.add_object_file(llvm.ObjectFileRef.from_data(self._code[name_of(entry)]))
        self._linker.finalize_object()
        kinds = list(_leaf_kinds(list(get_annotations(entry).values())[:-1]))
        c_types: list[Any] = []
        for kind in kinds:
            c_types += [ctypes.c_void_p] * isinstance(kind, str)
            c_types.append(ctypes.c_double if kind is float else ctypes.c_int64)
        address = self._linker.get_function_address(name_of(entry))
        function = ctypes.CFUNCTYPE(ctypes.c_int64, *c_types)(address)

        def call(*arguments: Any) -> int:
            words: list[Any] = []
            views = []  # a view keeps its array from moving
            for kind, value in zip(kinds, _leaves(arguments), strict=True):
                if isinstance(kind, str):
                    views.append(view := _view(value))
                    if view.format not in _FORMATS.get(kind, kind):
                        raise TypeError(f"{name_of(entry)} takes {kind!r}, not {view.format!r}")
                    words += _address(view), len(view)
                else:
                    words.append(value)
            return int(function(*words))

        return call


def _view(values: Any) -> memoryview:
    try:
        return memoryview(values)
    except TypeError:  # part of a model file, which is loaded and verified on demand
        return memoryview(values[:])


def _address(view: memoryview) -> int | None:
    _get_buffer(view, buffer := _Buffer(), 0)
    address: int | None = buffer[0]
    _release(buffer)
    return address


def _leaf_kinds(kinds: Iterable[Any]) -> Iterator[Any]:
    """A type code for each array, and the type of each number."""
    for kind in kinds:
        if get_args(kind):
            yield get_args(kind)[1]
        elif issubclass(kind, tuple):
            yield from _leaf_kinds(get_annotations(kind).values())
        else:
            yield kind


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _leaves(value)
        else:
            yield value
