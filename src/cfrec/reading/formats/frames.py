"""A DataFrame, with the ids that its `itertuples()` gives."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from cfrec.reading.formats.cells import cell, in_blocks


def has_header(frame: Any) -> bool:
    """Columns without names are numbered from 0."""
    return list(frame.columns) != list(range(len(frame.columns)))


def blocks(frame: Any) -> Iterator[str]:
    """An index with a name is a column too."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    header = [[*map(str, levels), *map(str, frame.columns)]] if has_header(frame) else []
    frame = frame.reset_index(levels) if levels and header else frame
    rows = (list(map(_cell, row)) for row in frame.itertuples(index=False, name=None))
    return in_blocks(chain(header, rows))


def _cell(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value  # numpy's scalars and arrays
    if isinstance(value, str | bytes | list | tuple | dict | None):
        return cell(value)
    text = str(int(value) if isinstance(value, bool) else value)
    return "" if text in ("nan", "NaT", "<NA>") else text
