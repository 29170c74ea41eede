"""How alike two users, or two items, are."""

from collections.abc import Sequence
from math import log1p, sqrt

from cfrec.settings import Settings


class Measure:
    """With c the overlap of a and b, and N the number of links that each has:

        cosine     c / (N(a)**alpha * N(b)**beta + shrink)      by default c / sqrt(N(a) N(b))
        jaccard    c / (N(a) + N(b) - c + shrink)

    The overlap counts the links that a and b share. With damping, a link that N members have
    counts 1 / ln(1 + N) (log) or 1 / N (linear) in place of 1.

    The searches rely on two facts: similarity rises with c, and does not rise with N(b).
    """

    def __init__(self, settings: Settings) -> None:
        self.alpha = settings.alpha
        self.beta = settings.neighbour_exponent
        self.shrink = settings.shrink
        self.min_overlap = settings.min_overlap
        self.damped = settings.damping != "none"
        self._linear = settings.damping == "linear"
        self._jaccard = settings.similarity == "jaccard"

    def link_weight(self, holders: int) -> float:
        return 1 / holders if self._linear else 1 / log1p(holders)

    def similarities(
        self, degree: int, overlaps: Sequence[float], degrees: Sequence[int]
    ) -> list[float]:
        pairs, shrink = zip(overlaps, degrees), self.shrink
        if self._jaccard:
            return [c / (degree + other - c + shrink) for c, other in pairs]
        if self.alpha == self.beta == 0.5 and not shrink:
            return [c / sqrt(degree * other) for c, other in pairs]
        own, beta = degree**self.alpha, self.beta
        return [c / (own * other**beta + shrink) for c, other in pairs]

    def ceiling(self, degree: int, level: float, largest_degree: int) -> float:
        """The most similar that b can be if c / N(b)**beta is at most `level`."""
        own: float = degree**self.alpha
        if self._jaccard:  # N(a) + N(b) >= 2 sqrt(N(a) N(b))
            cosine = min(level / own, 1.9)
            return cosine / (2 - cosine)
        largest: float = largest_degree**self.beta
        return level * largest / (own * largest + self.shrink)
