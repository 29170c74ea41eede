"""The distinct spellings of a column, numbered in order of appearance."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from cfrec.data.arrays import gather


class Spellings:
    def __init__(self) -> None:
        self.codes: defaultdict[str, int] = defaultdict()
        self.codes.default_factory = self.codes.__len__

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.codes)

    def __contains__(self, spelling: object) -> bool:
        return spelling in self.codes

    def number(self, cells: Sequence[str]) -> Sequence[int]:
        """A new spelling gets the next number."""
        return gather(self.codes, cells)

    def since(self, known: int) -> list[str]:
        return list(islice(reversed(self.codes), len(self) - known))[::-1]

    def forget_since(self, known: int) -> None:
        while len(self.codes) > known:
            self.codes.popitem()

    def names(self) -> str:
        """All of them without surrounding spaces, as one text with NUL between them."""
        return "\0".join(map(str.strip, self))
