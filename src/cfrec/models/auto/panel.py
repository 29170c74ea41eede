"""The parts behind some signals, fitted on one set of rows."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

from cfrec.data.arrays import Arrays, under, within
from cfrec.data.dataset import Dataset, described
from cfrec.errors import missing_extra, named
from cfrec.kernels.blending.blender import Blender
from cfrec.kernels.blending.loops import TOP, Evidence
from cfrec.models.auto import AutoSettings, parts
from cfrec.models.auto.block import Block
from cfrec.models.auto.signals import GENERAL, Signal
from cfrec.models.base import Queries, Spread, Work
from cfrec.models.weights import Weights


class Panel:
    is_final = True

    def __init__(
        self, data: Dataset, settings: AutoSettings, signals: Sequence[Signal], state: Arrays
    ) -> None:
        self.data, self.interactions = data.replace(memo=None), data.interactions
        self.settings, self.signals, self.state = settings, signals, dict(state)
        self.general = [signal for signal in signals if signal in GENERAL]
        self.personal = [signal for signal in signals if signal not in GENERAL]
        self.blender = Blender(len(self.interactions.items))
        self._parts: dict[str, parts.Part] = {}

    def part(self, signal: Signal) -> Any:
        if (name := signal.part) not in self._parts:
            self._parts[name] = _class_of(signal)(
                self.data, self.settings, within(name, self.state)
            )
        return self._parts[name]

    def fit(self, spread: Spread) -> Arrays:
        """`spread` gives its functions this panel."""
        for name, signal in {signal.part: signal for signal in self.signals}.items():
            brief = parts.Brief({s.history for s in self.signals if s.part == name}, self.is_final)
            state = self.part(signal).fit(partial(_of_part, spread, signal), brief)
            self.state |= under(name, state)
            del self._parts[name]
        return self.state

    def expect(self, users: Sequence[int]) -> bool:
        """Build now what workers should share. True if they can be threads."""
        ready = [self.blender.expect(len(users))]
        return all(ready + [self.part(signal).expect(users) for signal in self.signals])

    def block(self, queries: Queries) -> Block:
        return Block(self.interactions, self._ratings, queries)

    def evidence(self, queries: Queries, depth: int = TOP) -> Evidence:
        """Of the personal signals."""
        block = self.block(queries)
        sources = [self.part(signal).source(signal.history, block) for signal in self.personal]
        return self.blender.evidence(sources, queries.items, depth)

    def strengths(self, general: Signal) -> Sequence[float]:
        return self.state[f"{general.part}.strengths"][:]

    def order(self, general: Signal) -> Sequence[int]:
        return self.state[f"{general.part}.order"]

    @cached_property
    def listable(self) -> list[int]:
        """The items that someone has; and those that have only features."""
        data = self.interactions
        new = described(self.data.item_features).difference(data.unliked_items)
        return [item for item, users in enumerate(data.by_item.lengths) if users or item in new]

    @cached_property
    def _ratings(self) -> Weights:
        return Weights(self.interactions, self.settings.replace(half_life=None))


def _class_of(signal: Signal) -> Any:
    if "numpy" not in signal.needs:
        return getattr(parts, signal.part)
    try:
        from cfrec.models.auto import learned
    except ImportError as error:
        feature = f"An auto model that was fitted without {named('counts_only', True)}"
        raise missing_extra(feature, "models") from error
    return getattr(learned, signal.part)


def _of_part(spread: Spread, signal: Signal, work: Work) -> Any:
    return spread(work._replace(function=partial(_of_model, signal, work.function)))


def _of_model(signal: Signal, function: Callable[..., Any], panel: Panel, chunk: Any) -> Any:
    return function(panel.part(signal).model, chunk)
