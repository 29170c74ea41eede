"""The click models run only as machine code, which is made and kept apart from the fast engine."""

from collections.abc import Callable
from typing import Any

from cfrec.jit import choice
from cfrec.jit.loops import Group

CLICKS = Group(
    "clicks",
    (
        "reading.compiled.cells",
        "reading.compiled.hashing",
        "clicks.examples",
        "clicks.chance",
        "clicks.weights",
        "clicks.models.lr",
        "clicks.models.fm",
        "clicks.models.ffm",
        "clicks.models.lsplm",
        "clicks.models.gbdt_lr",
        "clicks.passes",
    ),
)


def start() -> None:
    choice.require(CLICKS, "A click model")


def compiled(entry: Callable[..., Any]) -> Callable[..., int]:
    start()
    return choice.compiled(entry)
