"""Taking rows out of a Log, which is then as if they had never been read."""

from array import array
from collections.abc import Sequence
from itertools import compress

from cfrec.data.arrays import gather
from cfrec.data.bulk import flagged, mapped
from cfrec.reading.kept_times import KeptTimes
from cfrec.reading.log import IdColumn, Log
from cfrec.reading.spellings import Spellings
from cfrec.reading.times import TimeColumn


def keep_rows(log: Log, keep: bytes) -> None:
    """`keep` has a flag for each row."""
    for column in log.id_columns().values():
        column.codes = flagged(column.codes, keep)
        renumber(column, list(column.spellings))
    if log.ratings:
        values = flagged(log.ratings.values, keep)
        singles = array("f", values)
        log.ratings.values = singles if singles == values else values
        log.ratings.has_negatives = min(values, default=0) < 0
    if log.times:
        _keep_times(log.times, keep)
    log.facts["rows"] = len(log)


def renumber(column: IdColumn, spellings: Sequence[str]) -> None:
    """Keep those of `spellings` that the codes name, in order of appearance."""
    used, number_of = list(dict.fromkeys(column.codes)), [0] * len(spellings)
    column.spellings = Spellings()
    for code, number in zip(used, column.spellings.number(gather(spellings, used))):
        number_of[code] = number
    column.codes = mapped(number_of, column.codes)


def _keep_times(times: TimeColumn, keep: bytes) -> None:
    start, blocks = 0, []
    if isinstance(times, KeptTimes):
        start = len(times.earlier)
        times.earlier = flagged(times.earlier, keep[:start])
    for block in times.blocks:
        own, start = keep[start : start + len(block.lines)], start + len(block.lines)
        if lines := array("Q", compress(block.lines, own)):
            text = "\0".join(compress(block.text.split("\0"), own))
            blocks.append(block._replace(text=text, lines=lines))
    times.blocks = blocks
