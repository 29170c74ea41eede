"""From a Log to Interactions: ids in order, rows grouped by user, repeats merged."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, chain, groupby, repeat
from operator import attrgetter, eq, iadd
from typing import TYPE_CHECKING, Any

from cfrec import progress
from cfrec.data.amounts import combined
from cfrec.data.arrays import Ids, Rows, extend, gather, zeros
from cfrec.data.bulk import by_precision, flagged_rows
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError
from cfrec.jit import choice
from cfrec.ranking import in_id_order
from cfrec.reading.log import IdColumn, Log, run_starts
from cfrec.reading.repeats import find_overruling, flag_disputes
from cfrec.reading.spellings import Spellings

if TYPE_CHECKING:
    from cfrec.reading.compiled.grouping import CompiledGrouping

_SECONDS_A_ROW = 80e-9  # for the interpreter
_BATCH = 1 << 11  # rows for one C call, which stay in the processor's cache


def build_index(
    log: Log,
    row_times: "array[float] | None",
    keeps_repeats: bool,
    more_users: Iterable[str],
    more_items: Iterable[str],
) -> Interactions:
    """`more_users` and `more_items` get an index even if they have no rows. The log is used up."""
    users, user_of_code = _ordered(log.users, more_users)
    items, item_of_code = _ordered(log.items, more_items)
    rule, row_ratings = log.facts["repeats"], log.ratings.values if log.ratings else None
    if rule == "sum" and not row_ratings:
        row_ratings = array("f", [1]) * len(log)
    grouping: _Grouping | CompiledGrouping
    if choice.compiles(len(log) * _SECONDS_A_ROW):
        from cfrec.reading.compiled import grouping as compiled

        grouping = compiled.CompiledGrouping(
            log, user_of_code, item_of_code, len(users), len(items)
        )
    else:
        grouping = _Grouping(log, user_of_code, item_of_code, len(users))
    interactions = Interactions(users, items, grouping.by_user)
    interactions.repeats = rule
    log.in_index_order = grouping.rearranged
    interactions.has_negatives = bool(log.ratings and log.ratings.has_negatives)
    rows_decide = row_ratings and (rule != "latest" or log.times or log.roles.time_problem)
    positions, repeats = grouping.repeats() if rows_decide or keeps_repeats else ((), Rows.of([]))
    if row_ratings:
        ratings = interactions.ratings = grouping.rearranged(row_ratings)
    if row_ratings and rule != "latest" and positions:
        parts = zip(positions, (gather(row_ratings, shared) for shared in repeats))
        interactions.ratings = combined(rule, ratings, parts)
    elif row_ratings:
        try:
            _keep_latest_ratings(log, row_ratings, positions, repeats, ratings)
        except DataError as error:
            interactions.rating_problem = f"{error.text} (Times decide between repeated ratings.)"
    earlier: dict[int, int] = {}  # row -> position
    if row_times is not None:
        times = interactions.times = grouping.rearranged(row_times)
        for position, shared in zip(positions, repeats):
            *older, latest = sorted(shared, key=row_times.__getitem__)
            times[position] = row_times[latest]
            earlier |= dict.fromkeys(older if rule == "latest" else shared, position)
        interactions.newest = max(times)
    elif keeps_repeats and rule == "latest":
        earlier = {row: at for at, shared in zip(positions, repeats) for row in shared[:-1]}
    if earlier:
        interactions.superseded = _superseded(interactions, row_ratings, row_times, earlier)
    return interactions


class _Grouping:
    def __init__(
        self, log: Log, user_of_code: Sequence[int], item_of_code: Sequence[int], users: int
    ) -> None:
        self._stretches: list[Sequence[int]] = []  # the rows of the log that `by_user` came from
        self._repeats: dict[int, list[int]] = {}
        offsets, values = array("Q", [0]), array("I")
        with progress.task("Indexing", len(log), "row") as advance:
            for owned in _batches(_rows_by_user(log, user_of_code, users)):
                advance(sum(map(len, owned)))
                items = self._distinct_items(owned, log.items.codes, item_of_code, len(values))
                offsets.extend(accumulate(map(len, owned), initial=offsets.pop()))
                extend(values, items)
        self.by_user = Rows(offsets, values)
        self._rows_stay = len(values) == len(log) and all(
            isinstance(rows, range) and rows.start == start
            for rows, start in zip(
                self._stretches, accumulate(map(len, self._stretches), initial=0)
            )
        )

    def _distinct_items(
        self, owned: list[Sequence[int]], codes: "array[int]", item_of_code: Sequence[int], at: int
    ) -> Sequence[int]:
        """Of some users, from position `at` on. Of repeats, `owned` keeps only the last row."""
        stretches = _joined(owned)
        own_codes = (
            _take(codes, *stretches) if len(stretches) == 1 else _rearranged(codes, stretches)
        )
        items, ends = gather(item_of_code, own_codes), list(accumulate(map(len, owned), initial=0))
        histories = list(map(items.__getitem__, map(slice, ends, ends[1:])))
        sizes = list(map(len, map(set, histories)))
        if sum(sizes) < len(items):
            for user, position in enumerate(accumulate(sizes[:-1], initial=at)):
                if sizes[user] < len(owned[user]):
                    histories[user], owned[user] = _merge_repeats(
                        histories[user], owned[user], position, self._repeats
                    )
            items, stretches = list(chain.from_iterable(histories)), _joined(owned)
        self._stretches += stretches
        return items

    def rearranged(self, column: "array[float]") -> "array[float]":
        """A column of the log, to run beside `by_user`. Of repeats, the last row counts."""
        return column if self._rows_stay else _rearranged(column, self._stretches)

    def repeats(self) -> tuple[Sequence[int], Rows]:
        """The positions in `by_user` that several rows share, and those rows; all ascending."""
        shared = self._repeats.values()
        offsets = array("Q", accumulate(map(len, shared), initial=0))
        return list(self._repeats), Rows(offsets, array("I", chain.from_iterable(shared)))


def _superseded(
    latest: Interactions,
    row_ratings: "array[float] | None",
    row_times: "array[float] | None",
    earlier: dict[int, int],
) -> Interactions:
    rows, positions = list(earlier), list(earlier.values())
    offsets = array("Q", (bisect_left(positions, start) for start in latest.by_user.offsets))
    by_user = Rows(offsets, array("I", gather(latest.by_user.values, positions)))
    beside = (
        _rearranged(column, [rows]) if column else None for column in (row_ratings, row_times)
    )
    ratings, times = beside
    return Interactions(latest.users, latest.items, by_user, ratings, times)


def _ordered(column: IdColumn, more: Iterable[str]) -> tuple[Ids, Sequence[int]]:
    spellings, column.spellings = column.spellings, Spellings()
    if type(spellings) is not Spellings:
        from cfrec.reading.compiled import grouping

        if found := grouping.ordered(spellings, more):
            return found
    names = list(map(str.strip, spellings))
    ordered = in_id_order(dict.fromkeys(chain(names, more)))  # files are often nearly in order
    return Ids.of(ordered), gather(dict(zip(ordered, range(len(ordered)))), names)


def _rows_by_user(log: Log, user_of_code: Sequence[int], users: int) -> Iterator[Sequence[int]]:
    """For each user in id order, the numbers of its rows, ascending."""
    codes = log.users.codes
    if log.users.grouped and len(set(user_of_code)) == len(user_of_code):
        starts = run_starts(codes, len(user_of_code))
        runs = dict(zip(user_of_code, map(range, starts, starts[1:])))
        return map(runs.get, range(users), repeat(range(0)))
    buckets = [array("I") for _ in range(users)]
    bucket_of_code = gather(buckets, user_of_code)
    for row, code in enumerate(codes):
        bucket_of_code[code].append(row)
    buckets.reverse()
    return (buckets.pop() for _ in range(users))


def _batches(owned: Iterator[Sequence[int]]) -> Iterator[list[Sequence[int]]]:
    batch, size = [], 0
    for rows in owned:
        batch.append(rows)
        if (size := size + len(rows)) > _BATCH:
            yield batch
            batch, size = [], 0
    yield batch


def _joined(owned: list[Sequence[int]]) -> list[Sequence[int]]:
    """The same rows in few stretches. A range stays one, as it is taken at the speed of a copy."""
    stretches: list[Sequence[int]] = []
    for kind, alike in groupby(filter(None, owned), type):
        parts: Any = list(alike)
        if kind is not range:
            stretches.append(reduce(iadd, parts, array("I")))
        elif all(map(eq, map(attrgetter("stop"), parts), map(attrgetter("start"), parts[1:]))):
            stretches.append(range(parts[0].start, parts[-1].stop))
        else:
            stretches += parts
    return stretches


def _take(column: "array[Any]", rows: Sequence[int]) -> Sequence[Any]:
    return column[rows.start : rows.stop] if isinstance(rows, range) else gather(column, rows)


def _rearranged(column: "array[Any]", stretches: list[Sequence[int]]) -> "array[Any]":
    result = column[:0]
    for rows in stretches:
        values = _take(column, rows)
        if isinstance(values, array):
            result += values
        else:
            extend(result, values)
    return result


def _merge_repeats(
    items: Sequence[int], rows: Sequence[int], position: int, repeats: dict[int, list[int]]
) -> tuple[list[int], "array[int]"]:
    """One user's distinct items, each with its last row."""
    rows_of = defaultdict(list)
    for item, row in zip(items, rows):
        rows_of[item].append(row)
    for offset, shared in enumerate(rows_of.values()):
        if len(shared) > 1:
            repeats[position + offset] = shared
    return list(rows_of), array("I", [shared[-1] for shared in rows_of.values()])


def _keep_latest_ratings(
    log: Log,
    row_ratings: Sequence[float],
    positions: Sequence[int],
    repeats: Rows,
    ratings: "array[float]",
) -> None:
    """The last row is in place already; where repeats disagree, a later time overrules it."""
    flags, seconds = bytearray(len(repeats.values)), len(repeats) * 500e-9
    if flags:
        columns = by_precision(row_ratings)
        choice.run(flag_disputes, seconds)(repeats.offsets, repeats.values, *columns, flags)
    if 1 in flags and log.roles.time_problem:
        raise DataError(log.roles.time_problem)
    if 1 not in flags or log.times is None:
        return
    disputes = flagged_rows(repeats, bytes(flags))
    pairs, latest = zeros("I", len(disputes)), zeros("I", len(disputes))
    count = choice.run(find_overruling, seconds)(
        disputes.offsets, disputes.values, log.times.at(disputes.values), pairs, latest
    )
    for pair, row in zip(pairs[:count], latest):
        ratings[positions[pair]] = row_ratings[row]
