"""New titles and genres for data that has been read already."""

import json
import os

from cfrec.data.arrays import Arrays, Texts
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, listed
from cfrec.files import StrPath
from cfrec.reading.attributes import Attributes, read_catalog, stacked
from cfrec.reading.misspellings import check_spellings
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import Source

_KEPT = "tables.catalog"  # in the journal


def with_catalog(data: Dataset, path: StrPath, encoding: str | None) -> Dataset:
    """An item or a column that the file lacks stays as it is."""
    source, items = Source(os.fspath(path)), data.interactions.items
    options = ReadOptions(encoding=encoding).with_headings(data.reading)
    new = read_catalog(source, options, set(items))
    check_spellings(source, "item", new.ids, items)
    row_of = {item: row for row, item in enumerate(items.find_all(new.ids)) if item is not None}
    if not row_of:
        raise DataError(
            f"{source} has none of the model's items: its ids are "
            f"{listed(new.ids, 3) or 'missing'} and the model's are {listed(items, 3)}. "
            "Head its id column 'item', and spell the ids alike."
        )
    catalog = dict(data.catalog)
    for name, cells in new.columns.items():
        texts = list(catalog.get(name) or [""] * len(items))
        for item, row in row_of.items():
            texts[item] = cells[row]
        catalog[name] = Texts.of(texts)
    earlier = data.journal

    def journal() -> Arrays:
        """Or an update would bring the old titles back."""
        assert earlier
        arrays = earlier()
        ids, columns = json.loads(bytes(arrays.get(_KEPT, b"[[], {}]")[:]))
        tables = [Attributes(source, ids, columns), new]
        tables.append(Attributes(source, list(items), {n: list(c) for n, c in catalog.items()}))
        whole = stacked(tables)
        return {**arrays, _KEPT: json.dumps([whole.ids, whole.columns]).encode()}

    inputs = *data.inputs, source.path
    return data.replace(catalog=catalog, inputs=inputs, journal=journal if earlier else None)
