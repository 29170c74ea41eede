"""Loops over sparse rows. Row r is values[offsets[r]:offsets[r + 1]]."""

from cfrec.jit.loops import Bytes, Doubles, Indexes, Wholes, entry, signed


@entry
def are_sound(starts: Wholes, ends: Wholes, values: Indexes, width: int, longest: int) -> int:
    """Whether every row lies within `values`, is not too long, and holds numbers below `width`."""
    sound, largest = len(starts) == len(ends), -1
    for start, end in zip(starts, ends):
        sound &= 0 <= start <= end <= len(values) and end - start <= longest
    for value in values:
        largest = max(largest, signed(value))
    return sound and largest < width


@entry
def transpose(offsets: Wholes, values: Indexes, holder_offsets: Wholes, holders: Indexes) -> None:
    """For each value, the rows that hold it, ascending. `holder_offsets` starts as zeros."""
    for value in values:
        holder_offsets[value] += 1
    for value in range(1, len(holder_offsets)):
        holder_offsets[value] += holder_offsets[value - 1]
    for row in range(len(offsets) - 2, -1, -1):
        for value in values[offsets[row] : offsets[row + 1]]:
            holder_offsets[value] -= 1
            holders[holder_offsets[value]] = row


@entry
def number_rows(
    offsets: Wholes, owners: Indexes, leads: Indexes, owner: Indexes, rank: Indexes, led: Indexes
) -> None:
    """For each value: its row's owner, its place from 1, and whether it is past the row's lead."""
    for row in range(len(owners)):
        start = offsets[row]
        for place in range(offsets[row + 1] - start):
            owner[start + place] = owners[row]
            rank[start + place] = place + 1
            led[start + place] = place >= leads[row]


@entry
def shuffle(labels: Bytes, top: int, draws: Doubles) -> None:
    """Fisher and Yates's steps from `top` down, one for each draw from 0 to 1."""
    for draw in draws:
        other = int(draw * (top + 1))
        labels[top], labels[other] = labels[other], labels[top]
        top -= 1
