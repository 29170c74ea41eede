"""The models that auto is made of. Their settings are the same for all data."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from math import fsum
from typing import Any, NamedTuple

from cfrec.data.arrays import Arrays, Lists, Rows, under, within
from cfrec.data.dataset import Dataset
from cfrec.kernels.blending.blender import Source
from cfrec.kernels.blending.loops import TOP
from cfrec.kernels.jobs import Matrix, Table
from cfrec.models.again import Again, AgainSettings
from cfrec.models.auto import AutoSettings
from cfrec.models.auto.block import Block, percentiles
from cfrec.models.base import Demand, Model, Spread
from cfrec.models.itemcf import ItemCF, ItemCFSettings
from cfrec.models.next import Next, NextSettings
from cfrec.models.popular import Popular, PopularSettings
from cfrec.models.timeline import as_histories, span_of
from cfrec.models.usercf import UserCF, UserCFSettings
from cfrec.ranking import best

_PEERS_KEPT = 10_000  # users; in large data, one for every k rows


class Brief(NamedTuple):
    histories: set[str]  # the kinds that the part's signals will ask for
    is_final: bool  # else it serves a few users once


class Part(ABC):
    def __init__(self, data: Dataset, auto: AutoSettings, state: Arrays) -> None:
        self.data, self.auto, self.state = data, auto, state

    @property
    @abstractmethod
    def model(self) -> Model[Any]: ...

    def fit(self, spread: Spread, brief: Brief) -> Arrays:
        return self.model.fit(Demand(everything=True), spread)

    def expect(self, users: Sequence[int]) -> bool:
        """Build now what workers should share. True if they can be threads."""
        return True


class Everyone(Part):
    """Popularity."""

    half_life = 0.0  # of the time that the data spans

    @cached_property
    def model(self) -> Popular:
        seconds = self.half_life and max(self.half_life * span_of(self.data.interactions), 1e-6)
        return Popular(self.data, PopularSettings(half_life=seconds or None), {})

    def fit(self, spread: Spread, brief: Brief) -> Arrays:
        counted = super().fit(spread, brief)
        scale = fsum(best(dict(enumerate(counted["scores"])), TOP)[1]) / TOP or 1.0
        strengths = array("d", [count / scale for count in counted["scores"]])
        return {"strengths": strengths, "order": counted["order"]}


class Season(Everyone):
    half_life = 0.05


class Trend(Everyone):
    half_life = 0.01


class Personal(Part):
    @abstractmethod
    def source(self, history: str, block: Block) -> Source: ...

    def terms(self, history: str, block: Block, item: int) -> Iterable[tuple[int, float]]:
        """What each item of one query adds to an item's sum, where the matrix has their rows."""
        matrix, (weighted,) = self.source(history, block)
        return (
            (own, weight * value)
            for own, weight in zip(*weighted)
            for other, value in zip(*matrix[own])
            if other == item
        )


class Peers(Personal):
    """Only long histories have their peers kept. Those of a short one would outweigh its rows."""

    @cached_property
    def model(self) -> UserCF:
        settings = UserCFSettings(k=200, alpha=0.35, exponent=3, binary=True)
        return UserCF(self.data, settings, within("peers", self.state))

    def fit(self, spread: Spread, brief: Brief) -> Arrays:
        data, liking = self.data.interactions, array("f")
        for user in range(len(data.users) if "liked" in brief.histories else 0):
            liking.extend(percentiles((data.ratings or ())[data.by_user.span(user)]))
        most = max(_PEERS_KEPT, len(data) // self.model.settings.k) * brief.is_final
        longest = nlargest(most, range(len(data.users)), key=data.by_user.lengths.__getitem__)
        peers = self.model.fit(Demand(sorted(longest), again=True), spread)
        return {"liking": liking, **under("peers", peers)}

    def expect(self, users: Sequence[int]) -> bool:
        missing = self.model.table.missing(users)
        return not missing or self.model.table.finder.expect(missing)

    def source(self, history: str, block: Block) -> Source:
        block.peers = block.peers or self.model.peers(block.queries)
        return self._matrices[history], block.peers

    @cached_property
    def _matrices(self) -> dict[str, Matrix]:
        rows, values = (
            self.data.interactions.by_user,
            {"plain": None, "liked": self.state["liking"]},
        )
        return {kind: Table(rows.offsets, rows.values, own) for kind, own in values.items()}


class Leads(Personal):
    """From each of the user's items to those that its users have too."""

    @cached_property
    def model(self) -> ItemCF:
        return ItemCF(self.data, ItemCFSettings(k=100, alpha=1, beta=0.4), self.state)

    def source(self, history: str, block: Block) -> Source:
        return self._matrix, block.history(history)

    @cached_property
    def _matrix(self) -> Matrix:
        return self.model.addends()


class Alike(Leads):
    """The other way round: each item is judged by how many of its own nearest the user has."""

    @cached_property
    def model(self) -> ItemCF:
        return ItemCF(self.data, ItemCFSettings(k=30, normalize="sum"), {})

    def fit(self, spread: Spread, brief: Brief) -> Arrays:
        super().fit(spread, brief)
        nearest = self.model.addends()
        rows = [(array("I"), array("d")) for _ in range(len(nearest))]
        for item in range(len(rows)):
            for neighbour, similarity in zip(*nearest[item]):
                rows[neighbour][0].append(item)
                rows[neighbour][1].append(similarity)
        return Table.of(Lists.of(rows)).arrays()

    @cached_property
    def _matrix(self) -> Matrix:
        return Table(**self.state)


class Follows(Personal):
    @cached_property
    def model(self) -> Next:
        return Next(self.data, NextSettings(half_life=self.auto.half_life), self.state)

    def source(self, history: str, block: Block) -> Source:
        return self.model.table, block.fading(self.model.settings.fade)


class Repeats(Personal):
    """By how lately; or, for a plain history, by how often alone."""

    @cached_property
    def model(self) -> Again:
        settings = AgainSettings(half_life=self.auto.half_life, binary=self.auto.binary)
        return Again(self.data, settings, self.state)

    def source(self, history: str, block: Block) -> Source:
        half_life = None if history == "plain" else self.model.half_life
        return as_source(as_histories(self.model.scores(block.queries, block.timelines, half_life)))


def as_source(scores: Lists) -> Source:
    """For sums that are known already: each query has a row of its own."""
    own = Rows(array("Q", range(len(scores) + 1)), array("I", range(len(scores))))
    return Table.of(scores), Lists(own, array("d", [1]) * len(scores))
