"""Errors that a user can act on: each says what is wrong, where, and what to do next."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

_NAMED = r"\x02(\w+)=?([^\x02\x03]*)\x03"  # `quoted` leaves no control character in users' text
_EITHER = r"\x0e([^\x0e\x1f]*)\x1f([^\x0e\x0f]*)\x0f"
_IN_PYTHON = {
    "data": "load()",
    "model": "open_model()",
    "genre": "genres",
    "exclude_genre": "exclude_genres",
}


class CfrecError(Exception):
    """The base of every error that cfrec raises on purpose."""

    @property
    def text(self) -> str:
        """The message, with its options not yet spelled."""
        return super().__str__()

    @property
    def options(self) -> list[str]:
        """The names of the options that the message speaks of."""
        return list(dict.fromkeys(name for name, _ in re.findall(_NAMED, self.text)))

    def __str__(self) -> str:
        return spelled(re.sub(_EITHER, r"\2", self.text), _as_keyword)


class DataError(CfrecError):
    """An input or model file cannot be used as it is."""


class UnknownIdError(CfrecError, LookupError):
    """A user, item or genre is not in the data."""


class UsageError(CfrecError, ValueError):
    """Options are out of range, or have no meaning together."""


def named(option: str, value: object = None) -> str:
    """An option in a message or a note, for the command line and Python each to spell."""
    return f"\x02{option}{'' if value is None else f'={value!r}'}\x03"


def either(on_command_line: str, in_python: str) -> str:
    """Words of advice that only one of the two can follow."""
    return f"\x0e{on_command_line}\x1f{in_python}\x0f"


def spelled(text: str, spell: Callable[[str, str], str]) -> str:
    """`spell` takes an option's name, and its value's repr or nothing."""
    return re.sub(_NAMED, lambda match: spell(*match.groups()), re.sub(_EITHER, r"\1", text))


def _as_keyword(name: str, value: str) -> str:
    return f"{name}={value}" if value else _IN_PYTHON.get(name, name)


def quoted(value: str) -> str:
    """The user's text, short and free of control characters, for a message."""
    return repr(value if len(value) <= 60 else value[:57] + "...")


def listed(values: Iterable[str], most: int = 8) -> str:
    shown = [quoted(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def missing_extra(feature: str, extra: str) -> CfrecError:
    return CfrecError(
        f"{feature} needs the '{extra}' extra, which is not installed. "
        f"In a checkout of cfrec, run: pip install '.[{extra}]'"
    )
