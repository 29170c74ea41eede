"""Ids that differ only in case or Unicode form: merging them, or saying that they are there."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, islice
from unicodedata import is_normalized, normalize

from cfrec.data.arrays import folded, gather
from cfrec.data.bulk import mapped
from cfrec.errors import named
from cfrec.reading.log import IdColumn
from cfrec.reading.misspellings import told_apart
from cfrec.reading.spellings import Spellings

_SAMPLE = 200
_LETTERS = "abcdefghijklmnopqrstuvwxyz"  # the module `string` is slow to import


def fold(column: IdColumn) -> None:
    """Give each id the spelling that most of its rows have."""
    names = list(map(str.strip, column.spellings))
    keys = list(map(folded, names))
    if len(set(keys)) == len(set(names)):
        return
    rows: Counter[str] = Counter()
    for code, count in Counter(column.codes).items():
        rows[names[code]] += count
    spellings = gather(_commonest(rows), keys)
    column.spellings.forget_since(0)
    column.codes = mapped(column.spellings.number(spellings), column.codes)
    column.grouped = False


def respelled(names: list[str], column: IdColumn) -> list[str]:
    """Each name as a folded column spells it, or else as most of `names` do."""
    spellings = _commonest(Counter(names))
    spellings |= {folded(name): name for name in map(str.strip, column.spellings)}
    return [spellings[folded(name)] for name in names]


def unified(cells: list[str]) -> list[str]:
    """Cells of categories, each of which is spelled in one way throughout."""
    parts = {cell: re.split(r"\s*([|;])\s*", cell) for cell in set(cells)}
    values = Counter(value for each in parts.values() for value in each)
    spellings = _commonest(values)
    if len(spellings) == len(values):
        return cells
    tidy = {cell: "".join(spellings[folded(v)] for v in each) for cell, each in parts.items()}
    return list(gather(tidy, cells))


def notes(column: IdColumn) -> list[str]:
    """For a column that is not folded."""
    groups = [] if _are_codes(column.spellings) else list(_lookalikes(column.spellings))
    if not groups:
        return []
    first, second = told_apart(*min(groups)[:2])
    more = f" (1 of {len(groups):,} such cases)" if len(groups) > 1 else ""
    return [
        f"The {column.role}s {first} and {second} differ only in case or Unicode form"
        f"{more}. If they are the same, {named('fold_ids', True)} merges them."
    ]


def _commonest(counts: Mapping[str, int]) -> dict[str, str]:
    """By folded form. Of equals, the plainest Unicode form wins, then the first by code point."""
    names = sorted(counts, reverse=True)
    names.sort(key=lambda name: (counts[name], is_normalized("NFKC", name)))
    return {folded(name): name for name in names}


def _lookalikes(spellings: Spellings) -> Iterator[list[str]]:
    """Every run looks for these, so all ids are first folded as one text."""
    text = spellings.names()
    if text.isascii() and not any(c in text and c.upper() in text for c in _LETTERS):
        return
    keys = normalize("NFKC", text).casefold().split("\0")
    if len(set(keys)) == len(keys):
        return
    keys_again = {key for key, count in Counter(keys).items() if count > 1}
    groups = defaultdict(set)
    for name in map(str.strip, compress(spellings, map(keys_again.__contains__, keys))):
        groups[folded(name)].add(name)
    yield from (sorted(group) for group in groups.values() if len(group) > 1)


def _are_codes(names: Iterable[str]) -> bool:
    """Random ids such as dQw4w9WgXcQ meet by chance, and merging them would be wrong."""
    sample = list(islice(names, _SAMPLE))
    mixed = [len(name) for name in sample if re.fullmatch(r"[\w-]*?[a-z]\d*[A-Z][\w-]*", name[:64])]
    return max(Counter(mixed).values(), default=0) > _SAMPLE // 4
