"""Noticing a column that gives the label away."""

from cfrec.clicks.column import Column, Counts
from cfrec.clicks.fields import by_word

_GROUP, _EVIDENCE = 5, 10  # rows with one value; rows, or distinct numbers, of each label


def tells_the_label(column: Column, counts: Counts, is_number: bool) -> bool:
    if counts.fewer < _EVIDENCE:
        return False
    return _by_its_values(column, counts) or (is_number and _by_a_threshold(column, counts))


def _by_its_values(column: Column, counts: Counts) -> bool:
    """Rare values count as one, or any row id would do it."""
    shown, clicked = (by_word(column.words, own) for own in counts)
    groups = [(rows, clicked[word]) for word, rows in shown.items() if rows >= _GROUP]
    rest = shown.total() - sum(n for n, _ in groups), clicked.total() - sum(n for _, n in groups)
    return 100 * sum(min(yes, rows - yes) for rows, yes in [*groups, rest]) <= counts.fewer


def _by_a_threshold(column: Column, counts: Counts) -> bool:
    yes = [x for x, clicks in zip(column.numbers, counts.clicked) if clicks and x == x]
    no = [x for x, rows, clicks in zip(column.numbers, *counts) if rows > clicks and x == x]
    return min(len(yes), len(no)) >= _EVIDENCE and (max(no) < min(yes) or max(yes) < min(no))
