"""Errors that a user can act on: each says what is wrong, where, and what to do next."""

from collections.abc import Iterable
from itertools import islice


class CfrecError(Exception):
    """The base of every error that cfrec raises on purpose."""


class DataError(CfrecError):
    """An input or model file cannot be used as it is."""


class UnknownIdError(CfrecError, LookupError):
    """A user, item or genre is not in the data."""


class UsageError(CfrecError, ValueError):
    """Options are out of range, or have no meaning together."""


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
