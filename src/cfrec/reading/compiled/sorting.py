"""Loops that sort ids and rows."""

from typing import NamedTuple

from cfrec.jit.loops import Bytes, Indexes, Wholes, entry, loop, natural, signed

_LEAST = -(2**63) + 1
_MANY_DIGITS = -1  # the key of every whole number that is too long for one


class Keyed(NamedTuple):
    keys: Wholes
    codes: Indexes


@entry
def make_keys(text: Bytes, offsets: Wholes, first: int, skipped: int, keyed: Keyed) -> int:
    """Whole numbers get negative keys, by value; other ids get their bytes after the `skipped`.

    Returns how many bytes at their start all share with the very first id.
    """
    common = offsets[1] - 1
    for at in range(len(keyed.keys)):
        start, end = offsets[first + at], offsets[first + at + 1] - 1
        value, whole, same = 0, end > start, 0
        while same < common and text[same] == text[start + same]:
            same += 1
        common = same
        for position in range(start, end):
            digit = signed(text[position]) - 48
            if not 0 <= digit <= 9:
                whole = False
                break
            value = 10 * value + digit if value < 9 * 10**17 else _MANY_DIGITS - _LEAST
        lead = 0
        for position in range(start + skipped, start + skipped + 7):
            lead = lead << 8 | signed(text[min(position, end)])
        keyed.keys[at], keyed.codes[at] = _LEAST + value if whole else lead, first + at
    return int(common)


@entry
def merge_runs(text: Bytes, offsets: Wholes, run: int, old: Keyed, new: Keyed) -> None:
    """One pass of a merge sort: sorted runs of that length become twice as long."""
    size, end = len(old.keys), 0
    while end < size:
        first = end
        middle, end = min(first + run, size), min(first + 2 * run, size)
        left, right = first, middle
        while left < middle and right < end:
            a, b = old.keys[natural(left)], old.keys[natural(right)]
            from_right = b < a
            if a == b:
                codes = signed(old.codes[right]), signed(old.codes[left])
                from_right = _is_before(text, offsets, codes[0], codes[1], a == _MANY_DIGITS)
            at, source = natural(left + right - middle), natural(left + (right - left) * from_right)
            new.keys[at], new.codes[at] = min(a, b), old.codes[source]
            left, right = left + 1 - from_right, right + from_right
        rest = left if left < middle else right
        for at in range(left + right - middle, end):
            new.keys[at], new.codes[at] = old.keys[rest], old.codes[rest]
            rest += 1


@loop
def _is_before(text: Bytes, offsets: Wholes, a: int, b: int, by_length: bool) -> bool:
    at, other = offsets[a], offsets[b]
    longer_by = (offsets[a + 1] - at) - (offsets[b + 1] - other)
    if by_length and longer_by:
        return bool(longer_by < 0)
    while text[at] == text[other] and text[at]:
        at, other = at + 1, other + 1
    return bool(text[at] < text[other])


@entry
def starts_of(keys: Indexes, counts: Wholes) -> int:
    """Turns each count into the sum of those before it. Returns whether the keys ascend."""
    total = descents = 0
    for at in range(len(counts)):
        counts[at], total = total, total + counts[at]
    for at in range(len(keys) - 1):
        descents += keys[at] > keys[at + 1]
    return descents == 0


class Merged(NamedTuple):
    offsets: Wholes
    places: Indexes  # of each row
    shared: Indexes  # for each place, how many rows it has


@entry
def merge_repeats(offsets: Wholes, items: Indexes, after: Indexes, count: int, to: Merged) -> int:
    """Keeps each user's distinct items in place, after the `count` so far. Returns the new count.

    `after` holds for each item the count after its latest place. With no `to.places`, only counts.
    """
    for user in range(len(offsets) - 1):
        first = count
        for row in range(offsets[user], offsets[user + 1]):
            item = items[row]
            is_repeat = signed(after[item]) > first
            if not is_repeat:
                count += 1
                after[item] = count
            if len(to.places):
                place = signed(after[item]) - 1
                to.places[row], items[place] = place, item
                to.shared[place] += 1
        to.offsets[user + 1] = count
    return count


@entry
def list_repeats(
    places: Indexes, shared: Indexes, own: Indexes, ends: Wholes, rows: Indexes
) -> int:
    """Lists the places with several rows in `own`, and those rows. This uses `shared` up."""
    count = 0
    for place in range(len(shared)):
        size, shared[place] = signed(shared[place]), 0
        if size > 1:
            own[count], ends[count + 1] = place, ends[count] + size
            shared[place] = ends[count] + 1
            count += 1
    for row in range(len(places)):
        after = signed(shared[places[row]])
        if after:
            rows[after - 1], shared[places[row]] = row, after + 1
    return count
