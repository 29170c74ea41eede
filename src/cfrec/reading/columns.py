"""Which column is the user, the item, the rating and the time."""

from collections.abc import Sequence

from cfrec.data.arrays import gather
from cfrec.errors import DataError, UsageError, either, listed, named, quoted
from cfrec.reading import contents, fit, vocabulary
from cfrec.reading.contents import AMOUNTS, IDS, NO_VALUE, TIMES, Kind
from cfrec.reading.options import RATING_COL, UNRATED, ReadOptions
from cfrec.reading.shapes import ANSWERS, Shape
from cfrec.reading.times import looks_like_date, looks_like_epoch

_IDS = ("user", "item")
_UNTIMED = named("time_col", "none")
_NAME_THE_RATING = f"Name the ratings' column with {RATING_COL}; if there is none, add {UNRATED}."


class Roles:
    def __init__(self, columns: dict[str, int]) -> None:
        self.columns = columns
        # Why the time column cannot be told. That matters only if times are needed.
        self.time_problem: str | None = None
        self.notes: list[str] = []
        # Where the ratings would be, had the first rows any. The other rows must have none either.
        self.unrated: int | None = None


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
    if "rating" in roles and options.title_col is None:
        free = [
            "" if at in finder.columns.values() else h for at, h in enumerate(shape.header or ())
        ]
        if (at := vocabulary.title_column(free)) is not None:
            finder.columns["title"] = at
    return finder.found


class _Finder:
    def __init__(self, shape: Shape, options: ReadOptions, roles: Sequence[str]) -> None:
        self.shape, self.options, self.roles = shape, options, roles
        self.found = Roles(_given(shape, options, [*roles, "title"]))
        self.columns, self.note = self.found.columns, self.found.notes.append
        self.open = [role for role in roles if options.column(role) is None]

    def missing(self) -> list[str]:
        return [role for role in _IDS if role not in self.columns]

    def refusal(self, problem: str, wanted: Sequence[str] = _IDS) -> DataError:
        if "rating" not in self.roles:  # a file of pairs, which the options do not describe
            return self.shape.refusal(problem, "Head its columns 'user' and 'item'.")
        if self.shape.holds_answers():
            return self.shape.refusal(problem, ANSWERS)
        *most, last = (named(f"{role}_col") for role in wanted)
        advice = "Choose the columns with " + (f"{', '.join(most)} and {last}" if most else last)
        advice += f", which may be {either('none', repr('none'))}." if len(wanted) > 2 else "."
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
                problem = f"the {role} column could be any of {listed(gather(header, matches))}"
                if role != "time":
                    raise self.refusal(problem, [role])
                advice = f"Choose one with {named('time_col')}."
                self.found.time_problem = f"{shape.source}: {problem}. {advice}"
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
                problem += f". If the first line is not a header, add {named('has_header', False)}"
            raise self.refusal(problem, missing)
        if "rating" not in self.open:
            return
        at = columns.get("rating")
        if at is None:
            self._note_no_ratings(
                [n for n in spare.values() if vocabulary.title_column([n]) is None]
            )
        elif shape.rows and self._is_blank(at) and not self.options.skip_bad_lines:
            self.found.unrated = columns.pop("rating")
            self.note(f"The ratings in {shape.label(at)} are empty; each counts as 1.")
        elif len(header) > 4 and vocabulary.plain(header[at]) == "weight":
            self.note(f"Reading 'weight' as the rating; {UNRATED} leaves it out.")

    def _guess(self, role: str, spare: dict[int, str]) -> None:
        """The one column that is left, or for the item the one other column of ids."""
        if len(spare) == 1:
            likely = [at for at in spare if vocabulary.could_be_ids(spare[at])]
        else:
            likely = [at for at in spare if role == "item" and vocabulary.is_key(spare[at])]
        other, rated = self.columns["user" if role == "item" else "item"], "rating" in self.columns
        if len(likely) != 1 or not fit.fits_a_guess(self.shape, likely[0], other, spare, rated):
            return
        if role == "user" or not fit.is_doubtful_item(self.shape, likely[0], other, spare):
            self.columns[role] = at = likely[0]
            option = named(f"{role}_col")
            self.note(f"Reading {quoted(spare.pop(at))} as the {role}; {option} names another.")

    def by_position(self) -> None:
        """Without names the order is user, item, rating, time."""
        shape, columns = self.shape, self.columns
        indexed = bool(shape.header and not shape.header[0])
        free = [at for at in range(indexed, shape.width) if at not in columns.values()]
        filled = [at for at in free if any(shape.column(at))]
        placed = self.missing()
        wanted = (*_IDS, "rating") if len(filled) > 3 and "rating" in self.open else _IDS
        room = max(4 - len(columns), len(self.open) + 4 - len(self.roles))
        if placed and len(filled) > room:
            raise self.refusal(f"it has {shape.width} columns and no header", wanted)
        for role in placed:
            if not filled:
                raise shape.refusal(f"it has no column for the {role}")
            columns[role] = at = filled.pop(0)
            if reason := fit.misfit_as_id(shape, at):
                problem = f"{shape.label(at)} holds {reason}, so it is not the {role}"
                raise self.refusal(problem, wanted)
        if "item" in placed and fit.describes_user(shape, columns["item"], columns["user"], filled):
            problem = f"{shape.label(columns['item'])} holds one value for each user"
            raise self.refusal(f"{problem}, so it is not the item", wanted)
        gap = columns["item"] - 1
        skipped = "item" in placed and gap > columns["user"] and self._is_blank(gap)
        if skipped and shape.kind(columns["item"]) == Kind.SCALE:
            raise self.refusal(f"{shape.label(gap)}, where the items would be, is empty")
        if "user" in placed and fit.is_index(shape, columns["user"], filled):
            raise self.refusal("it has no header, and its first column counts the rows", wanted)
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
            # Other numbers after the ratings may be steps, such as 1, 2, 3, or prices or years.
            at, kind = others[-1], shape.kind(others[-1])
            rival = kind == Kind.SCALE and shape.kind(after) == Kind.NUMBERS
            if kind in AMOUNTS and not rival and not contents.has_fractions(shape.column(at)):
                if fit.gives_an_order(shape, at, self.columns["user"], after):
                    times = [at]
                elif shape.kind(after) in AMOUNTS:
                    problem = f"{shape.label(others.pop())} does not look like times"
                    advice = f"Add {named('time_col', at + 1)} if it is, or else {_UNTIMED}."
                    self.found.time_problem = f"{shape.source}: {problem}. {advice}"
        if len(times) > 1:
            self.found.time_problem = self.refusal("several columns hold times", ["time"]).text
        elif times:
            at = self.columns["time"] = times[0]
            if placed and "rating" in self.open and at == after and shape.kind(at) != Kind.DATES:
                raise shape.refusal(
                    f"it has no header, and {shape.label(at)} looks like times",
                    f"Add {named('time_col', at + 1)} if it is.",
                )
        others[:] = [at for at in others if at not in times]

    def _place_rating(self, others: list[int], after: int, placed: list[str]) -> None:
        """Only the lone column after the ids is the rating unasked, and only if it fits."""
        shape, at = self.shape, others[0]
        kinds = [shape.kind(other) for other in others]
        # The fourth of four columns may be a review, or times that cannot be read.
        worded = shape.width == 4 and kinds in ([Kind.SCALE, Kind.TEXT], [Kind.SCALE, Kind.CLOCK])
        if at == after and (len(others) == 1 or worded):
            ids = self.columns["user"], self.columns["item"]
            reason = fit.misfit_as_rating(shape, at, *ids, strictly=worded)
            if not reason:
                self.columns["rating"] = at
                return
            problem = f"{shape.label(at)} holds {reason}, so it is not taken for the rating"
            if fit.may_be_rating(shape, at, *ids, reason):
                problem += f". If it is the rating, add {named('rating_col', at + 1)}"
        else:
            problem = "it has no header, and it is not clear which column, if any, is the rating"
        varied = (at for at in others if len(set(shape.column(at))) > 1 or len(shape.rows) < 3)
        amounts = any(kind in AMOUNTS for kind in kinds)
        if placed and any(shape.kind(at) in IDS for at in varied):  # the ids are in doubt as well
            raise self.refusal(problem, (*_IDS, "rating") if amounts else _IDS)
        if amounts:
            raise shape.refusal(problem, _NAME_THE_RATING)
        if placed:
            raise shape.refusal(problem, f"Add {UNRATED} to count each row as 1.")
        self._note_no_ratings([str(other + 1) for other in others])

    def check_contents(self) -> None:
        """A column that was found by its name must fit too. An option is obeyed, with a note."""
        shape = self.shape
        for role, at in self.columns.items():
            kind, advice = shape.kind(at), ""
            odd = fit.misfit_as_id(shape, at) if role in _IDS else None
            if role == "item" and fit.holds_lists(shape, at, self.columns["user"]):
                odd, advice = "several items in a cell", "Give each item a row of its own."
            elif role == "rating" and kind in TIMES:
                odd, advice = kind, _NAME_THE_RATING
            if not odd:
                continue
            # Under a name such as `item_id`, 3:16 or `play` is one.
            plain = shape.header and vocabulary.is_plain_name(shape.header[at])
            may_be_id = plain and kind in (Kind.CLOCK, Kind.EVENTS, Kind.WEEKDAYS)
            if role in self.open and not may_be_id:
                problem = f"{shape.label(at)} holds {odd}, so it is not the {role}"
                raise shape.refusal(problem, advice) if advice else self.refusal(problem)
            self.note(f"The {role} is {shape.label(at)}, which holds {odd}.")

    def _is_margin(self, at: int, after: int) -> bool:
        """Before the ids, row numbers or one word throughout say nothing."""
        cells = self.shape.column(at)
        constant = len(set(cells)) == 1 and self.shape.kind(at) == Kind.TEXT
        return at < after - 1 and (constant or (at == 0 and contents.counts_rows(cells)))

    def _is_blank(self, at: int) -> bool:
        return NO_VALUE.issuperset(self.shape.column(at))

    def _reads_as_times(self, at: int) -> bool:
        if self.shape.kind(at) == Kind.SCALE:
            return False
        cells = list(filter(None, self.shape.column(at)))
        return 2 * sum(looks_like_epoch(c) or looks_like_date(c) for c in cells) > len(cells)

    def _note_no_ratings(self, unused: list[str]) -> None:
        if unused:
            which = "one of the columns" if unused[1:] else "the column"
            self.note(
                f"There is no rating column, so each row counts as 1. If {which} "
                f"{listed(unused, 4)} holds ratings, name it with {RATING_COL}."
            )


def _given(shape: Shape, options: ReadOptions, roles: Sequence[str]) -> dict[str, int]:
    """The columns that options name."""
    columns: dict[str, int] = {}
    for role in roles:
        name, option = options.column(role), named(f"{role}_col")
        if name is None or (name == "none" and role not in _IDS):
            continue
        if (at := column_named(shape, f"{role}_col", name)) in columns.values():
            raise UsageError(f"{option} names a column that another option has taken.")
        columns[role] = at
    return columns


def column_named(shape: Shape, option: str, name: str) -> int:
    """By its heading, or its number from 1."""
    if name.isdecimal() and len(name) < 10:
        matches = [int(name) - 1] if 1 <= int(name) <= shape.width else []
    else:
        matches = vocabulary.columns_called(name, shape.header or ())
    if len(matches) != 1:
        raise DataError(
            f"{named(option)} {quoted(name)} names {'several columns' if matches else 'no column'}"
            f" of {shape.source}. {shape.shown()}"
        )
    return matches[0]
