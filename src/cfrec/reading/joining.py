"""Reading several files into one Log, and refusing those that do not belong together."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from cfrec import progress
from cfrec.data.arrays import extend_mapped, gather
from cfrec.errors import DataError, named, quoted
from cfrec.reading import vocabulary
from cfrec.reading.log import MAX_ROWS, IdColumn, Log, RatingColumn
from cfrec.reading.options import UNRATED, ReadOptions
from cfrec.reading.reader import read_file
from cfrec.reading.sample import EmptyFileError
from cfrec.reading.sources import Source, named_together
from cfrec.reading.times import TimeColumn

_AMOUNTS = "play|listen|count|weight"


def read_files(sources: Sequence[Source], options: ReadOptions) -> Log:
    """As if the files were one, though each has its own dialect and columns."""
    if len(sources) == 1:
        return read_file(sources[0], options)
    joined = _Joined(options)
    for log in _each(sources, options):
        joined.add(log)
    return joined.finished(named_together(sources))


def _each(sources: Sequence[Source], options: ReadOptions) -> Iterator[Log]:
    for source in sources:
        try:
            yield read_file(source, options)
        except EmptyFileError:
            progress.warn(f"{source} is empty.")


class _Joined:
    """The first Log with rows takes in the others, so only one more is in memory at a time."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._log: Log | None = None
        self._times: TimeColumn | None = None
        self._timed = False
        self._files: list[tuple[object, dict[str, Any]]] = []  # each source with its facts
        self._headings: dict[str, dict[str, object]] = {}  # role -> heading -> its first source
        self._split_at_spaces: object = None

    def add(self, log: Log) -> None:
        self._files.append((log.bad.source, log.facts))
        if not len(log):
            return
        self._check_headings(log)
        is_list = self._options.layout in ("baskets", "adjacency") and not self._options.sep
        if is_list and log.facts["separator"] == "space" and len(log) > len(log.users.spellings):
            self._split_at_spaces = log.bad.source
        self._add_times(log)
        if (whole := self._log) is None:
            self._log = log
            return
        _check_ratings(whole, log)
        _check_order(whole, log)
        if len(whole) + len(log) > MAX_ROWS:
            raise DataError(
                f"With {log.bad.source}, the log is past the limit of {MAX_ROWS:,} rows."
            )
        users = list(log.users.spellings)
        if _is_numbered(whole) != _is_numbered(log):
            raise DataError(
                f"Only one of {whole.bad.source} and {log.bad.source} has a column of users. "
                "Give one to both."
            )
        if _is_numbered(log):
            last = int(next(reversed(whole.users.spellings)))
            users = [str(last + int(number)) for number in users]
        _append_ids(whole.users, log.users, users)
        _append_ids(whole.items, log.items, list(log.items.spellings))
        if whole.ratings and log.ratings:
            _append_ratings(whole.ratings, log.ratings)
        whole.roles.time_problem = whole.roles.time_problem or log.roles.time_problem

    def finished(self, name: str) -> Log:
        skips = [
            f"{source}, {facts['first_skipped']}"
            for source, facts in self._files
            if facts["skipped"]
        ]
        if (log := self._log) is None:
            found = f"only bad rows; the first is {skips[0]}" if skips else "no rows"
            raise DataError(f"{name} have {found}. Check the export that wrote them.")
        if self._split_at_spaces:
            for item in (item for item in log.items.spellings if " " in item.strip()):
                raise DataError(
                    f"{self._split_at_spaces} may be separated by spaces, but other files have "
                    f"spaces inside items, as in {quoted(item)}. "
                    f"Name the separator with {named('sep')}."
                )
        read = [(source, facts) for source, facts in self._files if facts["rows"]]
        dialect = ("separator", "header", "columns")
        log.facts = log.facts | {
            "files": [{key: facts[key] for key in dialect} for _, facts in read],
            "notes": _notes(read),
            "rows": len(log),
            "skipped": sum(facts["skipped"] for _, facts in self._files),
            "first_skipped": skips[0] if skips else None,
        }
        log.times = self._times if self._timed else None
        log.bad.source = name
        return log

    def _add_times(self, log: Log) -> None:
        self._timed |= log.times is not None
        times = log.times or TimeColumn.absent(log.bad, self._options, len(log))
        if self._times is None:
            self._times = times
        else:
            self._times.extend(times)

    def _check_headings(self, log: Log) -> None:
        for role, heading in log.facts["columns"].items():
            known = self._headings.setdefault(role, {})
            if role == "time" or self._options.column(role) or heading in known:
                continue
            for other, source in known.items():
                if _mean_different_things(role, other, heading):
                    raise DataError(
                        f"The {role} column is {quoted(other)} in {source} but {quoted(heading)} "
                        f"in {log.bad.source}, so the files are not one log. Name a column that "
                        f"all have with {named(f'{role}_col')}; or, if these mean the same, "
                        "rename one."
                    )
            known[heading] = log.bad.source


def _notes(files: list[tuple[object, dict[str, Any]]]) -> list[str]:
    """One of each kind, however many files have it and whatever value it shows."""
    kinds = defaultdict(list)
    for source, facts in files:
        for note in facts["notes"]:
            kinds[re.sub("'.*'", "", note)].append((note, source))
    return [
        note if len(others) + 1 >= len(files) else f"{note} (First in {source}.)"
        for (note, source), *others in kinds.values()
    ]


def _mean_different_things(role: str, *headings: str) -> bool:
    """`user` and `Customer ID` are alike; an order is no customer, and a title no SKU."""
    names = [re.sub("(?<=..)id$", "", vocabulary.plain(heading)) for heading in headings]
    if not all(vocabulary.candidates(role, [name]) for name in names):
        return False
    if role == "rating":
        return len({bool(re.search(_AMOUNTS, name)) for name in names}) > 1
    return len(vocabulary.candidates(role, names)) < len(names)


def _is_numbered(log: Log) -> bool:
    """Whether its users are only the numbers of its lines."""
    return bool(log.facts.get("numbered_users"))


def _check_ratings(whole: Log, log: Log) -> None:
    if (whole.ratings is None) != (log.ratings is None):
        rated, unrated = (whole, log) if whole.ratings else (log, whole)
        column = rated.facts["columns"].get("rating", "")
        raise DataError(
            f"{rated.bad.source} has ratings, in the column {quoted(column)}, but "
            f"{unrated.bad.source} has none. Give it a rating column too, or count every row as 1 "
            f"with {UNRATED}."
        )


def _check_order(whole: Log, log: Log) -> None:
    """A file without a header may be a later part of one with, and so have its order."""
    places = [[each.roles.columns[role] for role in ("user", "item")] for each in (whole, log)]
    if (
        places[0] == places[1]
        or whole.facts["header"] == log.facts["header"]
        or whole.facts["separator"] != log.facts["separator"]
    ):
        return

    def meet(known: IdColumn, new: IdColumn) -> bool:
        return any(map(known.spellings.__contains__, new.spellings))

    as_read = meet(whole.users, log.users) or meet(whole.items, log.items)
    if not as_read or meet(whole.users, log.items) or meet(whole.items, log.users):
        headed, bare = (whole, log) if whole.facts["header"] else (log, whole)
        raise DataError(
            f"{bare.bad.source} has no header, so its columns may be in the order user, item or "
            f"in that of {headed.bad.source}. Give it a header."
        )


def _append_ids(whole: IdColumn, part: IdColumn, spellings: list[str]) -> None:
    last = len(whole.spellings) - 1
    codes = gather(whole.spellings, spellings)
    whole.grouped &= part.grouped and codes[0] >= last and list(codes) == sorted(codes)
    extend_mapped(whole.codes, codes, part.codes)


def _append_ratings(whole: RatingColumn, part: RatingColumn) -> None:
    if whole.values.typecode == part.values.typecode:
        whole.values += part.values
    elif part.values.typecode == "d":
        whole.values = array("d", whole.values) + part.values
    else:
        whole.values += array("d", part.values)
    whole.has_negatives |= part.has_negatives
