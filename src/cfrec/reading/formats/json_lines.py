"""One JSON object a line. Its keys are the columns, and a key that it lacks is an empty cell."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from cfrec.errors import DataError, quoted
from cfrec.reading.formats.cells import as_lines, cell, check_width, flattened, padded
from cfrec.reading.records import BadLines
from cfrec.reading.sources import Source
from cfrec.reading.streams import JSON_REMARK

_IS_BLANK = re.compile(rf"\s*($|{JSON_REMARK})").match


def blocks(text: Iterator[str], first_line: int, source: Source, bad: BadLines) -> Iterator[str]:
    places: dict[str, int] = {}

    def rows() -> Iterator[list[str]]:
        lines = chain.from_iterable(block[:-1].split("\n") for block in text)
        for number, line in enumerate(lines, first_line):
            try:
                cells = {} if _IS_BLANK(line) else _cells(line)
            except (ValueError, RecursionError):
                if not places and not line.rstrip().endswith("}") and not bad.skip:
                    raise DataError(
                        f"{source} is JSON, but its first line is not one whole object. "
                        "Write one a line, as jq -c does."
                    ) from None
                bad.report(number, f"{quoted(line)} is not one JSON object")
                cells = {}
            if not cells.keys() <= places.keys():
                for key in cells:
                    places.setdefault(key, len(places))
                check_width(len(places), source)
            yield [cells.get(key, "") for key in places]

    body = padded(rows())
    return chain([as_lines([list(places)]) + next(body, "")], body)


def _cells(line: str) -> dict[str, str]:
    if not isinstance(record := json.loads(line), dict):
        raise ValueError(line)
    return {key: cell(value) for key, value in flattened(record)}
