"""Loops that number distinct texts in order of appearance, through a hash table."""

from typing import NamedTuple

from cfrec.jit.loops import Bytes, Indexes, Wholes, entry, loop, signed
from cfrec.reading.compiled.cells import Cells, word_at

GROUP = 256  # cells whose places in the table are fetched at once
_FITS_THE_CACHE = 30_000  # texts


class Table(NamedTuple):
    slots: Indexes  # a text's number plus 1, or 0. They are a power of two, and half are free.
    keys: Wholes  # a text of up to 7 bytes is its own key; a longer one's is a negative hash
    offsets: Wholes
    text: Bytes  # with a NUL after each
    secret: int  # odd and random, so that no file can be made to collide


@entry
def number(
    table: Table, count: int, text: Bytes, cells: Cells, keys: Wholes, codes: Indexes
) -> int:
    """Returns the new count of texts. `keys` is scratch for a group and one more."""
    last_slot = len(table.slots) - 1
    for first in range(0, len(codes), GROUP):
        size = min(GROUP, len(codes) - first)
        for at in range(size):
            start, end = signed(cells.starts[first + at]), signed(cells.ends[first + at])
            keys[at] = _key(text, start, end, table.secret)
        if count > _FITS_THE_CACHE and keys[0] != keys[1]:
            # Loads that wait for no branch overlap, so the search below finds all in the cache.
            for at in range(size):
                codes[first + at] = table.slots[_mixed(keys[at], table.secret) & last_slot]
            for at in range(size):
                code = max(signed(codes[first + at]) - 1, 0)
                keys[GROUP] += table.keys[code] + signed(table.text[table.offsets[code]])
        for at in range(size):
            start, end = signed(cells.starts[first + at]), signed(cells.ends[first + at])
            key = keys[at]
            slot = _mixed(key, table.secret) & last_slot
            code = signed(table.slots[slot]) - 1
            while code >= 0 and not (
                table.keys[code] == key
                and (key >= 0 or _is_at(table.text, table.offsets[code], text, start, end))
            ):
                slot = (slot + 1) & last_slot
                code = signed(table.slots[slot]) - 1
            if code < 0:
                code, count, written = count, count + 1, table.offsets[count]
                for position in range(start, end):
                    table.text[written] = text[position]
                    written += 1
                table.text[written], table.offsets[count] = 0, written + 1
                table.slots[slot], table.keys[code] = count, key
            codes[first + at] = code
    return count


@entry
def reslot(table: Table, first: int, end: int, free: bool) -> None:
    """Gives these texts slots, or frees theirs. Only the latest texts can be freed."""
    last_slot = len(table.slots) - 1
    for code in range(first, end):
        slot = _mixed(table.keys[code], table.secret) & last_slot
        while table.slots[slot] != (code + 1) * free:
            slot = (slot + 1) & last_slot
        table.slots[slot] = 0 if free else code + 1


@loop
def _key(text: Bytes, start: int, end: int, secret: int) -> int:
    key = word_at(text, start, end - start)
    for at in range(start + 7, end, 7):
        key = (_mixed(key, secret) ^ word_at(text, at, end - at)) | (-1 << 63)
    return key


@loop
def _mixed(word: int, secret: int) -> int:
    word = (word ^ secret) * secret
    word = (word ^ (word >> 32)) * secret
    return word ^ (word >> 32)


@loop
def _is_at(known: Bytes, offset: int, text: Bytes, start: int, end: int) -> bool:
    """No text holds a NUL, so a shorter known text differs before it runs out."""
    for at in range(start, end, 7):
        if word_at(known, offset + at - start, end - at) != word_at(text, at, end - at):
            return False
    return signed(known[offset + end - start]) == 0
