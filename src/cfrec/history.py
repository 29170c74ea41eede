"""One person's history, as a site exports it or as they type it, matched to the data's items."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from cfrec import progress
from cfrec.data.arrays import MAX_ID_LENGTH
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import DataError, counted, listed, quoted
from cfrec.files import StrPath
from cfrec.names import Names
from cfrec.reading import vocabulary
from cfrec.reading.records import Splitter
from cfrec.reading.sources import Source, opened
from cfrec.reading.streams import text_blocks

STARS = 5  # the common scale
UNRATED = 4.0  # what a title without a rating counts as
_SCALES = (5, 10, 100)
_SITES = {"letterboxduri": 5, "const": 10, "exclusiveshelf": 5}  # a column of its own: its scale
_LETTERBOXD_FILES = ("watched.csv", "ratings.csv")
_OWN_IDS = ("const", "isbn13", "isbn")  # unlike a site's numbers, these mean the same anywhere
_YEARS = ("year", "releaseyear", "originalpublicationyear")
_DATES = ("watcheddate", "dateread", "daterated", "dateadded")
_SORTABLE_DATE = r"[0-9]{4}[-/.][0-9].{0,30}|[0-9]{1,20}"  # the year first, or a number
_NOT_A_FILM = r"(?i).*(episode|game|podcast)"  # IMDb's types that borrow the titles of films
_NUMBER = r"-?\d{1,3}(?:[.,]\d+)?(?:E[-+]\d\d?)?"  # a spreadsheet may write 4.5E+00
_RATING = rf"({_NUMBER}) ?(?:(?:/|out of) ?([1-9]\d{{0,2}})|(%)|stars?|\*)?|([★⭐]+½?|½)☆*"
_LAST_RATING = re.compile(rf'(?i)(?<=[\s,;:|=])"?({_RATING})"?$')


class Rating(NamedTuple):
    value: float
    scale: int | None


class Entry(NamedTuple):
    name: str
    items: Sequence[int]  # all that it may stand for
    rating: Rating | None
    date: tuple[int, ...] = ()


def read_history(
    path: StrPath, data: Dataset | Names, encoding: str | None = None
) -> dict[str, float]:
    """{item: rating} for `liked`: a like is above 2.5 and up to 5, and a dislike is below 0.

    The items are in the order of their dates, or else of the file.
    """
    if not isinstance(data, Names):
        require_dataset(data)
    names = data if isinstance(data, Names) else Names(data)
    source = Source(os.fspath(path))
    entries = [each for part in _parts(source) for each in _entries(part, names, encoding)]
    if not entries:
        raise DataError(f"{source} lists nothing that was watched, read or rated.")
    scale, taken = _scale(source, [each for each in entries if each.rating])
    stars: dict[int, float] = {}
    for _, items, rating, _ in entries:
        if len(items) == 1 and rating:
            stars[items[0]] = _on_common_scale(rating.value / (rating.scale or scale))
        elif len(items) == 1:
            stars.setdefault(items[0], UNRATED)
    unknown = dict.fromkeys(each.name for each in entries if not each.items)
    ambiguous = dict.fromkeys(each.name for each in entries if len(each.items) > 1)
    missed = f" Not found: {listed(unknown, 5)}." * bool(unknown)
    missed += f" Ambiguous, so add a year or use the id: {listed(ambiguous, 5)}." * bool(ambiguous)
    if not stars:
        untitled = "" if names.has_titles else " The data has no titles."
        raise DataError(f"Nothing in {source} matches an item.{missed}{untitled}")
    total, dislikes = len(stars) + len(unknown) + len(ambiguous), sum(s < 0 for s in stars.values())
    progress.note(
        f"Matched {len(stars):,} of {total:,} in {source}, "
        f"with {counted(dislikes, 'dislike')}.{taken}{missed}"
    )
    dates = {
        each.items[0]: each.date for each in sorted(entries, key=attrgetter("date")) if each.items
    }
    in_order = sorted(stars, key=dates.__getitem__)
    return dict(zip(names.of("item", in_order), map(stars.__getitem__, in_order)))


def _on_common_scale(share: float) -> float:
    """Dislikes mirror likes: half a star is -5, and two and a half are -3."""
    stars = round(STARS * share, 9)
    return stars if share > 0.5 else max(stars - STARS - 0.5, -float(STARS))


def _scale(source: Source, rated: list[Entry]) -> tuple[int, str]:
    """The scale of the ratings that state none, and a sentence that says so."""
    ratings = [(name, rating) for name, _, rating, _ in rated if rating]
    for name, (value, scale) in ratings:
        if value > (top := scale or _SCALES[-1]):
            raise DataError(f"{source}: {quoted(name)} is rated {value:g}, which is over {top}.")
    values = {value for _, (value, scale) in ratings if not scale}
    if not values:
        return STARS, ""
    thumbs = max(values) == 1 and min(values) <= 0
    scale = 1 if thumbs else next(top for top in _SCALES if max(values) <= top)
    return scale, f" Ratings are taken as out of {scale}."


def _parts(source: Source) -> list[Source]:
    """Letterboxd's export, zipped or not, has what was watched and what was rated apart."""
    if os.path.isdir(source.path):
        paths = (os.path.join(source.path, name) for name in _LETTERBOXD_FILES)
        return [Source(path) for path in paths if os.path.exists(path)] or [source]
    if source.path.lower().endswith(".zip"):
        from zipfile import ZipFile

        with opened(source) as file, ZipFile(file) as archive:
            members = sorted(archive.namelist(), key=len)
        found = (
            next((member for member in members if member.split("/")[-1] == name), None)
            for name in _LETTERBOXD_FILES
        )
        return [Source(source.path, member) for member in found if member] or [source]
    return [source]


def _entries(source: Source, names: Names, encoding: str | None) -> Iterable[Entry]:
    text = "".join(text_blocks(source, encoding))
    lines = text.split("\n")
    for at, line in islice(((at, line) for at, line in enumerate(lines) if line.strip()), 10):
        for sep in "\t;,| " if len(line) < MAX_ID_LENGTH else "":
            header = [vocabulary.plain(cell) for cell in line.split(sep)]
            if not (columns := _columns(header, sep)):
                continue
            if not any(header[1:]) or (columns.get("rating") == 1 and not any(header[2:])):
                return _typed(lines[at + 1 :], names, columns)
            body = iter(["\n".join(lines[at + 1 :])])
            records = Splitter(sep, None, source).records(body, at + 2)
            return _tabled(source, header, columns, records, names)
        if any(each.items for each in _readings(line, names)):
            break
    return _typed(lines, names, {})


def _columns(header: list[str], sep: str) -> dict[str, int]:
    """Where each role is, if this is a header."""
    titles = [at for at, name in enumerate(header) if name in ("title", "name")]
    found = {
        "id": vocabulary.candidates("item", header) or vocabulary.candidates("id", header),
        "title": titles or vocabulary.candidates("title", header),
        "rating": vocabulary.candidates("rating", header),
        "date": vocabulary.candidates("time", header),
        "year": [header.index(name) for name in _YEARS if name in header],
    }
    if found["id"][:1] == found["title"][:1]:
        found["id"] = vocabulary.candidates("id", header)
    columns = {role: places[0] for role, places in found.items() if places}
    filled = sum(map(bool, header))
    enough = len(columns) == filled or (len(columns) > 1 and sep != " ")
    return columns if enough and columns.keys() & {"id", "title"} else {}


def _tabled(
    source: Source,
    header: list[str],
    columns: dict[str, int],
    records: Iterable[tuple[int, list[str] | None]],
    names: Names,
) -> Iterator[Entry]:
    site = next((name for name in _SITES if name in header), "")
    if site == "letterboxduri" and source.name == "watchlist.csv":
        raise DataError(f"{source} lists films yet to be seen. Give ratings.csv or watched.csv.")
    people, users = vocabulary.candidates("user", header)[:1], set[str]()
    for line, record in records:
        if record is None or any(map(str.strip, record[len(header) :])):
            raise DataError(
                f"{source}, line {line}: the cells do not fit the header. "
                "Put quotes around a title that holds the separator."
            )
        cells = [re.sub(r'^="(.*)"$', r"\1", cell.strip()) for cell in record]
        cells += [""] * (len(header) - len(cells))
        row, own = dict(zip(header, cells)), {role: cells[at] for role, at in columns.items()}
        id, title, text, year = (own.get(role, "") for role in ("id", "title", "rating", "year"))
        if not (id or title) or list(map(vocabulary.plain, cells)) == header:
            continue
        users.update(cells[at] for at in people)
        if len(users) > 1:
            raise DataError(f"{source} holds several users. A history is one person's.")
        rating = _rating(text, _SITES.get(site))
        if text and not rating and text.lower() not in ("-", "na", "n/a", "nan", "null", "none"):
            raise DataError(f"{source}, line {line}: {quoted(text)} is not a rating.")
        if site and rating and not rating.value:
            rating = None
        if not rating and (site == "const" or row.get("exclusiveshelf", "read") != "read"):
            continue  # only wished for, or not finished
        ids = [row.get(name, "") for name in _OWN_IDS] + [id] * (not site or not names.has_titles)
        items = [at for at in names.ids("item").find_all(ids) if at is not None][:1]
        released = int(year[:4]) if re.match(r"[0-9]{4}", year) else None
        if not re.match(_NOT_A_FILM, row.get("titletype", "")):
            for name in (title or id, row.get("originaltitle", "")):
                items = items or _by_title(name, names, released)
        dates = [*(row.get(name, "") for name in _DATES), own.get("date", "")]
        when = next((date for date in dates if re.fullmatch(_SORTABLE_DATE, date)), "")
        date = tuple(map(int, re.findall("[0-9]+", when)))
        yield Entry((title or id) + (f" ({released})" if released else ""), items, rating, date)


def _typed(lines: list[str], names: Names, columns: dict[str, int]) -> Iterator[Entry]:
    """`Toy Story 3` is a title or a rating. The lines that leave no doubt decide, if they agree."""
    read = [readings for line in lines if (readings := _readings(line, names))]
    read = _ids_or_titles(read, names, columns) if names.has_titles else read
    possible = [[each for each in readings if each.items] for readings in read]
    rated = {bool(known[0].rating) for known in possible if len(known) == 1}
    rated = rated or {"rating" in columns}
    for readings, known in zip(read, possible):
        if len(known) == 1:
            yield known[0]
        elif known and len(rated) == 1:
            yield known[True in rated]
        elif known:
            yield Entry(known[0].name, [*known[0].items, *known[1].items], None)
        else:  # its rating still tells the scale, unless that may be part of the title
            last = readings[-1]
            telling = True in rated and last.rating and last.rating.value <= 10
            yield last if telling else readings[0]


def _ids_or_titles(
    read: list[list[Entry]], names: Names, columns: dict[str, int]
) -> list[list[Entry]]:
    """300 is an id among ids and a film under the heading `title`. Among titles it is either."""
    known = [each.name for readings in read for each in readings if each.items]
    ids = {name for name in known if names.ids("item").find(name) is not None}
    among_titles = len(ids) < len(set(known)) and all(_by_title(name, names) for name in ids)

    def settled(entry: Entry) -> Entry:
        if "title" in columns:
            return entry._replace(items=_by_title(entry.name, names))
        if among_titles and entry.name in ids:
            return entry._replace(items=list({*entry.items, *_by_title(entry.name, names)}))
        return entry

    return [list(map(settled, readings)) for readings in read]


def _readings(line: str, names: Names) -> list[Entry]:
    """The line as a name, and as a name with a rating."""

    def entry(text: str, rating: Rating | None) -> Entry:
        name = text.strip(" \t,;|")
        if names.ids("item").find(name) is None:
            name = re.sub(r"^([-*•]|\d{1,3}[.)]) +|\s*[:=]$|\s+[-\u2013\u2014]$", "", name)
            name = re.sub(r'^"((?:[^"]|"")*)"', lambda cell: cell[1].replace('""', '"'), name)
        at = names.ids("item").find(name)
        return Entry(name, _by_title(name, names) if at is None else [at], rating)

    line = " ".join(line[:MAX_ID_LENGTH].replace("\t", ";").split()).rstrip(" ,;|")
    if not line or re.match(r"# |sep=|[,;|][\d.,]+$", line):  # the last: a rating of nothing
        return []
    whole = entry(line, None)
    # In `Heat 4,5` the comma is decimal, and in `Rocky 2,5` it is not.
    longest = _LAST_RATING.search(line)
    ends = [longest and _LAST_RATING.search(line, longest.start() + 1), longest]
    splits = [entry(line[: end.start()], _rating(end[1], None)) for end in ends if end]
    if not splits:
        return [whole]
    split = next((each for each in splits if each.items), splits[-1])
    # Punctuation counts for nothing in a title, yet `Toy Story, 3` is a rating.
    marked = re.search(r"([,;:|=]| -)[ \"]*[\d.]+\"?$|[★⭐½☆*%]$", line)
    return [split] if marked and split.items else [whole, split]


def _by_title(name: str, names: Names, year: int | None = None) -> list[int]:
    """Sites differ by a year on when a film came out."""
    if name.isdecimal() and not names.has_titles:
        return []
    return names.titles.matches(name, year, slack=1)


def _rating(text: str, scale: int | None) -> Rating | None:
    if not (match := re.fullmatch(_RATING, text, re.IGNORECASE)):
        return None
    number, out_of, percent, stars = match.groups()
    if stars:
        return Rating(len(stars) - 0.5 * stars.endswith("½"), STARS)
    return Rating(float(number.replace(",", ".")), 100 if percent else int(out_of or 0) or scale)
