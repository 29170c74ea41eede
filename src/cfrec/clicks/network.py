"""A formula with its weights, as Python holds them."""

from array import array
from typing import NamedTuple

from cfrec.clicks import passes
from cfrec.clicks.encoder import Encoder
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Examples
from cfrec.clicks.weights import Weights
from cfrec.data.arrays import stretches, view, zeros

_FORMULAS = {"fm": passes.FM, "ffm": passes.FFM, "lsplm": passes.LSPLM}
_WORK_A_CALL = 1 << 27  # weights to visit; Ctrl-C cannot interrupt a call


class Network(NamedTuple):
    algo: str
    weights: Weights

    @property
    def formula(self) -> int:
        return _FORMULAS.get(self.algo, passes.LR)

    def copy(self) -> "Network":
        own = self.weights
        return self._replace(weights=own._replace(linear=own.linear[:], vectors=own.vectors[:]))

    def is_finite(self) -> bool:
        return all(map(compiled(passes.are_finite), self.weights[:2]))

    def scratch(self) -> "array[float]":
        return zeros("f", self.weights.width)

    def rows_a_call(self, rows: Examples) -> int:
        each = len(rows.features) // max(len(rows.offsets) - 1, 1) + 1
        width = self.weights.rank * each if self.algo == "ffm" else self.weights.width
        return _WORK_A_CALL // (each * (width + 8)) + 1

    def chances(self, rows: Examples) -> "array[float] | None":
        """None if a score is no number."""
        chances, predict = zeros("d", len(rows.offsets) - 1), compiled(passes.predict)
        for part in stretches(len(chances), self.rows_a_call(rows)):
            own = rows._replace(offsets=view(rows.offsets)[part.start :])
            if not predict(self.formula, self.weights, own, self.scratch(), view(chances)[part]):
                return None
        return chances


def width_of(algo: str, rank: int, encoder: Encoder) -> int:
    """How many weights a feature has beside its linear one."""
    return rank * {"fm": 1, "ffm": len(encoder.fields), "lsplm": 2}.get(algo, 0)
