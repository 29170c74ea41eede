"""Excel's xlsx, through openpyxl. A formula gives the value that was saved with it."""

import warnings
from collections.abc import Iterator
from typing import Any

from cfrec.errors import CfrecError, DataError, listed, missing_extra, named, quoted
from cfrec.reading.formats.cells import cell, check_width, padded
from cfrec.reading.records import trimmed
from cfrec.reading.sources import Source, opened


def blocks(source: Source, sheet: str | None) -> Iterator[str]:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise missing_extra(f"{source} is an xlsx workbook. Reading it", "formats") from None
    with opened(source) as file, warnings.catch_warnings(action="ignore"):  # about styles
        try:
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return padded(_rows(_chosen(book.worksheets, sheet, source), source))
        except CfrecError:
            raise
        except Exception as error:  # openpyxl has no class of its own for damage
            raise DataError(
                f"Cannot read {source} as xlsx ({error}). Save it again, or as CSV."
            ) from error


def _chosen(sheets: list[Any], name: str | None, source: Source) -> Any:
    if name is None:
        shown = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        found = [sheet for sheet in shown if any(_rows(sheet, source))] or sheets[:1]
    else:
        found = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    if len(found) == 1:
        return found[0]
    problem = "several sheets with rows" if name is None else f"no sheet {quoted(name)}"
    raise DataError(
        f"{source} has {problem}. Of {listed(sheet.title for sheet in found or sheets)}, name the "
        f"log's with {named('sheet')}; any other table needs a file of its own."
    )


def _rows(sheet: Any, source: Source) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write a wrong size
    for values in sheet.iter_rows(values_only=True):
        check_width(len(row := trimmed(list(map(cell, values)))), source)
        yield row
