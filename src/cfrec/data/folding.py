"""Ids that differ only in case or Unicode form: merging them, or saying that they are there."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from unicodedata import is_normalized

from cfrec.data.arrays import extend_mapped, folded, gather
from cfrec.data.log import IdColumn
from cfrec.data.misspellings import told_apart

_SAMPLE = 200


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
    column.forget_since(0)
    old_codes, column.codes = column.codes, array("I")
    extend_mapped(column.codes, gather(column.spellings, spellings), old_codes)
    column.grouped = False


def respelled(names: list[str], column: IdColumn) -> list[str]:
    """Each name as a folded column spells it, or else as most of `names` do."""
    spellings = _commonest(Counter(names))
    spellings |= {folded(name): name for name in map(str.strip, column.spellings)}
    return [spellings[folded(name)] for name in names]


def notes(column: IdColumn) -> list[str]:
    """For a column that is not folded."""
    text = "".join(column.spellings)
    if (text.isascii() and text in (text.lower(), text.upper())) or _are_codes(column.spellings):
        return []
    # This common case is settled without a loop in Python.
    fold_one = str.lower if text.isascii() else folded
    if len(set(map(fold_one, map(str.strip, column.spellings)))) == len(column.spellings):
        return []
    groups = list(_lookalikes(column.spellings))
    if not groups:
        return []
    first, second = told_apart(*min(groups)[:2])
    more = f" (1 of {len(groups):,} such cases)" if len(groups) > 1 else ""
    return [
        f"The {column.role}s {first} and {second} differ only in case or Unicode form"
        f"{more}. If they are the same, --fold-ids merges them."
    ]


def _commonest(counts: Mapping[str, int]) -> dict[str, str]:
    """By folded form. Of equals, the plainest Unicode form wins, then the first by code point."""
    names = sorted(counts, reverse=True)
    names.sort(key=lambda name: (counts[name], is_normalized("NFKC", name)))
    return {folded(name): name for name in names}


def _lookalikes(names: Iterable[str]) -> Iterator[list[str]]:
    groups = defaultdict(list)
    for name in set(map(str.strip, names)):
        groups[folded(name)].append(name)
    return (sorted(group) for group in groups.values() if len(group) > 1)


def _are_codes(names: Iterable[str]) -> bool:
    """Random ids such as dQw4w9WgXcQ meet by chance, and merging them would be wrong."""
    sample = list(islice(names, _SAMPLE))
    mixed = [len(name) for name in sample if re.fullmatch(r"[\w-]*?[a-z]\d*[A-Z][\w-]*", name[:64])]
    return max(Counter(mixed).values(), default=0) > _SAMPLE // 4
