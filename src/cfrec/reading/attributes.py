"""Tables about users or items: catalogues of titles and genres, and features."""

import re
from collections.abc import Container, Sequence
from itertools import compress, count, repeat
from operator import not_
from typing import NamedTuple

from cfrec.data.arrays import MAX_ID_LENGTH, Ids, Texts, gather
from cfrec.data.dataset import Columns
from cfrec.errors import DataError, listed, quoted
from cfrec.reading import vocabulary
from cfrec.reading.folding import unified
from cfrec.reading.numbers import is_number
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines
from cfrec.reading.sample import Text
from cfrec.reading.sources import Source
from cfrec.reading.table import Table

_AMOUNT = r"([$€£¥₹]?)\s?(-?\d[\d.,]*)(\s?[$€£¥₹%]|\s[^\W\d]{1,3}|)"


class Attributes(NamedTuple):
    source: object
    ids: list[str]
    columns: dict[str, list[str]]

    def aligned(self, ids: Ids) -> Columns:
        """Each column with one cell for each of `ids`. An id's last row counts."""
        row_of = dict(zip(self.ids, range(len(self.ids))))
        rows = list(map(row_of.get, ids, repeat(len(self.ids))))
        return {name: Texts.of(gather([*cells, ""], rows)) for name, cells in self.columns.items()}


def stacked(tables: Sequence[Attributes]) -> Attributes:
    """One table under another."""
    names = dict.fromkeys(name for table in tables for name in table.columns)
    whole = Attributes(tables[0].source, [], {name: [] for name in names})
    for table in tables:
        whole.ids.extend(table.ids)
        for name, cells in whole.columns.items():
            cells += table.columns.get(name) or [""] * len(table.ids)
    return whole


def read_cells(table: Table, id_column: int, names: dict[str, int], skip: bool) -> Attributes:
    found = Attributes(table.source, [], {name: [] for name in names})
    bad = BadLines(table.source, skip)
    for block in table.blocks(bad):
        ids = list(map(str.strip, block.columns[id_column]))
        are_sound = [0 < len(name) <= MAX_ID_LENGTH for name in ids]
        for row in compress(count(), map(not_, are_sound)):
            if "".join(cells[row] for cells in block.columns).strip():
                bad.report(block.lines[row], f"the id {quoted(ids[row])} is missing or too long")
        found.ids.extend(compress(ids, are_sound))
        for column, at in names.items():
            found.columns[column] += map(str.strip, compress(block.columns[at], are_sound))
    return found


def read_catalog(source: Source, options: ReadOptions, rated: Container[str]) -> Attributes:
    """Id, title and genres: by their header names, or in that order."""
    own = options.for_side_file("item")
    table = Table(Text(source, own), own, ("item", "id", "title", "genres"))
    if table.header:
        id_column = find_id_column(table, table.header, "item", options.item_col, rated)
        others = ["" if at == id_column else name for at, name in enumerate(table.header)]
        matches = {role: vocabulary.candidates(role, others) for role in ("title", "genres")}
        names = {role: found[0] for role, found in matches.items() if found}
    else:
        id_column, names = 0, dict(zip(("title", "genres"), range(1, table.width)))
    if not names:
        raise DataError(
            f"{source} has no title or genres column. Give it a header such as item,title,genres."
        )
    catalog = read_cells(table, id_column, names, options.skip_bad_lines)
    if "genres" in names:
        genres = catalog.columns["genres"]
        tidy = {cell: _genres(cell) for cell in set(genres)}
        genres[:] = unified(list(map(tidy.__getitem__, genres)))
    return catalog


def read_features(
    source: Source, kind: str, options: ReadOptions, rated: Container[str]
) -> Attributes:
    """A header, an id column, and any other columns."""
    own = options.for_side_file(kind).replace(has_header=True)
    table = Table(Text(source, own), own, (kind, "id"))
    header = table.header or []
    id_column = find_id_column(table, header, kind, options.column(kind), rated)
    if header[id_column] in table.values(id_column) or any(map(is_number, header[: id_column + 2])):
        raise DataError(f"{source} needs a header that names its columns, such as {kind},age,city.")
    names = {
        name if header.index(name) == at else f"{name} ({at + 1})": at
        for at, name in enumerate(header)
        if at != id_column and vocabulary.plain(name) not in ("", "unnamed0")
    }
    if not names:
        raise DataError(f"{source} has no feature columns beside the {kind} id. Add some.")
    features = read_cells(table, id_column, names, options.skip_bad_lines)
    for cells in features.columns.values():
        cells[:] = unified(_without_unit(cells))
    return features


def _without_unit(cells: list[str]) -> list[str]:
    """`$2.50` and `3 kg` are numbers, if the column has only the one unit."""
    bare, units = {}, set()
    for cell in set(cells):
        if match := re.fullmatch(_AMOUNT, cell):
            bare[cell] = match[2]
            units.add((match[1], match[3]))
        elif re.search(r"\d", cell):
            return cells
    return [bare.get(cell, cell) for cell in cells] if len(units) == 1 else cells


def _genres(cell: str) -> str:
    if re.fullmatch(r"\[.*\]", cell):  # a list, as pandas writes it
        return "|".join(name.strip(" '\"") for name in cell[1:-1].split(","))
    return "|".join(map(str.strip, re.split("[|,;]", cell)))


def find_id_column(
    table: Table, header: list[str], kind: str, heading: str | None, rated: Container[str]
) -> int:
    """The column named like the data's, unless only others hold the data's ids."""
    labels = vocabulary.candidates("title", header)
    matches = [at for at in vocabulary.candidates(kind, header) if at not in labels]
    plain_ids = vocabulary.candidates("id", header)
    alike = vocabulary.column_like(heading, header)
    if alike is not None:
        rivals = (alike, *matches, *plain_ids)
        holders = [at for at in rivals if any(map(rated.__contains__, table.values(at)))]
        if alike in holders or not holders:
            return alike
        matches = [at for at in matches if at != alike]
    if len(matches) > 1:
        if kind in header:
            return header.index(kind)
        raise DataError(
            f"{table.source}: the {kind} id could be any of {listed(header[at] for at in matches)}."
            f" Head the right one '{kind}'."
        )
    if matches and (
        not plain_ids or re.search("id$|sku|isbn", vocabulary.plain(header[matches[0]]))
    ):
        return matches[0]
    return (plain_ids or [at for at, name in enumerate(header) if name])[0]
