"""Auto as a model: rehearse, fit the chosen signals on all the data, and blend them."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cfrec import progress
from cfrec.data.arrays import Arrays, Lists, stretches, under, unsound, within
from cfrec.kernels.blending.loops import Mix
from cfrec.kernels.jobs import joined
from cfrec.models.auto import AutoSettings
from cfrec.models.auto.mixing import Blend, as_mix, mixed
from cfrec.models.auto.panel import Panel
from cfrec.models.auto.signals import SIGNALS, Signal, allowed
from cfrec.models.base import Demand, Model, Queries, Spread, Term, Work

if TYPE_CHECKING:
    from cfrec.models.auto.stage import Stage


class Auto(Model[AutoSettings]):
    """While it is being fitted, its state tells workers how far it has come."""

    def fit(self, demand: Demand, spread: Spread) -> Arrays:
        try:
            blend = self._rehearsed(spread)
            vars(self).pop("stage", None)
            self.state = _named(blend.signals)
            panel = self.panel.fit(partial(_through, spread, "panel"))
            return {
                **self.state,
                **under("panel", panel),
                **under("mix", mixed(blend, self.panel)),
                "weights": array("d", [*blend.new, *blend.seen, blend.seen_bias]),
            }
        finally:
            self.state = {}
            for name in ("stage", "panel"):
                vars(self).pop(name, None)

    def expect(self, demand: Demand) -> bool:
        return self.panel.expect(demand.users)

    def top(self, queries: Queries, n: int) -> Lists:
        panel, users = self.panel, queries.users

        def of_block(some: Queries) -> Lists:
            asked = self._mix, some.items, some.blocked, some.permitted, n
            return panel.blender.top(panel.evidence(some), *asked)

        if users is None or len(users) <= panel.blender.block:
            return of_block(queries)
        blocks = (range(len(users))[block] for block in stretches(len(users), panel.blender.block))
        return joined(
            of_block(
                Queries(
                    users[block.start : block.stop],
                    queries.items.take(block),
                    queries.blocked.take(block),
                    queries.permitted,
                )
            )
            for block in blocks
        )

    def terms(self, query: Queries, item: int) -> list[Term]:
        from cfrec.models.auto.reasons import reasons

        return reasons(self.panel, self.blend, query, item)

    @cached_property
    def blend(self) -> Blend:
        weights, size = list(self.state["weights"]), 2 * len(self._signals())
        return Blend(self._signals(), weights[:size], weights[size:-1], weights[-1])

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.data, self.settings, self._signals(), within("panel", self.state))

    @cached_property
    def stage(self) -> "Stage":
        from cfrec.models.auto.rehearsal import Rehearsal
        from cfrec.models.auto.stage import Stage

        kind = bytes(self.state["holdout"]).decode()
        rehearsal = Rehearsal.of(self.interactions, kind, self.settings.seed)
        state = within("stage", self.state)
        return Stage(self.data, rehearsal, self.settings, self._signals(), state)

    @cached_property
    def _mix(self) -> Mix:
        return as_mix(within("mix", self.state))

    def _signals(self) -> list[Signal]:
        names = bytes(self.state["signals"][:]).decode(errors="replace").split()
        if not SIGNALS.keys() >= set(names):
            raise unsound()
        return [SIGNALS[name] for name in names]

    def _rehearsed(self, spread: Spread) -> Blend:
        from cfrec.models.auto import fitting
        from cfrec.models.auto.rehearsal import rehearsal
        from cfrec.models.auto.stage import Stage

        settings, has = self.settings, fitting.what_it_has(self.data, self.settings)
        if held_out := rehearsal(self.interactions, settings.holdout, settings.seed):
            signals, on_stage = allowed(has), partial(_through, spread, "stage")
            self.state = {**_named(signals), "holdout": held_out.kind.encode()}
            self.stage = Stage(self.data, held_out, settings, signals, {})
            self.state = {**self.state, **under("stage", self.stage.fit(on_stage))}
            if blend := fitting.chosen_blend(self.stage, held_out, on_stage):
                return blend
        progress.note("There is too little data to learn from, so auto uses its usual weights.")
        return Blend.usual(allowed(has - {"numpy"}))


def _named(signals: Sequence[Signal]) -> Arrays:
    return {"signals": " ".join(signal.name for signal in signals).encode()}


def _through(spread: Spread, name: str, work: Work) -> Iterable[Any]:
    """Work whose function takes that attribute of the model."""
    return spread(work._replace(function=partial(_of_attribute, name, work.function)))


def _of_attribute(name: str, function: Callable[..., Any], auto: Auto, chunk: Sequence[Any]) -> Any:
    return function(getattr(auto, name), chunk)
