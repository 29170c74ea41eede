"""The data's names for its id columns, which serve in the files beside it too."""

from collections.abc import Sequence
from typing import Any

from cfrec.reading import vocabulary
from cfrec.reading.options import ReadOptions


def named_as_in_data(options: ReadOptions, reading: dict[str, Any]) -> ReadOptions:
    """`options`, with the headings that the data's user and item were read from."""
    user, item = map(reading["columns"].get, ("user", "item"))
    return options.replace(user_col=user, item_col=item)


def column_named(heading: str | None, header: Sequence[str]) -> int | None:
    """The one column of that name. A number is a place in the data, and means nothing here."""
    if not heading or heading.isdecimal():
        return None
    for spelled in (str, vocabulary.plain):
        matches = [at for at, name in enumerate(header) if spelled(name) == spelled(heading)]
        if len(matches) == 1:
            return matches[0]
    return None


def side_options(options: ReadOptions, *kinds: str) -> ReadOptions:
    """A side file has its own dialect. The data's headings only help to tell its header."""
    names: dict[str, Any] = {f"{kind}_col": options.column(kind) for kind in kinds}
    return ReadOptions(encoding=options.encoding, **names)
