"""Which column is the user, the item, the rating and the time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cfrec.data import contents, vocabulary
from cfrec.data.contents import AMOUNTS, IDS, NO_VALUE, TIMES, Kind
from cfrec.data.numbers import is_number
from cfrec.data.options import ReadOptions
from cfrec.data.shapes import Shape
from cfrec.data.times import looks_like_date, looks_like_epoch
from cfrec.errors import DataError, UsageError, listed, quoted

_IDS = ("user", "item")
_NAME_THE_RATING = (
    "Name the ratings' column with --rating-col; if there is none, add --rating-col none."
)


@dataclass
class Roles:
    columns: dict[str, int] = field(default_factory=dict)
    # Why the time column cannot be told. That matters only if times are needed.
    time_problem: str | None = None
    notes: list[str] = field(default_factory=list)
    # Where the ratings would be, had the first rows any. The other rows must have none either.
    unrated: int | None = None


def find_roles(shape: Shape, options: ReadOptions, roles: Sequence[str]) -> Roles:
    """By options, then by names or position. A column that no option names must fit its role."""
    finder = _Finder(shape, options, roles)
    if "rating" in roles and shape.is_matrix(item_given=options.item_col is not None):
        advice = "" if shape.layouts else "Give each row one user and one item."
        raise shape.refusal("this is a matrix, whose cells are ratings and not ids", advice)
    if shape.is_anonymous and not (shape.lists_items and finder.missing()):
        finder.by_position()
    else:
        finder.by_name(shape.header or ())
    finder.check_contents()
    return finder.found


class _Finder:
    def __init__(self, shape: Shape, options: ReadOptions, roles: Sequence[str]) -> None:
        self.shape, self.options, self.roles = shape, options, roles
        self.found = Roles(_given(shape, options, roles))
        self.columns = self.found.columns
        self.open = [role for role in roles if options.column(role) is None]

    def missing(self) -> list[str]:
        return [role for role in _IDS if role not in self.columns]

    def refusal(self, problem: str, wanted: Sequence[str] = _IDS) -> DataError:
        if "rating" not in self.roles:  # a file of pairs, which the options do not describe
            return self.shape.refusal(problem, "Head its columns 'user' and 'item'.")
        advice = f"Choose from the columns below with {' and '.join(f'--{r}-col' for r in wanted)}."
        plainly_other = self.shape.layouts and (self.shape.may_be_matrix or self.shape.lists_items)
        return self.shape.refusal(problem, "" if plainly_other else advice)

    def by_name(self, header: Sequence[str]) -> None:
        shape, columns = self.shape, self.columns

        def free_names() -> list[str]:
            return ["" if at in columns.values() else name for at, name in enumerate(header)]

        for role in self.open:
            matches = vocabulary.candidates(role, free_names())
            if len(matches) == 1:
                columns[role] = matches[0]
            elif matches:
                problem = (
                    f"the {role} column could be any of {listed(header[at] for at in matches)}"
                )
                if role != "time":
                    raise self.refusal(problem, [role])
                self.found.time_problem = f"{shape.source}: {problem}. Choose one with --time-col."
        spare = {
            at: name
            for at, name in enumerate(free_names())
            if vocabulary.plain(name) not in ("", "index", "unnamed0")
            and not vocabulary.roles_named([name])
        }
        if len(self.missing()) == 1 and not shape.lists_items:
            self._guess(self.missing()[0], spare)
        if missing := self.missing():
            problem = f"cannot tell which column is the {' and which the '.join(missing)}"
            if any(name in shape.column(at) for at, name in enumerate(header[:20]) if name):
                problem += ". If the first line is not a header, add --has-header no"
            raise self.refusal(problem, missing)
        if "rating" not in self.open:
            return
        at = columns.get("rating")
        if at is None:
            self._note_no_ratings(list(spare.values()))
        elif shape.rows and self._is_blank(at) and not self.options.skip_bad_lines:
            self.found.unrated = columns.pop("rating")
            self.found.notes.append(
                f"The ratings in {shape.label(at)} are empty; each counts as 1."
            )
        elif len(header) > 4 and vocabulary.plain(header[at]) == "weight":
            note = "Reading 'weight' as the rating; --rating-col none leaves it out."
            self.found.notes.append(note)

    def _guess(self, role: str, spare: dict[int, str]) -> None:
        """The one column that is left, or for the item the one other column of ids."""
        if len(spare) == 1:
            likely = [at for at, name in spare.items() if vocabulary.could_be_ids(name)]
        else:
            likely = [
                at for at, name in spare.items() if role == "item" and vocabulary.is_key(name)
            ]
        if len(likely) != 1 or self._unfit_as_id(at := likely[0]):
            return
        cells, keyed = self.shape.column(at), vocabulary.is_key(spare[at])
        other = self.shape.column(self.columns["user" if role == "item" else "item"])
        numbers_rows = len(cells) > (9 if keyed else 2) and contents.counts_rows(cells)
        describes_other = len(set(zip(other, cells))) == len(set(other)) < len(other) - 2
        # Unless the name says id, 0 and 1 or 2.50 are more likely answers or amounts.
        amounts = set(cells) == {"0", "1"} or (
            _has_fractions(cells) and "rating" not in self.columns
        )
        if numbers_rows or describes_other or (amounts and not keyed):
            return
        self.columns[role] = at
        note = f"Reading {quoted(spare.pop(at))} as the {role}; --{role}-col names another."
        self.found.notes.append(note)

    def by_position(self) -> None:
        """Without names the order is user, item, rating, time."""
        shape, columns = self.shape, self.columns
        indexed = bool(shape.header and not shape.header[0])
        free = [at for at in range(indexed, shape.width) if at not in columns.values()]
        filled = [at for at in free if any(shape.column(at))]
        placed = self.missing()
        room = max(4 - len(columns), len(self.open) + 4 - len(self.roles))
        if placed and len(filled) > room:
            raise self.refusal(f"it has {shape.width} columns and no header")
        for role in placed:
            if not filled:
                raise shape.refusal(f"it has no column for the {role}")
            columns[role] = at = filled.pop(0)
            if reason := self._unfit_as_id(at):
                raise self.refusal(f"{shape.label(at)} holds {reason}, so it is not the {role}")
        gap = columns["item"] - 1
        skipped = "item" in placed and gap > columns["user"] and self._is_blank(gap)
        if skipped and shape.kind(columns["item"]) == Kind.SCALE:
            raise self.refusal(f"{shape.label(gap)}, where the items would be, is empty")
        if "user" in placed and filled and self._is_index(columns["user"], filled):
            raise self.refusal("it has no header, and its first column counts the rows")
        after = max(columns["user"], columns["item"]) + 1
        if "rating" in self.open and after in free and self._is_blank(after):
            self.found.unrated = after
        others = [at for at in filled if not self._is_blank(at) and not self._is_margin(at, after)]
        if "time" in self.open:
            self._place_time(others, after, placed)
        if "rating" in self.open and others:
            self._place_rating(others, after, placed)

    def _place_time(self, others: list[int], after: int, placed: list[str]) -> None:
        shape = self.shape
        times = [at for at in others if shape.kind(at) in TIMES or self._reads_as_times(at)]
        if not times and others and others[-1] == after + 1 == shape.width - 1:
            # Any numbers may follow the ratings as times, such as 1, 2, 3 for an order.
            at = others[-1]
            rival = shape.kind(at) == Kind.SCALE and shape.kind(after) == Kind.NUMBERS
            if shape.kind(at) in AMOUNTS and not rival and not _has_fractions(shape.column(at)):
                times = [at]
        if len(times) > 1:
            self.found.time_problem = str(self.refusal("several columns hold times", ["time"]))
        elif times:
            at = self.columns["time"] = times[0]
            if placed and "rating" in self.open and at == after and shape.kind(at) != Kind.DATES:
                raise shape.refusal(
                    f"it has no header, and {shape.label(at)} looks like times",
                    f"Add --time-col {at + 1} if it is.",
                )
        others[:] = [at for at in others if at not in times]

    def _place_rating(self, others: list[int], after: int, placed: list[str]) -> None:
        """Only the lone column after the ids is the rating unasked, and only if it fits."""
        shape, at = self.shape, others[0]
        kinds = [shape.kind(other) for other in others]
        # The fourth of four columns may be a review, or times that cannot be read.
        worded = shape.width == 4 and kinds in ([Kind.SCALE, Kind.TEXT], [Kind.SCALE, Kind.CLOCK])
        if at == after and (len(others) == 1 or worded):
            reason = self._unfit_as_rating(at, strictly=worded)
            if not reason:
                self.columns["rating"] = at
                return
            problem = f"{shape.label(at)} holds {reason}, so it is not taken for the rating"
        else:
            problem = "it has no header, and it is not clear which column, if any, is the rating"
        varied = (
            shape.kind(at) for at in others if len(set(shape.column(at))) > 1 or len(shape.rows) < 3
        )
        if placed and any(kind in IDS for kind in varied):  # then the ids are in doubt as well
            raise self.refusal(problem, (*_IDS, "rating") if set(kinds) & {*AMOUNTS} else _IDS)
        if set(kinds) & {*AMOUNTS}:
            raise shape.refusal(problem, _NAME_THE_RATING)
        if placed:
            raise shape.refusal(problem, "Add --rating-col none to count each row as 1.")
        self._note_no_ratings([str(other + 1) for other in others])

    def check_contents(self) -> None:
        """A name is trusted unless the cells rule it out; an option is obeyed, with a note."""
        shape = self.shape
        for role, at in self.columns.items():
            odd: str | None = None
            if role == "item" and self._holds_lists(at):
                odd, advice = "several items in a cell", "Give each item a row of its own."
            elif role == "rating" and shape.kind(at) in TIMES:
                odd, advice = shape.kind(at), _NAME_THE_RATING
            if odd and role in self.open:
                raise shape.refusal(f"{shape.label(at)} holds {odd}, so it is no {role}", advice)
            if odd := odd or (self._unfit_as_id(at) if role in _IDS else None):
                self.found.notes.append(f"The {role} is {shape.label(at)}, which holds {odd}.")

    def _unfit_as_id(self, at: int) -> str | None:
        kind = self.shape.kind(at)
        if kind == Kind.EPOCH:  # ISBNs and phone numbers look alike, but do not lie so close
            numbers = [int(cell[:10]) for cell in self.shape.column(at) if cell[:10].isdecimal()]
            close = max(numbers, default=0) - min(numbers, default=0) < 1e8
            unnamed = self.shape.is_anonymous and self.shape.width > 2
            timed = any(
                self.shape.kind(other) in TIMES for other in range(at + 1, min(self.shape.width, 5))
            )
            isbn = any(re.match(r"97[89]\d{10}$", cell) for cell in self.shape.column(at))
            rated = at < 2 and self.shape.kind(2) == Kind.SCALE
            return kind if close and unnamed and not (timed or isbn or rated) else None
        cells = self.shape.column(at)
        if kind == Kind.SCALE and _has_fractions(cells):
            halves = all(re.fullmatch(r"(\d+([.,][05]0?)?)?", cell) for cell in cells)
            return "rating values" if halves else None
        return None if kind in (*IDS, Kind.NOTHING) else kind

    def _unfit_as_rating(self, at: int, strictly: bool) -> str | None:
        shape, kind = self.shape, self.shape.kind(at)
        if kind not in AMOUNTS:
            return kind
        users, items, cells = map(shape.column, (self.columns["user"], self.columns["item"], at))
        # People do agree on a few items, so a scale needs more proof.
        scale = kind == Kind.SCALE and not any(re.search(r"[.,]\d[1-9]$", cell) for cell in cells)
        enough = 2 if strictly or not scale else 20 if len(set(cells)) > 5 else len(cells)
        if contents.agreements(items, users, cells) >= enough:
            return "one value for each item, as a category or a price does"
        if not scale and contents.agreements(users, items, cells) > enough:
            return "one value for each user, as an age does"
        if contents.look_like_codes(cells) or (len(cells) > 10 and contents.counts_rows(cells)):
            return "numbers that look like ids"
        if kind == Kind.NUMBERS and "item" in self.open:
            repeats = len(cells) - len(set(zip(users, items)))
            rated = shape.kind(self.columns["item"]) == Kind.SCALE
            unique = len(set(zip(users, cells))) == len(cells)
            if _has_fractions(items) or (rated and unique and repeats > max(1, len(cells) / 4)):
                return "what may be the items, after their ratings or prices"
        return None

    def _is_index(self, at: int, others: list[int]) -> bool:
        """Users may be numbered so too, if what follows them is an item, a rating and a time."""
        cells = self.shape.column(at)
        if len(cells) < 3 or not contents.counts_rows(cells):
            return False
        third, *more = map(self.shape.kind, others)
        if third in (Kind.NUMBERS, Kind.TEXT):
            return cells[0] == "0" or len(cells) > 3 or third == Kind.TEXT
        return bool(more) and more[0] in AMOUNTS and (cells[0] == "0" or len(cells) > 9)

    def _is_margin(self, at: int, after: int) -> bool:
        """Before the ids, row numbers or one word throughout say nothing."""
        cells = self.shape.column(at)
        constant = len(set(cells)) == 1 and self.shape.kind(at) == Kind.TEXT
        return at < after - 1 and (constant or (at == 0 and contents.counts_rows(cells)))

    def _holds_lists(self, at: int) -> bool:
        shape = self.shape
        if shape.kind(at) != Kind.TEXT:
            return shape.kind(at) == Kind.LISTS
        users = shape.column(self.columns["user"])
        plural = bool(shape.header and shape.header[at].lower().endswith(("s", "list")))
        return len(set(users)) == len(users) and contents.hold_several(shape.column(at), plural)

    def _is_blank(self, at: int) -> bool:
        return NO_VALUE.issuperset(self.shape.column(at))

    def _reads_as_times(self, at: int) -> bool:
        cells = list(filter(None, self.shape.column(at)))
        return 2 * sum(looks_like_epoch(c) or looks_like_date(c) for c in cells) > len(cells)

    def _note_no_ratings(self, unused: list[str]) -> None:
        if unused:
            self.found.notes.append(
                "There is no rating column, so each row counts as 1. If one of the columns "
                f"{listed(unused, 4)} holds ratings, name it with --rating-col."
            )


def _has_fractions(cells: Sequence[str]) -> bool:
    """Numbers such as 4.5 or 2.75; 7.0 is an id that pandas wrote."""
    short = (re.fullmatch(r"\d{1,4}[.,]([1-9]\d?|0[1-9])", cell) for cell in cells)
    return any(short) and all(is_number(cell) for cell in cells if cell)


def _given(shape: Shape, options: ReadOptions, roles: Sequence[str]) -> dict[str, int]:
    """The columns that options name."""
    columns: dict[str, int] = {}
    for role in roles:
        name = options.column(role)
        if name is None or (name == "none" and role in ("rating", "time")):
            continue
        if name.isdecimal() and len(name) < 10:
            matches = [int(name) - 1] if 1 <= int(name) <= shape.width else []
        else:
            cells = list(enumerate(shape.header or ()))
            matches = [at for at, cell in cells if cell == name] or [
                at for at, cell in cells if vocabulary.plain(cell) == vocabulary.plain(name)
            ]
        if len(matches) != 1:
            raise DataError(
                f"--{role}-col {quoted(name)} names {'several columns' if matches else 'no column'}"
                f" of {shape.source}. It has:\n{shape.shown()}"
            )
        if matches[0] in columns.values():
            raise UsageError(f"--{role}-col names a column that another option has taken.")
        columns[role] = matches[0]
    return columns
