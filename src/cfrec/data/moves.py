"""Loops that move and count the elements of flat arrays.

An element is `size` words of four bytes, so one loop serves every type. The arrays may come from a
model file, so each loop checks its indexes, and returns -1 for one that is out of bounds.
"""

from cfrec.jit.loops import Bytes, Doubles, Indexes, Singles, Wholes, entry, loop, signed


@loop
def lowest_bit(word: int) -> int:
    below = (word & -word) - 1  # as many ones as the answer, which are counted in parallel
    below -= (below >> 1) & 0x5555555555555555
    below = (below & 0x3333333333333333) + ((below >> 2) & 0x3333333333333333)
    return (((below + (below >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56) & 63


@entry
def take(table: Indexes, size: int, keys: Indexes, taken: Indexes) -> int:
    """taken[i] = table[keys[i]]. `taken` may be `keys`."""
    for at in range(len(keys)):
        first = signed(keys[at]) * size
        if first + size > len(table):
            return -1
        taken[at * size] = table[first]
        if size == 2:
            taken[2 * at + 1] = table[first + 1]
    return 0


@entry
def put(target: Indexes, size: int, places: Indexes, values: Indexes) -> int:
    """target[places[i]] = values[i], so the last value for a place stays."""
    for at in range(len(places)):
        first = signed(places[at]) * size
        if first + size > len(target):
            return -1
        target[first] = values[at * size]
        if size == 2:
            target[first + 1] = values[2 * at + 1]
    return 0


@entry
def tally(counts: Wholes, keys: Indexes, before: Indexes) -> int:
    """Counts each key. `before`, unless it is empty, gets the count that each one met."""
    for at in range(len(keys)):
        key = signed(keys[at])
        if key >= len(counts):
            return -1
        if len(before):
            before[at] = counts[key]
        counts[key] += 1
    return 0


@entry
def keep_flagged(values: Indexes, size: int, flags: Bytes, kept: Indexes, count: int) -> int:
    """Adds to the `count` elements of `kept`, and returns their new number."""
    for at in range(len(flags)):
        if (count + 1) * size > len(kept):
            break
        kept[count * size] = values[at * size]
        if size == 2:
            kept[2 * count + 1] = values[2 * at + 1]
        count += flags[at] == 1
    return count


@entry
def count_flagged(offsets: Wholes, flags: Bytes, totals: Wholes) -> int:
    """How many flags are set before each offset."""
    for row in range(len(offsets) - 1):
        start, end, total = offsets[row], offsets[row + 1], totals[row]
        if not 0 <= start <= end <= len(flags):
            return -1
        for at in range(start, end):
            total += flags[at] == 1
        totals[row + 1] = total
    return 0


@entry
def flag_at_least(singles: Singles, doubles: Doubles, least: float, flags: Bytes) -> None:
    """One of the two arrays is empty."""
    for at in range(len(singles)):
        flags[at] = singles[at] >= least
    for at in range(len(doubles)):
        flags[at] = doubles[at] >= least


@entry
def pick_texts(text: Bytes, offsets: Wholes, gap: int, keys: Indexes, to: Bytes, at: Wholes) -> int:
    """Copies some texts, each without its last `gap` bytes. `at` gets their new offsets."""
    for number in range(len(keys)):
        key = signed(keys[number])
        if key + 1 >= len(offsets) or not 0 <= offsets[key] <= offsets[key + 1] - gap <= len(text):
            return -1
        at[number + 1] = at[number] + offsets[key + 1] - gap - offsets[key]
    if at[len(keys)] > len(to):
        return -1
    for number in range(len(keys)):
        start, written = max(offsets[keys[number]], 0), max(at[number], 0)
        for place in range(at[number + 1] - written):
            to[written + place] = text[start + place]
    return 0
