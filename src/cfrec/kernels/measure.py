"""How alike two users, or two items, are."""

from array import array
from collections.abc import Sequence
from typing import Literal

from cfrec.errors import UsageError, named
from cfrec.kernels.formulas import ASYMMETRIC, COSINE, JACCARD, LINEAR, LOG, UNDAMPED, Formula
from cfrec.options import Options, option


class Measure(Options):
    """With c the overlap of a and b, and N the number of links that each has:

        cosine     c / (N(a)**alpha * N(b)**beta + shrink)      by default c / sqrt(N(a) N(b))
        jaccard    c / (N(a) + N(b) - c + shrink)

    The overlap counts the links that a and b share. With damping, a link that N members have
    counts 1 / ln(1 + N) (log) or 1 / N (linear) in place of 1.

    The searches rely on two facts: similarity rises with c, and does not rise with N(b).
    """

    # Tuning tries two of these last: Jaccard rules out alpha, and damping slows every later trial.
    similarity: Literal["cosine", "jaccard"] = option(
        "cosine", "", "The measure.", steps=("cosine", "jaccard"), turn=8
    )
    alpha: float = option(
        0.5,
        "A",
        "Asymmetric cosine: divide by N(a)^A N(b)^B.",
        low=0,
        high=1,
        steps=(0, 0.2, 0.35, 0.5, 0.65, 0.8, 1),
        turn=1,
    )
    beta: float | None = option(
        None, "B", "The exponent of the neighbour's size. Default: 1 - A.", low=0, high=1
    )
    shrink: float = option(
        0.0,
        "H",
        "Add H to the denominator, to distrust small overlaps.",
        low=0,
        high=10_000,
        steps=(0, 5, 20, 80),
        turn=4,
    )
    min_overlap: int = option(1, "C", "Neighbours must share at least C links.", low=1)
    damping: Literal["none", "log", "linear"] = option(
        "none",
        "",
        "Weigh a shared user or item by 1 / ln(1 + N) (log) or by 1 / N (linear).",
        steps=("none", "log", "linear"),
        turn=9,
    )
    exponent: float = option(
        1.0,
        "Q",
        "Raise similarities to the power Q.",
        low=0.01,
        high=20,
        steps=(0.5, 1, 2, 3, 4, 6, 8),
        turn=2,
    )

    def check(self) -> None:
        super().check()
        alpha, beta = named("alpha"), named("beta")
        if self.similarity == "jaccard" and self.changed().keys() & {"alpha", "beta"}:
            raise UsageError(f"{alpha} and {beta} shape the cosine. Leave them out with jaccard.")
        if 0 < self.size_exponent < 0.009:
            raise UsageError(f"{beta} (by default 1 - alpha) must be 0, or at least 0.01.")

    @property
    def size_exponent(self) -> float:
        return 1 - self.alpha if self.beta is None else self.beta

    def formula(self, must_add: bool) -> Formula:
        beta = self.size_exponent
        kind = COSINE if self.alpha == beta == 0.5 and not self.shrink else ASYMMETRIC
        kind = JACCARD if self.similarity == "jaccard" else kind
        damping = {"none": UNDAMPED, "log": LOG, "linear": LINEAR}[self.damping]
        least = min(self.min_overlap, 2**32)
        return Formula(kind, self.alpha, beta, self.shrink, damping, least, must_add)

    def sharpened(self, similarities: Sequence[float]) -> Sequence[float]:
        """The exponent keeps the order, so it is applied after the search."""
        exponent = self.exponent
        return similarities if exponent == 1 else array("d", [v**exponent for v in similarities])
