"""Whether what a column holds fits a role. A misfit is worded to follow "the column holds"."""

import re
from collections.abc import Sequence

from cfrec.reading import contents, vocabulary
from cfrec.reading.contents import AMOUNTS, IDS, TIMES, Kind, has_fractions
from cfrec.reading.shapes import Shape


def misfit_as_id(shape: Shape, at: int) -> str | None:
    kind, cells = shape.kind(at), shape.column(at)
    if kind == Kind.EPOCH:
        return kind if _are_times(shape, at) else None
    if kind == Kind.SCALE and has_fractions(cells):
        halves = all(re.fullmatch(r"(\d+([.,][05]0?)?)?", cell) for cell in cells)
        return "rating values" if halves else None
    return None if kind in (*IDS, Kind.NOTHING) else kind


def _are_times(shape: Shape, at: int) -> bool:
    """ISBNs and phone numbers look like epoch times, but seldom lie so close or in order."""
    cells = shape.column(at)
    if not shape.is_anonymous or shape.width < 3 or re.match(r"97[89]\d{10}$", cells[0]):
        return False
    if any(shape.kind(other) in TIMES for other in range(at + 1, min(shape.width, 5))):
        return False
    numbers = [int(cell[:10]) for cell in cells if cell[:10].isdecimal()]
    rated = shape.kind(2) == Kind.SCALE and not (len(cells) > 2 and contents.ascends(cells))
    return max(numbers, default=0) - min(numbers, default=0) < 1e8 and not rated


def misfit_as_rating(shape: Shape, at: int, user: int, item: int, strictly: bool) -> str | None:
    kind = shape.kind(at)
    if kind not in AMOUNTS:
        return kind
    users, items, cells = map(shape.column, (user, item, at))
    # People do agree on a few items, so a scale needs more proof.
    scale = kind == Kind.SCALE and not any(re.search(r"[.,]\d[1-9]$", cell) for cell in cells)
    enough = 2 if strictly or not scale else 20 if len(set(cells)) > 5 else len(cells)
    if contents.agreements(items, users, cells) >= enough:
        return "one value for each item, as a category or a price does"
    if not scale and contents.agreements(users, items, cells) > enough:
        return "one value for each user, as an age does"
    if contents.look_like_codes(cells) or (len(cells) > 10 and contents.counts_rows(cells)):
        return "numbers that look like ids"
    if kind == Kind.NUMBERS:
        repeats = len(cells) - len(set(zip(users, items)))
        rated = shape.kind(item) == Kind.SCALE and repeats > max(1, len(cells) / 4)
        if has_fractions(items) or (rated and len(set(zip(users, cells))) == len(cells)):
            return "what may be the items, after their ratings or prices"
    return None


def fits_a_guess(shape: Shape, at: int, other_id: int, spare: dict[int, str], rated: bool) -> bool:
    """Whether a column whose name gives no role may be the second id. `spare` has such names."""
    cells, others, keyed = shape.column(at), shape.column(other_id), vocabulary.is_key(spare[at])
    counts_rows = len(cells) > (9 if keyed else 2) and contents.counts_rows(cells)
    if misfit_as_id(shape, at) or counts_rows:
        return False
    if len(set(zip(others, cells))) == len(set(others)) < len(others) - 2:
        return False  # it describes the other id
    if not keyed and (set(cells) == {"0", "1"} or (has_fractions(cells) and not rated)):
        return False  # answers or amounts
    # A description that varies under one key is of something else, which may be the item.
    labels = vocabulary.candidates("title", [spare.get(n, "") for n in range(shape.width)])
    return all(len(set(zip(cells, shape.column(n)))) <= 1.2 * len(set(cells)) for n in labels)


def is_index(shape: Shape, at: int, after_item: Sequence[int]) -> bool:
    """Users may be numbered like rows too, if an item, a rating and a time follow them."""
    cells = shape.column(at)
    if len(cells) < 3 or not after_item or not contents.counts_rows(cells):
        return False
    third, *more = map(shape.kind, after_item)
    if third in (Kind.NUMBERS, Kind.TEXT):
        return cells[0] == "0" or len(cells) > 3 or third == Kind.TEXT
    return bool(more) and more[0] in AMOUNTS and (cells[0] == "0" or len(cells) > 9)


def holds_lists(shape: Shape, at: int, user: int) -> bool:
    if shape.kind(at) != Kind.TEXT:
        return shape.kind(at) == Kind.LISTS
    users = shape.column(user)
    plural = bool(shape.header and shape.header[at].lower().endswith(("s", "list")))
    return len(set(users)) == len(users) and contents.hold_several(shape.column(at), plural)
