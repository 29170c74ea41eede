"""How a log itself describes its items: each spelling of a title, with its number of rows."""

from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from cfrec.data.arrays import Arrays, Texts, under, within


class TitleCounts(NamedTuple):
    """Three columns, in the order of item and then spelling."""

    items: Sequence[int]
    spellings: Texts
    rows: Sequence[int]

    @classmethod
    def of(cls, counts: Mapping[tuple[int, str], int]) -> Self:
        keys = sorted(counts)
        items, spellings = (item for item, _ in keys), (spelling for _, spelling in keys)
        return cls(array("I", items), Texts.of(spellings), array("Q", (counts[k] for k in keys)))

    def counts(self) -> dict[tuple[int, str], int]:
        return dict(zip(zip(self.items, self.spellings), self.rows))

    def commonest(self, items: int) -> Texts:
        """A title for each of so many items. Of equals, the first by code point wins."""
        titles, most = [""] * items, [0] * items
        for item, spelling, rows in zip(*self):
            if rows > most[item]:
                titles[item], most[item] = spelling, rows
        return Texts.of(titles)

    def among(self, items: Sequence[int]) -> Self:
        """Of these items alone, numbered afresh."""
        index = dict(zip(items, range(len(items))))
        return self.of({(index[i], s): n for (i, s), n in self.counts().items() if i in index})

    def arrays(self) -> Arrays:
        spellings = under("spellings", self.spellings.arrays())
        return {"items": self.items, "rows": self.rows, **spellings}

    @classmethod
    def unpack(cls, arrays: Arrays) -> Self:
        return cls(arrays["items"], Texts(**within("spellings", arrays)), arrays["rows"])
