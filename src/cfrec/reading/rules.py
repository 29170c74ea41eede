"""How `where` and `event_weights` are written."""

import re
from typing import NamedTuple

from cfrec.data.arrays import MAX_MAGNITUDE
from cfrec.errors import UsageError, named, quoted


class Comparison(NamedTuple):
    column: str
    sign: str
    value: str

    def __str__(self) -> str:
        return named("where", "".join(self))


def comparison(text: str) -> Comparison:
    match = re.fullmatch(r"(?s)([^<>=]*?)(!=|<=|>=|==?|<|>)(?![<>=])(.*)", text)
    column, sign, value = map(str.strip, match.groups() if match else ("", "", ""))
    if not column or (sign[0] in "<>" and not value):
        raise UsageError(
            f"{named('where')} takes a column, one of = != < <= > >=, and a value, all in quotes "
            f"as in 'Quantity>0'; not {quoted(text)}."
        )
    return Comparison(_unquoted(column), sign.replace("==", "="), _unquoted(value))


def weights_of(text: str) -> dict[str, float]:
    """By the event's name, in any case."""
    weights: dict[str, float] = {}
    for part in text.split(","):
        event, sign, number = part.rpartition("=")
        event = _unquoted(event.strip()).casefold()
        try:
            weight = float(number)
        except ValueError:
            sign = ""
        if not sign or not abs(weight) <= MAX_MAGNITUDE or event in weights:
            raise UsageError(
                f"{named('event_weights')} takes each event once with a number, as in "
                f"view=1,cart=3,buy=5; not {quoted(part)}."
            )
        weights[event] = weight
    return weights


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text
