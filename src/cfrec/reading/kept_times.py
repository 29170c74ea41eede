"""A time column whose first rows come from a model, where they are numbers already."""

from array import array
from collections.abc import Sequence
from functools import cached_property

from cfrec.reading.options import ReadOptions
from cfrec.reading.records import BadLines
from cfrec.reading.times import TimeBlock, TimeColumn


class KeptTimes(TimeColumn):
    def __init__(
        self, bad: BadLines, options: ReadOptions, earlier: "array[float]", orders: Sequence[str]
    ) -> None:
        """`orders` are those of day and month that the earlier dates proved."""
        super().__init__(bad, options)
        self.earlier, self._orders = earlier, orders

    def at(self, rows: Sequence[int]) -> "array[float]":
        earlier, count = self.earlier, len(self.earlier)
        later = iter(super().at(array("I", (row - count for row in rows if row >= count))))
        return array("d", (earlier[row] if row < count else next(later) for row in rows))

    def all(self) -> "array[float]":
        """An earlier row without a time has NaN. A model that needs every time has none such."""
        return self.earlier + super().all()

    def _is_new(self, block: TimeBlock) -> bool:
        """What a model holds cannot be corrected, and must not stop an erasure."""
        return block.file is not self._file

    def date_orders(self) -> list[str]:
        return sorted({*self._orders, *super().date_orders()})

    @cached_property
    def _proofs(self) -> dict[str, str]:
        return super()._proofs | dict.fromkeys(self._orders, str(self._file.bad.source))
