"""Which layout the first rows have. Errors advise a layout only from here."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from cfrec.errors import DataError, named, quoted
from cfrec.reading import contents, vocabulary
from cfrec.reading.contents import AMOUNTS, GAPS, IDS, NO_RATING, NO_VALUE, TICKS, Kind
from cfrec.reading.numbers import is_amount, is_number
from cfrec.reading.records import HEADING

_MOST_SHOWN = 20
_EACH_LINE = {
    "baskets": "a basket of items",
    "adjacency": "a user or a receipt, then its items",
    "matrix": "a user and each column an item",
}


def layout_advice(layout: str) -> str:
    return f"If each line is {_EACH_LINE[layout]}, use {named('layout', layout)}."


ANSWERS = f"Write worded answers as numbers. {layout_advice('matrix')}"


class Shape:
    """The first rows, as cells without the empty ones at the end, and the header above them."""

    is_file = False  # or else the rows are from Python

    def __init__(
        self,
        source: object,
        header: list[str] | None,
        rows: Sequence[list[str]],
        width: int,
        takes_layouts: bool = True,
    ) -> None:
        self.source, self.header, self.width = source, header, width
        self.rows = [row for row in rows if row != header]
        self._takes_layouts = takes_layouts
        self._kinds: dict[int, Kind] = {}

    def column(self, at: int) -> list[str]:
        return [row[at] if at < len(row) else "" for row in self.rows]

    def kind(self, at: int) -> Kind:
        if at not in self._kinds:
            self._kinds[at] = contents.kind_of(self.column(at))
        return self._kinds[at]

    def kinds(self) -> set[Kind]:
        return set(map(self.kind, range(min(self.width, _MOST_SHOWN))))

    def label(self, at: int) -> str:
        name = self.header[at] if self.header and at < len(self.header) else ""
        return f"column {at + 1}" + (f" ({quoted(name)})" if name else "")

    def refusal(self, problem: str, advice: str = "") -> DataError:
        """An error that shows the columns, so that they can be chosen by number."""
        message = " ".join(filter(None, (f"{self.source}: {problem}.", advice, self.advice())))
        return DataError(f"{message} {self.shown()}")

    def shown(self) -> str:
        lines = []
        for at in range(min(self.width, _MOST_SHOWN)):
            values = list(dict.fromkeys(filter(None, self.column(at))))[:2]
            cut = (value if len(value) <= 30 else value[:27] + "..." for value in values)
            lines.append(f"{self.label(at)}: {', '.join(map(quoted, cut)) or 'empty'}")
        if self.width > _MOST_SHOWN:
            lines.append(f"and {self.width - _MOST_SHOWN:,} more")
        return f"It has {'; '.join(lines)}."

    def advice(self) -> str:
        return " ".join(map(layout_advice, self.layouts))

    @cached_property
    def layouts(self) -> list[str]:
        """The layouts other than rows that these lines may well have."""
        if not self._takes_layouts or max(map(len, self.rows), default=0) < 2:
            return []
        if self.may_be_matrix:
            return ["matrix"]
        if self.is_table() or self._is_regular() or self.has_sections() or self.has_lists():
            return []
        if self.has_owners():
            return ["adjacency"] if self.header or not self._firsts_repeat() else []
        if self._firsts_repeat() or not all(map(is_number, self._moved)):
            # A first cell that comes again is an item, or else the user of a broken table.
            single = any(NO_VALUE.issuperset(row[1:]) for row in self.rows)
            return ["baskets"] if self._moved or single or self._items_move() else []
        few_items = not self._moved and 2 * len(set(self._others)) <= len(self._others)
        owned = len(self.rows) > 5 and (few_items or contents.ascends(self.column(0)))
        return ["adjacency"] if owned else ["baskets", "adjacency"]

    @cached_property
    def is_anonymous(self) -> bool:
        """Whether the columns have no names, or only ones such as V1, V2."""
        return not self.header or vocabulary.are_placeholders(self.header, self.rows)

    @cached_property
    def lists_items(self) -> bool:
        """Whether the header ends like Item1, Item2."""
        names = [vocabulary.plain(name) for name in (self.header or ())[-2:]]
        stems = {name.rstrip("0123456789") for name in names if name[-1:].isdecimal()}
        numbered = len(names) == 2 and len(stems) == 1 and stems.isdisjoint(names)
        return numbered and bool(vocabulary.candidates("item", list(stems)))

    def has_index(self) -> bool:
        """Whether pandas's row numbers, or the times of a form, stand before the users."""
        names = self.header or ()
        if len(names) < 3 or not vocabulary.names_owner(names[1]):
            return False
        return not names[0] or bool(vocabulary.candidates("time", names[:1]))

    def names_a_table(self) -> bool:
        names = self.header or ()
        if self.lists_items or len(names) < 2:
            return False
        return any(
            vocabulary.is_plain_name(names[at])
            for role in ("item", "rating", "time")
            for at in vocabulary.candidates(role, ["", *names[1:]])
        )

    def is_table(self) -> bool:
        """Whether the columns plainly differ in what they hold, as the items of a list do not."""
        if self.width > 2 and self.names_a_table():
            return True
        full = sum(len(row) == self.width for row in self.rows)
        if not 2 < self.width <= _MOST_SHOWN or 3 * full < 2 * len(self.rows) or full < 2:
            return False
        if full == len(self.rows) and self.kind(0) not in IDS and not self._items_move():
            return True
        kinds = [self.kind(at) for at in range(1, self.width)]
        if len({Kind.NUMBERS if kind in AMOUNTS else kind for kind in kinds} - {Kind.NOTHING}) > 1:
            return any(kind not in IDS for kind in kinds) or full > 2 or self._firsts_repeat()
        rated = self.width < 5 and kinds[:2] == [Kind.NUMBERS, Kind.SCALE]
        return rated and (full > 9 or (full == len(self.rows) > 2 and self._firsts_repeat()))

    def _is_regular(self) -> bool:
        """Whether it is more like a table than like lists, though not plainly so."""
        if self.lists_items or self._items_move():
            return False
        if not self.is_anonymous and all(len(row) <= self.width for row in self.rows):
            return True
        full = sum(len(row) == self.width and NO_VALUE.isdisjoint(row) for row in self.rows)
        if full < len(self.rows) * (0.6 if self._firsts_repeat() else 0.9):
            return False
        numbered = all(map(is_number, self.column(0)))
        return bool(self.header) or full > 9 or numbered or self._firsts_repeat()

    def has_owners(self) -> bool:
        """Whether each line plainly starts with a user or a basket's number."""
        firsts, others = self.column(0), self._others
        if self.header and len(self.header) > 1:
            name = self.header[0]
            if vocabulary.names_owner(name) or (self.lists_items and name[-1:] != "1"):
                return True
        if len(firsts) < 2 or not others:
            return False
        if contents.counts_rows(firsts) and len(firsts) > 9:
            return True
        if self.kind(0) in (Kind.DATES, Kind.CLOCK):
            return contents.kind_of(others) != self.kind(0)
        # Such as 7 or T7 before items that have no such form.
        forms = {re.sub(r"\d+", "0", cell) for cell in firsts}
        numbered = len(forms) == 1 and "0" in min(forms) and len(set(firsts)) > 1
        return numbered and forms.isdisjoint(re.sub(r"\d+", "0", cell) for cell in others)

    def has_shared_times(self) -> bool:
        """Whether lines start with a time that does not tell them apart, such as a day."""
        timed = self.kind(0) in (Kind.DATES, Kind.CLOCK, Kind.WEEKDAYS)
        return timed and self._firsts_repeat() and contents.kind_of(self._others) != self.kind(0)

    def is_baskets(self) -> bool:
        """Whether the first cells are plainly items: they come again, and in other places too."""
        ragged = len({sum(cell not in NO_VALUE for cell in row) for row in self.rows}) > 1
        return ragged and self._firsts_repeat() and not all(map(is_number, self._moved))

    def numbered_heading(self) -> str | None:
        """A line such as `17:` that heads the rows below it, which lack that id."""
        pairs = (pair for pair in pairwise(self.rows) if len(pair[0]) == 1 < len(pair[1]))
        lone = (row[0] for row, below in pairs if not below[0].endswith(":"))
        return next((cell for cell in lone if re.fullmatch(HEADING, cell[:100])), None)

    def has_sections(self) -> bool:
        """Likewise for any short lines, if the first line is one and no row starts like them."""
        widths = [len(row) for row in self.rows]
        if len(set(widths)) != 2 or widths[0] != min(widths):
            return False
        headings = [row[0] for row in self.rows if len(row) == widths[0]]
        cells = {cell for row in self.rows if len(row) > widths[0] for cell in row}
        starts = sum(a < b for a, b in pairwise(widths))
        alike = widths[0] == 1 or (len(set(headings)) == 1 and not is_number(headings[0]))
        return alike and starts == len(headings) > 1 and cells.isdisjoint(headings)

    def has_lists(self) -> bool:
        """Whether lines end in a list in brackets, in one cell or cut up by the separator."""
        starts = ([cell[:1] in ("[", "(", "{") for cell in row[:200]] for row in self.rows)
        tails = [",".join(row[s.index(True) :]) for row, s in zip(self.rows, starts) if any(s)]
        return len(tails) > 0.9 * len(self.rows) and contents.kind_of(tails) == Kind.LISTS

    @cached_property
    def _values(self) -> list[str]:
        """The cells after the first column, as a matrix would read them."""
        padded = ([*row[1:], *[""] * (self.width - len(row))] for row in self.rows[:50])
        return [
            "" if cell in GAPS else TICKS.get(cell.lower(), cell) for row in padded for cell in row
        ]

    def _is_bare(self) -> bool:
        """Ratings and zeros in every column, with no names on either side."""
        if self.header or not self._takes_layouts or min(self.width, len(self.rows)) < 4:
            return False
        zeros = self._values.count("0") + self._values.count("0.0")
        return self.kinds() == {Kind.SCALE} and 4 * zeros >= len(self._values)

    def _is_binary(self) -> bool:
        return set(self._values) <= {"", "0", "1", "0.0", "1.0"}

    @cached_property
    def may_be_matrix(self) -> bool:
        if self.header and self.has_index():
            rows = [row[1:] for row in self.rows if row[1:]]
            return Shape(self.source, self.header[1:], rows, self.width - 1).may_be_matrix
        values = set(self._values) - {""}
        if self.width < 3 or not values or not all(map(is_amount, values)) or self.names_a_table():
            return False
        if any(len(row) > self.width for row in self.rows):
            return False
        if self._is_binary() or self._is_bare():
            return len(self.rows) > 1
        holes = self.has_holes(NO_RATING)
        named = not self.is_anonymous and not self.lists_items
        if self._firsts_repeat() and not (named and self.kind(0) == Kind.SCALE):
            return False
        if contents.kind_of(list(values)) != Kind.SCALE:
            return holes and (named or sum(map(self._values.count, ("", "0"))) > len(values))
        if holes or named or (self.lists_items and all(len(r) == self.width for r in self.rows)):
            return True
        enough = bool(self.header) or self.width > 4 or len(self.rows) > 7
        return enough and self.lines_with_repeats(GAPS) > 0

    def lines_with_repeats(self, padding: frozenset[str]) -> int:
        lines = ([cell for cell in row[1:] if cell not in padding] for row in self.rows)
        return sum(len(set(cells)) < len(cells) for cells in lines)

    def holds_answers(self) -> bool:
        """A few words such as Like and Love, which come again within most lines of a grid."""
        words = set(self._others)
        grid = bool(self.header) or all(len(row) == self.width for row in self.rows)
        few = len(words) <= 7 and not any(map(is_number, words))
        return grid and few and 2 * self.lines_with_repeats(GAPS) > len(self.rows) > 3

    def has_holes(self, gaps: frozenset[str] = GAPS) -> bool:
        """Lists are padded only at their end."""
        return any(a in gaps and b not in gaps for row in self.rows for a, b in pairwise(row[1:]))

    def is_matrix(self, item_given: bool = False) -> bool:
        """Whether ratings would plainly become ids if this were read as rows."""
        if not self.may_be_matrix or self.width < 4 or len(self.rows) < 2:
            return False
        if (self._is_binary() and len(self.rows) > 2) or (self._is_bare() and not item_given):
            return True
        if self._firsts_repeat():
            return False
        if not self.is_anonymous or self.lists_items:
            return self.width > 4 or not item_given
        # In rows the ids have no gaps, and pandas numbers unnamed columns from 0.
        gaps = sum(not GAPS.isdisjoint(self.column(at)) for at in range(1, 4))
        many = self.header[1] == "1" if self.header else len(self.rows) > 7
        zeros = bool(self.header) and all("0" in self.column(at) for at in range(1, 4))
        return not item_given and (self.width > 4 or gaps > 1 or many or zeros)

    @cached_property
    def _others(self) -> list[str]:
        return [cell for row in self.rows for cell in row[1:200] if cell not in NO_VALUE]

    @cached_property
    def _moved(self) -> set[str]:
        """The first cells that are met in other places too."""
        return set(self.column(0)) & set(self._others)

    def _firsts_repeat(self) -> bool:
        return len(set(self.column(0))) < len(self.rows)

    def _items_move(self) -> bool:
        """Whether a word is met in several columns, as an item of a basket is."""
        placed = {(cell, at) for row in self.rows for at, cell in enumerate(row[:200])}
        words = Counter(cell for cell, _ in placed if cell not in NO_VALUE and not is_number(cell))
        return sum(places > 1 for places in words.values()) > len(words) / 10
