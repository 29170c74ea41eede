"""Weights, and the scores that they give the signals of a panel."""

from array import array
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from cfrec.data.arrays import Arrays, view
from cfrec.kernels.blending.loops import Mix, part
from cfrec.models.auto.panel import Panel
from cfrec.models.auto.signals import Signal


class Blend(NamedTuple):
    """Two weights for each signal, as `part` takes them."""

    signals: Sequence[Signal]
    new: Sequence[float]  # for items that the user has not had
    seen: Sequence[float]
    seen_bias: float

    @classmethod
    def usual(cls, signals: Sequence[Signal]) -> "Blend":
        weights = [weight for signal in signals for weight in (signal.usual, 0.0)]
        return cls(signals, weights, weights, 0.0)

    def of(self, signal: Signal, is_seen: bool) -> Sequence[float]:
        at = 2 * self.signals.index(signal)
        return (self.seen if is_seen else self.new)[at : at + 2]

    def without_idle_signals(self) -> "Blend":
        kept = [s for s in self.signals if any(self.of(s, False)) or any(self.of(s, True))]
        new, seen = ([w for s in kept for w in self.of(s, is_seen)] for is_seen in (False, True))
        return Blend(kept, new, seen, self.seen_bias)


def mixed(blend: Blend, panel: Panel) -> Arrays:
    """The fields of `Mix`. What is the same for everyone is added up here, once."""

    def weights(is_seen: bool) -> "array[float]":
        return array("d", [w for signal in panel.personal for w in blend.of(signal, is_seen)])

    def base(is_seen: bool) -> "array[float]":
        scores = array("d", [-inf]) * len(panel.interactions.items)
        for item in panel.listable:
            scores[item] = blend.seen_bias if is_seen else 0.0
        for signal in panel.general:
            strengths, own = panel.strengths(signal), blend.of(signal, is_seen)
            for item in panel.listable:
                scores[item] += part(strengths[item], *own)
        return scores

    new = base(False)
    order = array("I", sorted(panel.listable, key=new.__getitem__, reverse=True))
    return Mix(weights(False), weights(True), new, base(True), order)._asdict()


def as_mix(arrays: Arrays) -> Mix:
    return Mix(**{name: view(values) for name, values in arrays.items()})
