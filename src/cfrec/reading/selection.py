"""The rows that are left out on purpose, before any check: by `where`, or as events of weight 0."""

from collections.abc import Sequence
from itertools import compress

from cfrec.data.arrays import gather
from cfrec.data.interactions import inverted
from cfrec.errors import DataError, listed, named, quoted
from cfrec.reading.columns import column_named
from cfrec.reading.conditions import FAILS, HOLDS, UNREADABLE, condition_of
from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines, Block, trimmed
from cfrec.reading.rules import comparison, weights_of
from cfrec.reading.shapes import Shape


class Selection:
    """The rows that stay have their event's weight in place of the event."""

    def __init__(self, shape: Shape, options: ReadOptions, bad: BadLines, sep: str) -> None:
        self._shape, self._bad, self.left_out = shape, bad, 0
        self._conditions = [condition_of(comparison(w), shape, options, sep) for w in options.where]
        self._events = None
        if options.event_col and options.event_weights:
            self._events = column_named(shape, "event_col", options.event_col)
            self._weights = weights_of(options.event_weights)

    def sample(self) -> Shape:
        """The first rows that stay, by which the columns are judged."""
        shape = self._shape
        if not shape.rows:
            return shape
        columns, verdicts = self._judged(list(map(shape.column, range(shape.width))))
        rows = [trimmed(row) for row, v in zip(zip(*columns), verdicts) if v == HOLDS]
        kept = Shape(shape.source, shape.header, rows, shape.width, takes_layouts=False)
        kept.is_file = shape.is_file
        return kept if rows or not shape.is_anonymous else shape

    def kept(self, block: Block) -> Block:
        columns, judged = self._judged(block.columns)
        verdicts, header = bytearray(judged), self._shape.header or []
        others = inverted(judged.replace(bytes([UNREADABLE]), bytes([FAILS])))
        odd = {"", *header}
        for row in compress(range(len(others)), others):
            if verdicts[row] == FAILS and block.columns[0][row].strip() not in odd:
                self.left_out += 1
                continue
            cells = [column[row].strip() for column in block.columns]
            if not any(cells) or cells == header:
                pass
            elif sorted(cells) == sorted(header):
                raise self._bad.header_in_another_order(block.lines[row])
            elif verdicts[row] == FAILS:
                self.left_out += 1
            else:
                self._report(block, row)
            verdicts[row] = FAILS
        if FAILS not in verdicts:
            return Block(columns, block.lines)
        lines = list(compress(block.lines, verdicts))
        return Block([list(compress(column, verdicts)) for column in columns], lines)

    def finish(self) -> None:
        for condition in self._conditions:
            condition.finish()

    def _judged(self, columns: Sequence[Sequence[str]]) -> tuple[list[Sequence[str]], bytes]:
        """A row that fails one condition is left out, whatever its other cells hold."""
        found = [condition.verdicts(columns[condition.at]) for condition in self._conditions]
        weighed = list(columns)
        if (at := self._events) is not None:
            weights = {cell: self._weight(cell) for cell in set(columns[at])}
            weighed[at] = gather({cell: repr(w) for cell, w in weights.items()}, columns[at])
            verdict = {cell: UNREADABLE if w is None else w != 0 for cell, w in weights.items()}
            found.append(bytes(gather(verdict, columns[at])))
        if len(found) == 1:
            return weighed, found[0]
        together = {each: min(each) and max(each) for each in set(zip(*found))}
        return weighed, bytes(map(together.__getitem__, zip(*found)))

    def _weight(self, event: str) -> float | None:
        return self._weights.get(event.strip().casefold())

    def _report(self, block: Block, row: int) -> None:
        line = block.lines[row]
        for condition in self._conditions:
            if condition.verdict(cell := block.columns[condition.at][row]) == UNREADABLE:
                return condition.report(cell, self._bad, line)
        events = block.columns[self._events or 0]
        headings = self._shape.header or ()
        event = events[row].strip()
        others = {cell.strip() for cell in set(events) if self._weight(cell) is None}
        more = listed(sorted(others - {event, "", *headings}))
        raise DataError(
            f"{self._bad.place(line)}: the event {quoted(event)} has no weight"
            f"{more and f' (nor {more})'}. Give each event one in {named('event_weights')}; "
            "0 leaves its rows out."
        )
