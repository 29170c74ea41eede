"""Typed values as the text of CSV, one row a line."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from cfrec.errors import DataError
from cfrec.reading.sources import Source

ROWS_A_BLOCK = 1000
_MAX_FIELDS = 1000  # every row is padded to the widest


def cell(value: Any) -> str:
    """A file may store the id 7 as 7.0. A list becomes `a|b`, as genres are written."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | tuple) and not any(isinstance(v, list | dict) for v in value):
        return "|".join(map(cell, value))
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)


def flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """{"user": {"id": 7}} has the column `user.id`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def as_lines(rows: Sequence[Sequence[str]]) -> str:
    """A line break inside a cell becomes a space, so that each row keeps its number."""
    if re.search(r"[\r\n\0]", "".join(map("".join, rows))):
        rows = [[re.sub(r"[\r\n\0]+", " ", text) for text in row] for row in rows]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace").decode()


def in_blocks(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    remaining = iter(rows)
    while block := list(islice(remaining, ROWS_A_BLOCK)):
        yield as_lines(block)


def padded(rows: Iterator[list[str]]) -> Iterator[str]:
    """For rows whose full width is known only after the last. All are read at once."""
    blocks, width = [], 1
    while block := list(islice(rows, ROWS_A_BLOCK)):
        width = max(width, *map(len, block))
        blocks.append((as_lines([row + [""] * (width - len(row)) for row in block]), width))
    return (text.replace("\n", "," * (width - own) + "\n") for text, own in blocks)


def check_width(fields: int, source: Source) -> None:
    if fields > _MAX_FIELDS:
        raise DataError(
            f"{source} has over {_MAX_FIELDS:,} columns, which is the limit for its format. "
            "Give each row one user and one item."
        )
