"""Reading several files into one Log, and refusing those that do not belong together."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from cfrec import progress
from cfrec.errors import DataError, counted, named, quoted
from cfrec.reading import vocabulary
from cfrec.reading.log import MAX_ROWS, IdColumn, Log, all_left_out
from cfrec.reading.misspellings import doubts
from cfrec.reading.numbers import is_number
from cfrec.reading.options import UNRATED, ReadOptions
from cfrec.reading.reader import read_text
from cfrec.reading.records import BadLines
from cfrec.reading.sample import EmptyFileError, Text
from cfrec.reading.sources import Source, named_together
from cfrec.reading.times import TimeColumn

_AMOUNTS = "play|listen|count|weight"


def read_files(
    sources: Sequence[Source],
    options: ReadOptions,
    take: Callable[[Source, Log], None] = lambda source, log: None,
    whole: Log | None = None,
) -> Log:
    """As if the files were one, though each has its own dialect and columns.

    The first Log with rows takes in the others, so only one more is in memory at a time. That
    is `whole`, if there is a log to go on from. `take` sees each file's own Log first.
    """
    if len(sources) == 1 and whole is None:
        take(sources[0], log := read_text(Text(sources[0], options), options))
        log.facts["notes"] += _left_out_notes(log.facts.get("left_out", 0))
        return log
    split_at_spaces = None
    files: dict[Source, dict[str, Any]] = {}  # the facts of each
    headings: dict[str, dict[str, object]] = {}  # role -> heading -> its first source
    left_out_earlier = 0 if whole is None else whole.facts.get("left_out", 0)
    earlier = [] if whole is None else whole.facts.get("files", [whole.facts])
    if whole is not None:
        _check_headings(whole, options, headings)
    for source in sources:
        try:
            log = read_text(Text(source, options), options)
        except EmptyFileError:
            progress.warn(f"{source} is empty.")
            continue
        take(source, log)
        files[source] = log.facts
        if len(log):
            _check_headings(log, options, headings)
            if log.facts["separator"] == "space" and len(log) > len(log.users.spellings):
                split_at_spaces = source
            whole = log if whole is None else _extended(whole, log, options)
    skips = [f"{source}, {f['first_skipped']}" for source, f in files.items() if f["skipped"]]
    name = named_together(sources)
    left_out = sum(facts.get("left_out", 0) for facts in files.values())
    if whole is None and left_out:
        raise all_left_out(name)
    if whole is None:
        found = f"only bad rows; the first is {skips[0]}" if skips else "no rows"
        raise DataError(f"{name} have {found}. Check the export that wrote them.")
    if split_at_spaces and options.layout in ("baskets", "adjacency") and not options.sep:
        for item in (item for item in whole.items.spellings if " " in item.strip()):
            raise DataError(
                f"{split_at_spaces} may be separated by spaces, but other files have spaces "
                f"inside items, as in {quoted(item)}. Name the separator with {named('sep')}."
            )
    read = {source: facts for source, facts in files.items() if facts["rows"]}
    dialect = ("separator", "header", "columns")
    whole.facts |= {
        "files": [{key: facts[key] for key in dialect} for facts in (*earlier, *read.values())],
        "notes": _notes(read) + _left_out_notes(left_out),
        "rows": len(whole),
        "skipped": sum(facts["skipped"] for facts in files.values()),
        "first_skipped": skips[0] if skips else None,
    }
    if options.selects:
        whole.facts["left_out"] = left_out_earlier + left_out
    whole.bad = BadLines(name)
    return whole


def _extended(whole: Log, log: Log, options: ReadOptions) -> Log:
    _check_ratings(whole, log)
    _check_order(whole, log)
    if len(whole) + len(log) > MAX_ROWS:
        raise DataError(f"With {log.bad.source}, the log is past the limit of {MAX_ROWS:,} rows.")
    users, numbered = list(log.users.spellings), log.facts.get("numbered_users")
    if bool(whole.facts.get("numbered_users")) != bool(numbered):
        raise DataError(
            f"Only one of {whole.bad.source} and {log.bad.source} has a column of users. "
            "Give one to both."
        )
    if numbered:  # the users are only the numbers of the lines
        last = int(whole.users.spellings.since(len(whole.users.spellings) - 1)[0])
        users = [str(last + int(number)) for number in users]
    if whole.times or log.times:
        whole.times = whole.times or TimeColumn.absent(whole.bad, options, len(whole))
        whole.times.blocks += (log.times or TimeColumn.absent(log.bad, options, len(log))).blocks
    for known, new in ((whole.users, log.users), (whole.items, log.items)):
        log.facts["notes"] += _respelled_numbers(known, new, log.bad.source)
    if whole.titles or log.titles:
        whole.roles.columns.setdefault("title", log.roles.columns.get("title", 0))
        whole.titles, titles = (each.titles or _untitled(len(each)) for each in (whole, log))
        whole.titles.append(list(titles.spellings), titles.codes, False)
    whole.users.append(users, log.users.codes, log.users.grouped)
    whole.items.append(list(log.items.spellings), log.items.codes, False)
    if whole.ratings and log.ratings:
        whole.ratings.append(log.ratings)
    whole.roles.time_problem = whole.roles.time_problem or log.roles.time_problem
    return whole


def _left_out_notes(rows: int) -> list[str]:
    return [f"Left out {counted(rows, 'row')}, as asked."] if rows else []


def _untitled(rows: int) -> IdColumn:
    titles = IdColumn("title")
    titles.codes = array("I", titles.spellings.number([""])) * rows
    return titles


def _check_headings(log: Log, options: ReadOptions, met: dict[str, dict[str, object]]) -> None:
    for role, heading in log.facts["columns"].items():
        known = met.setdefault(role, {})
        if role in ("time", "title") or options.column(role) or heading in known:
            continue
        for other, source in known.items():
            if _mean_different_things(role, other, heading):
                raise DataError(
                    f"The {role} column is {quoted(other)} in {source} but {quoted(heading)} in "
                    f"{log.bad.source}, so the files are not one log. Name a column that all have "
                    f"with {named(f'{role}_col')}; or, if these mean the same, rename one."
                )
        known[heading] = log.bad.source


def _notes(files: dict[Source, dict[str, Any]]) -> list[str]:
    """One of each kind, however many files have it and whatever value it shows."""
    kinds = defaultdict(list)
    for source, facts in files.items():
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


def _respelled_numbers(whole: IdColumn, part: IdColumn, source: object) -> list[str]:
    """One program saves 7 as 7.0 or 007 throughout a file, so its first ids tell."""

    def only_earlier(names: list[str]) -> set[str]:
        return {name for name in names if name in whole.spellings and name not in part.spellings}

    firsts = islice(part.spellings, 500)
    new = (name for name in firsts if name not in whole.spellings and is_number(name))
    return doubts(source, part.role, new, only_earlier, next(iter(whole.spellings)))
