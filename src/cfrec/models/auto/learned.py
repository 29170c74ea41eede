"""EASE and FM as parts of auto."""

from abc import abstractmethod
from array import array
from collections.abc import Iterable
from functools import cached_property
from itertools import repeat

import numpy as np

from cfrec.data.arrays import Lists, Row, Rows
from cfrec.kernels.blending.blender import Source
from cfrec.models.auto.block import Block
from cfrec.models.auto.parts import Personal, as_source
from cfrec.models.ease import EASESettings
from cfrec.models.ease.model import EASE
from cfrec.models.fm import FMSettings
from cfrec.models.fm.model import FM
from cfrec.models.learned.model import Vector

_DEPTH = 500  # items beyond the user's own; the scores below those are noise
_EASE_ITEMS = 5_000  # the most popular; their weights take 100 MB


class Dense(Personal):
    @abstractmethod
    def scores(self, user: int | None, history: Row) -> Vector: ...

    def source(self, history: str, block: Block) -> Source:
        """Each query's best items, by how far they stand above the rest."""
        offsets, items, values = array("Q", [0]), array("I"), array("d")
        for user, own in zip(block.queries.users or repeat(None), block.history(history)):
            scores = self.scores(user, own)
            below = len(scores) - _DEPTH - len(own[0]) - 1
            floor = max(0.0, np.partition(scores, below)[below]) if below >= 0 else 0.0
            above = np.flatnonzero(scores > floor)
            items.frombytes(above.astype(np.uint32).tobytes())
            values.frombytes((scores[above] - floor).tobytes())
            offsets.append(len(items))
        return as_source(Lists(Rows(offsets, items), values, ranked=False))


class Regression(Dense):
    @cached_property
    def model(self) -> EASE:
        return EASE(self.data, EASESettings(max_items=_EASE_ITEMS), self.state)

    def scores(self, user: int | None, history: Row) -> Vector:
        return self.model.sums(history, np.float32)

    def terms(self, history: str, block: Block, item: int) -> Iterable[tuple[int, float]]:
        terms = self.model.terms(block.queries, item)
        return ((int(term.because), term.contribution) for term in terms)


class Factors(Dense):
    @cached_property
    def model(self) -> FM:
        settings = FMSettings(binary=self.auto.binary, seed=self.auto.seed)
        return FM(self.data, settings, self.state)

    def scores(self, user: int | None, history: Row) -> Vector:
        return self.model.scores(user, history)
