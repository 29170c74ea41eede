"""Whether what a column holds fits a role. A misfit is worded to follow "the column holds"."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cfrec.reading import contents, vocabulary
from cfrec.reading.contents import AMOUNTS, IDS, TIMES, Kind, has_fractions
from cfrec.reading.numbers import is_amount
from cfrec.reading.shapes import Shape

_CODES = "numbers that look like ids"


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
    if kind not in (*AMOUNTS, Kind.PRICES):
        return kind
    users, items, cells = map(shape.column, (user, item, at))
    # People do agree on a few items, so a scale needs more proof.
    scale = kind == Kind.SCALE and not any(re.search(r"[.,]\d[1-9]$", cell) for cell in cells)
    enough = 2 if strictly or not scale else 20 if len(set(cells)) > 5 else len(cells)
    if contents.agreements(items, users, cells) >= enough:
        return "one value for each item, as a category or a price does"
    if not scale and contents.agreements(users, items, cells) > enough:
        return "one value for each user, as an age does"
    if kind == Kind.PRICES:
        return kind
    if contents.look_like_codes(cells) or (len(cells) > 10 and contents.counts_rows(cells)):
        return _CODES
    if kind == Kind.NUMBERS:
        repeats = len(cells) - len(set(zip(users, items)))
        rated = shape.kind(item) == Kind.SCALE and repeats > max(1, len(cells) / 4)
        if has_fractions(items) or (rated and len(set(zip(users, cells))) == len(cells)):
            return "what may be the items, after their ratings or prices"
        # As in shop, customer, item: pairs come again, but never with the same third value.
        unique = len(set(zip(items, cells))) == len(cells) > 20
        runs = sum(a != b for a, b in pairwise(items))
        if unique and 5 * repeats > len(cells) > 2 * min(len(set(cells)), runs):
            return "what may be the items, after their users"
    return None


def may_be_rating(shape: Shape, at: int, user: int, item: int, misfit: str) -> bool:
    """Scores may look like ids, and sums spent like prices. Then the ids must be beyond doubt."""
    users, items, cells = map(shape.column, (user, item, at))
    sound = 5 * len(set(zip(users, items))) > 4 * len(cells) and not has_fractions(items)
    return misfit in (_CODES, Kind.PRICES) and sound and all(map(is_amount, filter(None, cells)))


def gives_an_order(shape: Shape, at: int, user: int, rating: int) -> bool:
    """Whether numbers that are no dates are times. A tuple's fourth value is one by agreement."""
    if shape.kind(rating) == Kind.TEXT:
        return False
    return not shape.is_file or contents.are_steps(shape.column(user), shape.column(at))


def describes_user(shape: Shape, at: int, user: int, later: Sequence[int]) -> bool:
    """As a gender does, or an invoice's customer, while a later column tells the rows apart."""
    users, cells = shape.column(user), shape.column(at)
    others = (shape.column(other) for other in later if shape.kind(other) in IDS)
    return any(contents.agreements(users, other, cells) > 4 for other in others)


def fits_a_guess(shape: Shape, at: int, other_id: int, spare: dict[int, str], rated: bool) -> bool:
    """Whether a column whose name gives no role may be the second id. `spare` has such names."""
    cells, others, keyed = shape.column(at), shape.column(other_id), vocabulary.is_key(spare[at])
    counts_rows = len(cells) > (9 if keyed else 2) and contents.counts_rows(cells)
    if misfit_as_id(shape, at) or counts_rows:
        return False
    if len(set(zip(others, cells))) == len(set(others)) < len(others) - 2:
        return False  # it describes the other id
    answers_or_amounts = set(cells) == {"0", "1"} or (has_fractions(cells) and not rated)
    return keyed or not answers_or_amounts


def is_doubtful_item(shape: Shape, at: int, user: int, spare: dict[int, str]) -> bool:
    """Whether a key such as `staff_id` or `visit_id` has a rival, or links no two users."""
    keys, users = shape.column(at), shape.column(user)

    def is_shared(cells: list[str]) -> bool:
        return len(set(zip(users, cells))) > len(set(cells))

    rivals = [
        shape.column(other)
        for other, name in spare.items()
        if other != at and shape.kind(other) in (Kind.TEXT, Kind.NUMBERS)
        if vocabulary.could_be_ids(name) and not vocabulary.plain(name).endswith("id")
        if not has_fractions(shape.column(other))
    ]
    if vocabulary.is_key(spare[at]) and not is_shared(keys):
        return len(set(users)) > 9 or any(map(is_shared, rivals))
    # What has one value for each key only describes it.
    return any(len(set(zip(keys, cells))) > 1.2 * len(set(keys)) for cells in rivals)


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
