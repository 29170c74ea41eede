"""Erasing users and items from a log and from the tables about them."""

from collections.abc import Sequence
from itertools import compress

from cfrec.data.arrays import folded
from cfrec.errors import UnknownIdError, listed
from cfrec.reading.attributes import Attributes
from cfrec.reading.log import Log
from cfrec.reading.selecting import keep_rows


def forget(
    log: Log, tables: dict[str, Attributes], kind: str, ids: Sequence[str], fold: bool
) -> None:
    """An id that is nowhere is an error, as a slip would leave the right one in."""
    key = folded if fold else str
    wanted, column = set(map(key, ids)), log.users if kind == "user" else log.items
    names = [key(spelling.strip()) for spelling in column.spellings]
    met = wanted.intersection(names)
    for name, table in tables.items():
        if name.startswith("user") == (kind == "user"):
            met |= wanted.intersection(map(key, table.ids))
            keep = [key(each) not in wanted for each in table.ids]
            cells = {head: list(compress(own, keep)) for head, own in table.columns.items()}
            tables[name] = Attributes(table.source, list(compress(table.ids, keep)), cells)
    if unknown := [name for name in ids if key(name) not in met]:
        raise UnknownIdError(
            f"The model has no {kind} {listed(unknown)} to forget, so nothing was written. "
            "Check the spelling, or leave out an id that has been forgotten already."
        )
    stays = [name not in wanted for name in names]
    keep_rows(log, bytes(map(stays.__getitem__, column.codes)))
