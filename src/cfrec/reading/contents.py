"""What a column holds, judged by a sample of its cells."""

import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from itertools import pairwise

from cfrec.reading import vocabulary
from cfrec.reading.numbers import is_amount, is_number
from cfrec.reading.times import looks_like_date

# What databases, pandas and spreadsheets write for no value.
MARKERS = frozenset(("", r"\N", "NULL", "(null)", "nan", "NaN", "NaT", "<NA>", "#N/A"))
# These mean the same among numbers, but among words they may be names.
MARKER_WORDS = frozenset(("NA", "N/A", "n/a", "None", "null", "undefined"))
NO_VALUE = MARKERS | MARKER_WORDS
GAPS = NO_VALUE | {"-", "?"}  # in a matrix
NO_RATING = GAPS | {"0", "0.0"}
TICKS = dict.fromkeys(("true", "t", "yes", "y", "x"), "1")
TICKS |= dict.fromkeys(("false", "f", "no", "n"), "0")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = r"(0?[1-9]|[12]\d|3[01])"
# Stricter than what is parsed as a time, because 1.2.3 and ABC-12-34 are ids.
_CALENDAR = (
    rf"(?i)(19|20)\d\d\D{_DAY}\D{_DAY}(?!\d)|{_DAY}\D{_DAY}\D(19|20)\d\d|{_DAY}/{_DAY}/\d\d(?!\d)"
    rf"|.*\b{_MONTH}\b|.*\d:\d\d"
)
_CLOCK = r"(?i)([01]?\d|2[0-4]):[0-5]\d(:[0-5]\d([.,]\d+)?)? ?([ap]m)?"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(T?\d{6}Z?)?"
_EPOCH = r"(1\d|[89])\d{8}(\d{3}){0,3}(\.\d*)?"
_MONEY = r"-?[$€£¥₹] ?-?[\d.,]+|-?[\d.,]+\s?([$€£¥₹]|USD|EUR|GBP)"
_EVENT = (
    "(page|product|item|detail)?(view|click|open|visit)(ed|s|item|product)?|pv|impression|buy|bought"
    "|purchased?|order(ed)?|sale|sold|transaction|(begin)?checkout|refund(ed)?|return(ed)?"
    "|(add(ed)?(to)?|removed?(from)?)?(cart|basket|wishlist)|add|remove|(dis|un)?liked?|fav"
    "|favou?rited?|(play|watch|listen|stream|bookmark|download|follow|comment|search)(ed)?"
    "|skip(ped)?|pause|start|stop|completed?|(rate|share|save)d?|read|(up|down)vote"
)
_WEEKDAY = "(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"


class Kind(StrEnum):
    """The values are for messages."""

    NOTHING = "nothing"
    DATES = "dates"
    CLOCK = "clock times"
    EPOCH = "what look like times"
    WEEKDAYS = "days of the week"
    PRICES = "prices"
    EVENTS = "event words"
    FLAGS = "yes or no"
    LISTS = "lists"
    SCALE = "numbers on a scale"  # such as 0 and 1, or 0.5 to 5
    NUMBERS = "numbers"
    TEXT = "text"


TIMES = (Kind.DATES, Kind.EPOCH)
AMOUNTS = (Kind.SCALE, Kind.NUMBERS)
IDS = (*AMOUNTS, Kind.TEXT)


def kind_of(cells: Sequence[str]) -> Kind:
    values = {cell if len(cell) < 200 else cell[:199] + cell[-1] for cell in cells} - NO_VALUE
    if not values:
        return Kind.TEXT if MARKER_WORDS & set(cells) else Kind.NOTHING

    def share(test: Callable[[str], object]) -> float:
        return sum(map(bool, map(test, values))) / len(values)

    def spelled(pattern: str) -> float:
        return share(re.compile(pattern).fullmatch)

    # A stray cell does not change what a column is, and one title does not make it clock times.
    # Patterns are slow to compile, so a quick test stands before each.
    text = "".join(values)
    if share(is_amount) > 0.6:
        if max(map(len, values)) > 7 and spelled(f"{_EPOCH}|{_COMPACT_DATE}") > 0.9:
            return Kind.EPOCH
        cents = [value[-2:] for value in values if value[-3:-2] in (".", ",")]
        nines = len(cents) == len(values) > 2 and 3 * sum(c[1] == "9" for c in cents) > len(cents)
        if nines or 2 * sum(c in ("99", "95", "49") for c in cents) > len(values):
            return Kind.PRICES
        numbers = (abs(float(value.replace(",", "."))) for value in values if is_number(value))
        return Kind.SCALE if max(numbers, default=11) <= 10 else Kind.NUMBERS
    if share(lambda value: any(map(str.isdigit, value))) > 0.7:
        if share(_is_date) > 0.7:
            return Kind.DATES
        if ":" in text and spelled(_CLOCK) > 0.7 and text.count(":") > 1:
            return Kind.CLOCK
        if spelled(_MONEY) > 0.7:
            return Kind.PRICES
    bracketed = share(lambda value: value[0] in "[({" and value[-1] in "])}")
    if bracketed > 0.9 and spelled(r".*(,|\d \d|' ').*"):
        return Kind.LISTS
    if len(values) < 20:
        words = set(map(vocabulary.plain, values))
        if words <= {"true", "false", "yes", "no"}:
            return Kind.FLAGS
        for kind, pattern in ((Kind.EVENTS, _EVENT), (Kind.WEEKDAYS, _WEEKDAY)):
            if sum(bool(re.fullmatch(pattern, word)) for word in words) > 0.7 * len(words):
                return kind
    return Kind.TEXT


def _is_date(cell: str) -> bool:
    if re.match(r"(19|20)\d\d-?\d\d-?\d\d[T ]\d\d:?\d\d|(19|20)\d\d-(0\d|1[0-2])$", cell):
        return True
    return looks_like_date(cell) and bool(re.match(_CALENDAR, cell))


def counts_rows(cells: Sequence[str]) -> bool:
    """0, 1, 2 or 1, 2, 3."""
    return any(list(cells) == [str(n + first) for n in range(len(cells))] for first in (0, 1))


def ascends(cells: Sequence[str]) -> bool:
    whole = all(cell.isdecimal() and len(cell) < 20 for cell in cells)
    return whole and all(a < b for a, b in pairwise(map(int, cells)))


def are_steps(users: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether whole numbers give an order: they rise down the file, or down each user's rows."""
    if not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    rows = sorted(zip(users, map(int, cells)), key=lambda row: row[0])
    steps = [b - a for (user, a), (same, b) in pairwise(rows) if user == same]
    return ascends(cells) or (min(steps, default=0) >= 0 and any(steps))


def has_fractions(cells: Sequence[str]) -> bool:
    """Numbers such as 4.5 or 2.75; 7.0 is an id that pandas wrote."""
    short = (re.fullmatch(r"\d{1,4}[.,]([1-9]\d?|0[1-9])", cell) for cell in cells)
    return any(short) and all(is_number(cell) for cell in cells if cell)


def look_like_codes(cells: Sequence[str]) -> bool:
    """Whole numbers that are names, such as 501, 502, 501: counts would spread wider."""
    if len(cells) < 3 or not all(re.fullmatch(r"[0-9]{3,18}", cell) for cell in cells):
        return False
    if list(cells) == sorted(cells, reverse=True):  # a chart of counts
        return False
    numbers = set(map(int, cells))
    spread = max(numbers) / max(min(numbers), 1)
    padded = any(cell.startswith("0") for cell in cells)
    return len(numbers) > 1 and (padded or spread < (2 if len(numbers) < len(cells) else 1.02))


def agreements(keys: Sequence[str], others: Sequence[str], cells: Sequence[str]) -> int:
    """If each key has one value whatever stands beside it, how often that was put to the test."""
    if len(set(zip(keys, cells))) > len(set(keys)) or len(set(cells)) < 2:
        return 0
    return len(set(zip(keys, others))) - len(set(keys))


def hold_several(cells: Sequence[str], plural: bool) -> bool:
    """Cells such as `tea|jam`. `plural` says that their heading is, such as `items`."""
    values = set(cells)
    split = (re.split(r" *[,;|] *|(?<=\d) (?=\d)", value[:2000]) for value in values)
    lists = [parts for parts in split if len(parts) > 1]
    if 2 * len(lists) < len(values) or len(lists) < 2 - plural:
        return False
    parts = [part for parts in lists for part in parts]
    return plural or not values.isdisjoint(parts) or len(set(parts)) < len(lists)
