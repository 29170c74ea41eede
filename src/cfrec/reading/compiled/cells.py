"""Loops that find the cells of plain lines. Texts are UTF-8, with `PADDING` bytes to spare."""

from typing import NamedTuple

from cfrec.data.moves import lowest_bit
from cfrec.jit.loops import Bytes, Indexes, Wholes, entry, loop, natural, signed

PADDING = 8
_NEWLINE, _SPACE, _QUOTE = b'\n "'


class Form(NamedTuple):
    """What `records.Splitter` takes for a plain line."""

    sep: int  # its bytes, as `word_at` gives them
    sep_size: int
    quoting: bool
    fields: int  # any other number of cells is plain only if the unnamed ones are empty
    list_of: Wholes  # for each named column, which list of cells it goes to, or -1


class Cells(NamedTuple):
    starts: Indexes
    ends: Indexes


@loop
def word_at(text: Bytes, start: int, size: int) -> int:
    """Up to 8 bytes as one number. The compiler makes one load of this."""
    at, word, half = natural(start), 0, 4 * min(size, 8)
    for place in range(8):
        word |= signed(text[at + place]) << (8 * place)
    return word & ((1 << half << half) - 1)


@entry
def split(text: Bytes, size: int, form: Form, marks: Indexes, cells: Cells, room: int) -> int:
    """The number of lines, or 0 if one is not plain. Each list of cells has `room` places."""
    lead, found = form.sep & 255, 1
    marks[0] = 0
    for first in range(0, size, 64):
        ends = 0
        for place in range(min(64, size - first)):  # the compiler tests several at once
            byte = text[natural(first) + place]
            ends |= ((byte == lead) | (byte == _NEWLINE)) << place
        while ends:
            marks[natural(found)] = first + lowest_bit(ends) + 1
            found, ends = found + 1, ends & (ends - 1)
    rows = 0
    if form.sep_size == 1 and form.sep != _SPACE and not form.quoting:
        rows = _by_columns(text, form, marks, found, cells, room)
    return rows or _by_cells(text, form, marks, found, cells, room)


@loop
def _by_columns(
    text: Bytes, form: Form, marks: Indexes, found: int, cells: Cells, room: int
) -> int:
    """The usual case: each mark starts a cell, and each line has all its fields."""
    rows, faults = divmod(found - 1, form.fields)
    for column in range(form.fields):
        is_last = column == form.fields - 1
        for row in range(rows):
            end = signed(marks[natural(row * form.fields + column + 1)]) - 1
            faults += (text[natural(end)] == _NEWLINE) != is_last
        if column < len(form.list_of) and form.list_of[column] >= 0:
            first = form.list_of[column] * room
            for row in range(rows):
                at, place = natural(row * form.fields + column), natural(first + row)
                cells.starts[place], cells.ends[place] = marks[at], marks[at + 1] - 1
    return 0 if faults else rows


@loop
def _by_cells(text: Bytes, form: Form, marks: Indexes, found: int, cells: Cells, room: int) -> int:
    lead = form.sep & 255
    width, usual = len(form.list_of), 0
    row = column = start = unnamed_bytes = 0
    for number in range(1, found):
        end = mark = natural(signed(marks[number]) - 1)
        if mark < start:
            continue
        if form.sep_size > 1 and text[mark] == lead:
            if word_at(text, mark, form.sep_size) != form.sep:
                continue
            mark += form.sep_size - 1
        if form.sep == _SPACE and start == end:
            return 0
        if form.quoting:
            while text[start] == _SPACE:
                start += 1
            if text[start] == _QUOTE:
                start += 1
                end, mark = _unquote(text, start)
                if end < 0 or (text[mark] != lead and text[mark] != _NEWLINE):
                    return 0
        if column >= width:
            unnamed_bytes += end - start
        elif form.list_of[column] >= 0:
            place = natural(form.list_of[column] * room + row)
            cells.starts[place], cells.ends[place] = start, end
        start, column = natural(mark + 1), natural(column + 1)
        if text[mark] == _NEWLINE:
            usual = usual or column
            if column != usual or column < width or (unnamed_bytes and column != form.fields):
                return 0
            row, column = row + 1, 0
    return row


@loop
def _unquote(text: Bytes, start: int) -> tuple[int, int]:
    """In place. The cell's new end, or -1 if it runs on; and the place after its last quote."""
    end = at = start
    while text[natural(at)] != _NEWLINE:
        if text[natural(at)] == _QUOTE:
            at += 1
            if text[natural(at)] != _QUOTE:
                return end, at
        if end < at:
            text[end] = text[at]
        end, at = end + 1, at + 1
    return -1, at


@entry
def join(text: Bytes, cells: Cells, joined: Bytes, offsets: Indexes) -> None:
    """Each cell, and a NUL after it."""
    written = offsets[0] = 0
    for row in range(len(cells.starts)):
        start, end = signed(cells.starts[row]), signed(cells.ends[row])
        for at in range(start, end, 8):
            word, to = word_at(text, at, 8), natural(written + at - start)
            for place in range(8):
                joined[to + place] = (word >> (8 * place)) & 255
        written += end - start + 1
        joined[written - 1], offsets[row + 1] = 0, written


@entry
def find_joined(text: Bytes, size: int, cells: Cells) -> None:
    """The inverse of `join`."""
    row = start = 0
    for at in range(size):
        if text[at] == 0 and row < len(cells.starts):
            cells.starts[row], cells.ends[row] = start, at
            row, start = row + 1, at + 1
