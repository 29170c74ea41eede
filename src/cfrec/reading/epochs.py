"""Loops over times that are plain numbers."""

from cfrec.jit.loops import Bytes, Doubles, entry, loop, signed

LARGEST_SECONDS = 1e11  # the year 5138; in milliseconds, 1973


@loop
def in_seconds(time: float) -> float:
    while abs(time) >= LARGEST_SECONDS:  # milli-, micro- or nanoseconds
        time /= 1000
    return time


@entry
def read_epochs(text: Bytes, times: Doubles) -> int:
    """Whether the text is a whole number for each of `times`, with a NUL after each."""
    row = number = digits = 0
    for byte in text:
        digit = signed(byte) - 48
        if 0 <= digit <= 9 and number < 9 * 10**17:
            number, digits = 10 * number + digit, digits + 1
        elif byte == 0 and digits and row < len(times):
            times[row] = in_seconds(float(number))
            row, number, digits = row + 1, 0, 0
        else:
            return False
    return row == len(times)
