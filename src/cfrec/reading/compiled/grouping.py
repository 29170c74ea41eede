"""Ids in order and rows by user, as machine code. The log's columns are reused or freed."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise

from cfrec.data import moves
from cfrec.data.arrays import AT_A_CALL, Ids, Rows, picked, stretches, view, zeros
from cfrec.data.bulk import placed, take, tallied
from cfrec.jit.choice import compiled
from cfrec.ranking import in_id_order
from cfrec.reading.compiled import sorting
from cfrec.reading.compiled.spellings import AT_ONCE, HashedSpellings
from cfrec.reading.compiled.threads import meanwhile
from cfrec.reading.log import Log
from cfrec.reading.spellings import Spellings

_WORTH_A_THREAD = 200_000  # ids to sort


def ordered(spellings: Spellings, more: Iterable[str]) -> tuple[Ids, "array[int]"] | None:
    """The ids, and the index of each spelling. The loops propose an order, and `in_id_order`,
    which is quick on sorted ids, has the last word: None if it disagrees.
    """
    assert isinstance(spellings, HashedSpellings)
    names, codes = spellings, None
    if spellings.are_padded():
        names = HashedSpellings()
        codes = names.number(list(map(str.strip, spellings)))
    spelled = len(names)
    names.number(list(more))
    order = _sorted_codes(names)
    offsets, text = picked(names.table.offsets, names.table.text, order)
    for part in stretches(len(order), AT_ONCE):
        own = text[offsets[max(part.start - 1, 0)] : offsets[part.stop] - 1]
        if in_id_order(proposed := own.decode().split("\0")) != proposed:
            return None
    index_of = zeros("I", len(order))
    compiled(moves.tally)(zeros("Q", 1), index_of, index_of)  # 0, 1, 2 and so on
    ids = Ids(*picked(offsets, text, index_of, gap=1))
    index_of = placed(index_of, order, len(order))
    return ids, take(index_of, codes, codes) if codes else index_of[:spelled]


def _sorted_codes(names: HashedSpellings) -> "array[int]":
    count, texts = len(names), (names.table.text, names.table.offsets)
    old, new = (sorting.Keyed(zeros("q", count), zeros("I", count)) for _ in range(2))

    def within(keyed: sorting.Keyed, part: slice) -> sorting.Keyed:
        return sorting.Keyed(view(keyed.keys)[part], view(keyed.codes)[part])

    def make_keys(skipped: int) -> int:
        make = compiled(sorting.make_keys)
        return min(make(*texts, p.start, skipped, within(old, p)) for p in stretches(count))

    def merge(run: int, part: slice) -> None:
        compiled(sorting.merge_runs)(*texts, run, within(old, part), within(new, part))

    if common_start := make_keys(0):
        make_keys(common_start)
    passes = (count - 1).bit_length()
    half = min(1 << passes >> 1, AT_A_CALL) if count > _WORTH_A_THREAD else AT_A_CALL
    for run in (1 << done for done in range(passes)):
        parts = list(stretches(count, max(2 * run, half)))
        for own, *other in (parts[pair] for pair in stretches(len(parts), 2)):
            with meanwhile(*(partial(merge, run, part) for part in other)):
                merge(run, own)
        old, new = new, old
    codes: array[int] = old.codes
    return codes


class CompiledGrouping:
    def __init__(
        self, log: Log, user_of: Sequence[int], item_of: Sequence[int], users: int, items: int
    ) -> None:
        owners, values = log.users.codes, log.items.codes
        log.users.codes, log.items.codes = array("I"), array("I")
        with meanwhile(lambda: take(array("I", item_of), values, values)):
            offsets = tallied(take(array("I", user_of), owners, owners), users + 1)
            in_order = compiled(sorting.starts_of)(owners, offsets)
        self._places: array[int] | None = None  # of each row of the log, unless each stays
        if not in_order:
            free = offsets[:]
            for part in stretches(len(owners)):
                compiled(moves.tally)(free, view(owners)[part], view(owners)[part])
            self._places, values = owners, placed(values, owners, len(values))
        del owners
        merged = sorting.Merged(offsets[:], zeros("I", 0), zeros("I", 0))
        if (count := _merge(offsets, values, items, merged)) < len(values):
            merged = sorting.Merged(merged.offsets, zeros("I", len(values)), zeros("I", count))
            _merge(offsets, values, items, merged)
            del values[count:]
            places = self._places
            self._places = take(merged.places, places, places) if places else merged.places
        self.by_user, self._shared = Rows(merged.offsets, values), merged.shared

    def rearranged(self, column: "array[float]") -> "array[float]":
        return placed(column, self._places, len(self.by_user.values)) if self._places else column

    def repeats(self) -> tuple[Sequence[int], Rows]:
        extra = len(self._places) - len(self.by_user.values) if self._places else 0
        own, ends, rows = zeros("I", extra), zeros("Q", extra + 1), zeros("I", 2 * extra)
        if extra:
            count = compiled(sorting.list_repeats)(self._places, self._shared, own, ends, rows)
            del own[count:], ends[count + 1 :], rows[ends[-1] :]
        return own, Rows(ends, rows)


def _merge(offsets: "array[int]", values: "array[int]", items: int, to: sorting.Merged) -> int:
    after, count = zeros("I", items), 0
    firsts = [bisect_left(offsets, part.start) for part in stretches(len(values))]
    for first, end in pairwise([*firsts, len(offsets) - 1]):
        users = slice(first, end + 1)
        own = to._replace(offsets=view(to.offsets)[users])
        count = compiled(sorting.merge_repeats)(view(offsets)[users], values, after, count, own)
    return count
