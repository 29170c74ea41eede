"""Loops that number distinct texts in order of appearance, through a hash table."""

from typing import NamedTuple

from cfrec.jit.loops import Bytes, Indexes, Wholes, entry, loop, natural, signed
from cfrec.reading.compiled.cells import PADDING, Cells, word_at

GROUP = 256  # cells whose places in the table are fetched at once
_FITS_THE_CACHE = 30_000  # texts


class Table(NamedTuple):
    # A power of two of them, half of which are 0. The others hold a text's number plus 1, and in
    # the bits that this leaves free, part of its hash.
    slots: Indexes
    keys: Wholes  # a text of up to 7 bytes is its own key; a longer one's is a negative hash
    offsets: Wholes
    text: Bytes  # with a NUL after each
    secret: int  # odd and random, so that no file can be made to collide


class Scratch(NamedTuple):
    """For the cells of a group that need a search."""

    rows: Wholes
    keys: Wholes
    places: Wholes


@entry
def number(
    table: Table, count: int, text: Bytes, cells: Cells, own: Scratch, codes: Indexes
) -> int:
    """Returns the new count of texts."""
    last_slot = len(table.slots) - 1
    for first in range(0, len(codes), GROUP):
        missed = 0
        for row in range(natural(first), min(first + GROUP, len(codes))):
            key = _key(text, signed(cells.starts[row]), signed(cells.ends[row]), table.secret)
            if key >= 0:  # most short texts are in the first place that is tried
                held = signed(table.slots[natural(_mixed(key, table.secret) & last_slot)])
                if held and table.keys[natural((held & last_slot) - 1)] == key:
                    codes[row] = (held & last_slot) - 1
                    continue
            own.rows[missed], own.keys[missed], missed = row, key, missed + 1
        if count > _FITS_THE_CACHE:
            _fetch(table, own, missed)
        for at in range(missed):
            row, key = natural(own.rows[at]), own.keys[at]
            if at and key >= 0 and key == own.keys[at - 1]:  # a new user's rows come together
                codes[row] = codes[natural(own.rows[at - 1])]
                continue
            start, end = signed(cells.starts[row]), signed(cells.ends[row])
            slot = hashed = _mixed(key, table.secret)
            while True:
                slot = _likely_slot(table, hashed, slot)
                code = (signed(table.slots[slot]) & last_slot) - 1
                if code < 0:
                    _add(table, count, text, start, end)
                    table.slots[slot], table.keys[count] = _entry(table, hashed, count), key
                    code, count = count, count + 1
                    break
                if key >= 0 and table.keys[code] == key:
                    break
                if key < 0 and _is_at(table.text, table.offsets[code], text, start, end):
                    break
                slot += 1
            codes[row] = code
    return count


@loop
def _fetch(table: Table, own: Scratch, size: int) -> None:
    """Loads that wait for no branch overlap, and the search then finds them all in the cache."""
    last_slot, total = len(table.slots) - 1, 0
    for at in range(size):
        total += signed(table.slots[natural(_mixed(own.keys[at], table.secret) & last_slot)])
    for at in range(size):
        hashed = _mixed(own.keys[at], table.secret)
        held = signed(table.slots[_likely_slot(table, hashed, hashed)])
        own.places[at] = max((held & last_slot) - 1, 0)
    for at in range(size):
        own.places[at] = table.offsets[natural(own.places[at])]
    for at in range(size):
        start = natural(own.places[at])
        total += signed(table.text[start]) + signed(table.text[start + PADDING])
    own.places[0] = total  # or the compiler would drop the loads


@loop
def _likely_slot(table: Table, hashed: int, slot: int) -> int:
    """The first from `slot` on that is free, or has the same part of a hash."""
    last_slot = len(table.slots) - 1
    slot = natural(slot & last_slot)
    while table.slots[slot] and signed(table.slots[slot]) ^ _entry(table, hashed, -1) > last_slot:
        slot = natural((slot + 1) & last_slot)
    return slot


@loop
def _entry(table: Table, hashed: int, code: int) -> int:
    return (hashed & (2**32 - len(table.slots))) | (code + 1)


@loop
def _add(table: Table, count: int, text: Bytes, start: int, end: int) -> None:
    written = natural(table.offsets[count])
    for at in range(end - start):
        table.text[written + at] = text[start + at]
    table.text[written + end - start], table.offsets[count + 1] = 0, written + end - start + 1


@entry
def reslot(table: Table, first: int, end: int, free: bool) -> None:
    """Gives these texts slots, or frees theirs. Only the latest texts can be freed."""
    last_slot = len(table.slots) - 1
    for code in range(first, end):
        hashed = _mixed(table.keys[code], table.secret)
        slot, own = hashed & last_slot, _entry(table, hashed, code)
        while signed(table.slots[slot]) != own * free:
            slot = (slot + 1) & last_slot
        table.slots[slot] = 0 if free else own


@loop
def _key(text: Bytes, start: int, end: int, secret: int) -> int:
    key = word_at(text, start, end - start)
    if end - start < 8:
        return key
    for at in range(start + 8, end, 8):
        key = _mixed(key, secret) ^ word_at(text, at, end - at)
    return _mixed(key, secret) | (-1 << 63)


@loop
def _mixed(word: int, secret: int) -> int:
    word = (word ^ secret) * secret
    word = (word ^ (word >> 32)) * secret
    return word ^ (word >> 32)


@loop
def _is_at(known: Bytes, offset: int, text: Bytes, start: int, end: int) -> bool:
    """No text holds a NUL, so a shorter known text differs before it runs out."""
    for at in range(start, end, 8):
        if word_at(known, offset + at - start, end - at) != word_at(text, at, end - at):
            return False
    return signed(known[natural(offset + end - start)]) == 0
