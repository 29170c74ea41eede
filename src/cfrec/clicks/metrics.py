"""How good probabilities are. Labels are 0 and 1, and both occur."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import compress, pairwise, repeat
from math import fsum, log, log1p
from operator import neg

from cfrec.data.interactions import inverted

_GROUPS, _ROC_POINTS = 10, 100


def log_loss(chances: Sequence[float], labels: bytes) -> float:
    yes, no = compress(chances, labels), compress(chances, inverted(labels))
    return -(fsum(map(log, yes)) + fsum(map(log1p, map(neg, no)))) / len(labels)


class Ranking:
    """The probabilities of the clicked rows and of the others, each in rising order."""

    def __init__(self, chances: Sequence[float], labels: bytes) -> None:
        self._yes = sorted(compress(chances, labels))
        self._no = sorted(compress(chances, inverted(labels)))
        self._all = sorted(self._yes + self._no)

    def auc(self) -> float:
        """The chance that a clicked row outranks another. A tie counts half."""
        below = (sum(map(at, repeat(self._no), self._yes)) for at in (bisect_left, bisect_right))
        return sum(below) / (2 * len(self._yes) * len(self._no))

    def roc(self) -> list[tuple[float, float]]:
        """The shares of the other rows and of the clicked ones above some thresholds."""
        return [
            (1 - no / len(self._no), 1 - yes / len(self._yes))
            for yes, no in reversed(self._cuts(_ROC_POINTS))
        ]

    def calibration(self) -> list[tuple[float, float, int]]:
        """For each tenth of the rows by probability: its mean, the click rate, and the rows."""
        groups = []
        for (yes, no), (next_yes, next_no) in pairwise(self._cuts(_GROUPS)):
            own = self._all[yes + no : next_yes + next_no]
            groups.append((fsum(own) / len(own), (next_yes - yes) / len(own), len(own)))
        return groups

    def calibration_error(self) -> float:
        gaps = (abs(mean - rate) * rows for mean, rate, rows in self.calibration())
        return fsum(gaps) / len(self._all)

    def _cuts(self, parts: int) -> list[tuple[int, int]]:
        """How many of each kind lie below each cut. Equal probabilities stay together."""
        tops = sorted(
            {self._all[-(-len(self._all) * at // parts) - 1] for at in range(1, parts + 1)}
        )
        return [(0, 0), *((bisect_right(self._yes, t), bisect_right(self._no, t)) for t in tops)]
