"""Compact containers over flat arrays, which may live in memory or in a mapped file."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice, pairwise, repeat
from operator import itemgetter, sub
from struct import Struct
from typing import Any, Self, TypeVar

from cfrec.data import sparse
from cfrec.errors import DataError
from cfrec.jit import choice
from cfrec.ranking import id_key

T = TypeVar("T")
Arrays = Mapping[str, Sequence[Any]]
Row = tuple[Sequence[int], Sequence[float]]  # indexes, and a number for each

MAX_ID_LENGTH = 2000
MAX_MAGNITUDE = 1e18  # of a rating
_BUFFERS = array, memoryview
_STRETCH = 1 << 15
_SHORT_ROW = 100  # shorter ones are packed together
AT_A_CALL = 1 << 21  # elements for one call of machine code, which Ctrl-C cannot interrupt


def gather(table: Sequence[T] | Mapping[Any, T], keys: Sequence[Any]) -> Sequence[T]:
    """`[table[key] for key in keys]` in one C call."""
    if len(keys) > 1:
        found: Sequence[T] = itemgetter(*keys)(table)
        return found
    return [table[key] for key in keys]


def extend(target: "array[Any]", values: Sequence[Any]) -> None:
    """`target.extend(values)`, which converts each value more slowly than struct does."""
    if isinstance(values, _BUFFERS) and memoryview(values).format == target.typecode:
        target.frombytes(values.tobytes())
    else:
        target.frombytes(packed(target.typecode, values))


def packed(code: str, values: Sequence[Any]) -> bytes:
    return Struct(f"{len(values)}{code}").pack(*values)  # `struct.pack` would copy the arguments


def zeros(code: str, count: int) -> "array[Any]":
    return array(code, [0]) * count


def view(values: Any) -> memoryview:
    """Without a copy. A section of a model file is loaded and verified first."""
    return memoryview(values if isinstance(values, array) else values[:])


def stretches(count: int, size: int = 0) -> Iterator[slice]:
    size = size or AT_A_CALL
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def picked(offsets: Any, text: Any, keys: Any, gap: int = 0) -> tuple["array[int]", bytes]:
    """The offsets and bytes of some distinct texts, less `gap` bytes each. As machine code."""
    from cfrec.data import moves

    own, copy = zeros("Q", len(keys) + 1), bytearray(len(text))
    for part in stretches(len(keys)):
        places = view(own)[part.start :]
        if choice.compiled(moves.pick_texts)(text, offsets, gap, view(keys)[part], copy, places):
            raise unsound()
    return own, bytes(memoryview(copy)[: own[-1]])


def extend_mapped(target: "array[int]", table: Sequence[int], keys: Sequence[int]) -> None:
    """Append `table[key]` for each key, a stretch at a time so that few are objects at once."""
    for start in range(0, len(keys), _STRETCH):
        extend(target, gather(table, keys[start : start + _STRETCH]))


def folded(name: str) -> str:
    """The same for ids that differ only in case or Unicode form."""
    if name.isascii():
        return name.lower()
    from unicodedata import normalize

    return normalize("NFKC", normalize("NFKD", name).casefold())


def like(model: Any, values: Iterable[Any]) -> "array[Any]":
    """An array with the type of `model`'s values."""
    return array(memoryview(model[:0]).format, values)


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": values for name, values in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `under`."""
    start = prefix + "."
    return {name[len(start) :]: arrays[name] for name in arrays if name.startswith(start)}


class Rows:
    """Rows of whole numbers, end to end: row r is values[offsets[r]:offsets[r + 1]]."""

    def __init__(self, offsets: Sequence[int], values: Sequence[int]) -> None:
        self.offsets = offsets
        self.values = values

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> Self:
        offsets, values, waiting = array("Q", [0]), array("I"), list[int]()
        for row in rows:
            if len(row) < _SHORT_ROW and len(waiting) < _STRETCH:
                waiting += row
            else:
                values.frombytes(packed("I", waiting))
                extend(values, row)
                waiting.clear()
            offsets.append(len(values) + len(waiting))
        values.frombytes(packed("I", waiting))
        return cls(offsets, values)

    def arrays(self) -> Arrays:
        return {"offsets": self.offsets, "values": self.values}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Sequence[int]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Sequence[int]]:
        values = self.values
        return (values[start:end] for start, end in pairwise(self.offsets))

    def take(self, rows: Sequence[int]) -> "Rows":
        """A copy of some rows."""
        offsets = self.offsets
        if isinstance(rows, range) and rows.step == 1:
            shifted = map(sub, offsets[rows.start : rows.stop + 1], repeat(offsets[rows.start]))
            return Rows(array("Q", shifted), self.take_beside(self.values, rows))
        sizes = (offsets[row + 1] - offsets[row] for row in rows)
        return Rows(array("Q", accumulate(sizes, initial=0)), self.take_beside(self.values, rows))

    def take_beside(self, values: Any, rows: Sequence[int]) -> "array[Any]":
        """Those rows' parts of an array that runs beside `values`."""
        if isinstance(rows, range) and rows.step == 1:
            return like(values, bytes(values[self.offsets[rows.start] : self.offsets[rows.stop]]))
        return like(values, b"".join([values[self.span(row)] for row in rows]))

    def span(self, row: int) -> slice:
        """Where a row lies in `values`, and in any array that runs beside it."""
        return slice(self.offsets[row], self.offsets[row + 1])

    @cached_property
    def lengths(self) -> list[int]:
        return list(map(sub, islice(self.offsets, 1, None), self.offsets))

    def require_sound(self, width: int) -> None:
        require_sound(view(self.offsets)[:-1], view(self.offsets)[1:], self.values, width)

    def transposed(self, width: int) -> "Rows":
        """The inverted index: for each value below `width`, the rows that hold it, ascending."""
        if choice.compiles(len(self.values) * 80e-9):
            from cfrec.data.memory import reserved

            self.require_sound(width)
            inverse = Rows(zeros("Q", width + 1), reserved("I", len(self.values)))
            choice.compiled(sparse.transpose)(
                self.offsets, self.values, inverse.offsets, inverse.values
            )
            return inverse
        holders: list[list[int]] = [[] for _ in range(width)]
        for row, values in enumerate(self):
            for value in values:
                holders[value].append(row)
        holders.reverse()
        return Rows.of(holders.pop() for _ in range(width))


def require_sound(
    starts: Any, ends: Any, values: Sequence[int], width: int, longest: int = 0
) -> None:
    """Compiled code checks no bounds, and a checksum cannot tell a model that was made wrongly."""
    if not choice.compiled(sparse.are_sound)(starts, ends, values, width, longest or width):
        raise unsound()


def unsound() -> DataError:
    return DataError("The model is damaged: its parts do not fit together. Fit it again.")


class Lists:
    """Rows of indexes with a number for each: histories, neighbours or recommendations.

    They are `ranked` if each is best first. Otherwise their order means nothing.
    """

    def __init__(self, indexes: Rows, values: Sequence[float], ranked: bool = True) -> None:
        self.indexes, self.values, self.ranked = indexes, values, ranked

    @classmethod
    def of(cls, rows: Iterable[Row], ranked: bool = True) -> Self:
        offsets, indexes, values = array("Q", [0]), array("I"), array("d")
        for own, numbers in rows:
            extend(indexes, own)
            extend(values, numbers)
            offsets.append(len(indexes))
        return cls(Rows(offsets, indexes), values, ranked)

    def __len__(self) -> int:
        return len(self.indexes)

    def __iter__(self) -> Iterator[Row]:
        indexes, values = self.indexes.values, self.values
        return ((indexes[a:b], values[a:b]) for a, b in pairwise(self.indexes.offsets))


class Texts:
    """A list of strings as one UTF-8 buffer, decoded one at a time."""

    def __init__(self, offsets: Sequence[int], values: Sequence[int]) -> None:
        self.encoded = Rows(offsets, values)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = list(map(str.encode, texts))
        return cls(array("Q", accumulate(map(len, encoded), initial=0)), b"".join(encoded))

    def arrays(self) -> Arrays:
        return self.encoded.arrays()

    def __len__(self) -> int:
        return len(self.encoded)

    def __getitem__(self, index: int) -> str:
        return bytes(self.encoded[index]).decode()

    def __iter__(self) -> Iterator[str]:
        text, offsets = bytes(self.encoded.values[:]), self.encoded.offsets[:]
        return map(bytes.decode, map(text.__getitem__, map(slice, offsets, offsets[1:])))

    def subset(self, indexes: Sequence[int]) -> Self:
        """The texts at these ascending indexes."""
        if choice.compiles(len(indexes) * 500e-9):
            texts = self.encoded
            return type(self)(*picked(texts.offsets, texts.values, array("I", indexes)))
        return self.of(map(self.__getitem__, indexes))


class Picked:
    """A column of texts by their indexes, which need not become strings to be written."""

    def __init__(
        self, texts: Texts, indexes: Sequence[int], decode: Callable[[int], str | None]
    ) -> None:
        """`decode` gives one of the texts, or None for an empty one."""
        self.texts, self.indexes, self._decode = texts, indexes, decode

    def __len__(self) -> int:
        return len(self.indexes)

    def __iter__(self) -> Iterator[str | None]:
        return map(self._decode, self.indexes)


Column = Sequence[Any] | Picked


def as_rows(columns: list[Column]) -> list[tuple[Any, ...]]:
    return list(zip(*columns))


class Ids(Texts):
    """Ids in id order. Inside cfrec a user or an item is its index here."""

    def __init__(
        self, offsets: Sequence[int], values: Sequence[int], by_fold: Sequence[int] | None = None
    ) -> None:
        super().__init__(offsets, values)
        self._by_fold = by_fold  # the indexes in the order of their folded ids

    def fold(self) -> None:
        """From now on, find each id by any spelling. No two may fold alike."""
        keys = list(map(folded, self))
        self._by_fold = array("I", sorted(range(len(keys)), key=keys.__getitem__))
        vars(self).pop("_indexes", None)

    def arrays(self) -> Arrays:
        by_fold = {} if self._by_fold is None else {"by_fold": self._by_fold}
        return {**super().arrays(), **by_fold}

    def subset(self, indexes: Sequence[int]) -> Self:
        ids = super().subset(indexes)
        if self._by_fold is not None:
            ids.fold()
        return ids

    def find(self, name: str) -> int | None:
        if len(name) > MAX_ID_LENGTH:
            return None
        if (order := self._by_fold) is not None:
            key = folded(name)
            at = bisect_left(order, key, key=lambda index: folded(self[index]))
            return order[at] if at < len(order) and folded(self[order[at]]) == key else None
        index = bisect_left(self, id_key(name), key=id_key)
        return index if index < len(self) and self[index] == name else None

    def find_all(self, names: Sequence[str]) -> list[int | None]:
        if len(names) * 40 < len(self):
            return list(map(self.find, names))
        return list(map(self._indexes.get, self._keys(names)))

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {key: index for index, key in enumerate(self._keys(self))}

    def _keys(self, names: Iterable[str]) -> Iterable[str]:
        return names if self._by_fold is None else map(folded, names)
