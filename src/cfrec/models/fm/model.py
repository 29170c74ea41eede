"""Training the factorization machine on a Dataset, and asking it."""

from array import array
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfrec import progress
from cfrec.data.arrays import Arrays, Row, under, within
from cfrec.errors import DataError, UsageError, named
from cfrec.models.base import Predicts, Queries, Term
from cfrec.models.fm import FMSettings, als, training
from cfrec.models.fm.features import encode
from cfrec.models.fm.machine import FactorizationMachine
from cfrec.models.fm.side import Examples
from cfrec.models.learned.model import Learned, Vector, as_numpy, flat, require_memory


class FM(Learned[FMSettings], Predicts):
    def train(self) -> Arrays:
        data, settings = self.interactions, self.settings
        if settings.predicts_ratings:
            if data.ratings is None:
                raise DataError(
                    f"{named('objective', 'rating')} needs ratings. "
                    f"Name them with {named('rating_col')}."
                )
            needed = 8 * (len(data.users) + len(data.items)) * (settings.rank + 2) ** 2
            what = f"A rating model with {settings.rank} factors"
            require_memory(needed, what, f"Lower {named('factors')}.")
        user_side, _ = encode(self.data.user_features, len(data.users))
        item_side, _ = encode(self.data.item_features, len(data.items))
        examples = Examples(*self._triples(), user_side, item_side)
        with progress.task("Training", settings.passes, "pass") as advance:
            arrays = training.fit_machine(examples, settings, lambda: advance(1))._asdict()
        shapes = {name: array("Q", values.shape) for name, values in arrays.items()}
        return {**{name: flat(values) for name, values in arrays.items()}, **under("shape", shapes)}

    def scores(self, user: int | None, history: Row) -> Vector:
        if user is not None:
            return self._machine.scores(user)
        if self.settings.predicts_ratings:
            raise UsageError(
                f"A model of ratings cannot place a visitor. Use {named('objective', 'ranking')}."
            )
        return self._machine.visitor_scores(as_numpy(history[0], np.intp))

    def predict(self, users: Sequence[int], items: Sequence[int]) -> list[float]:
        predictions = self._machine.predict(as_numpy(users, np.intp), as_numpy(items, np.intp))
        return list(map(float, predictions))

    def terms(self, query: Queries, item: int) -> list[Term]:
        parts: dict[int | str, float]
        if query.users is None:
            score, liked = self.scores(None, *self.histories(query))[item], query.items.values
            shares = self._machine.visitor_parts(as_numpy(liked, np.intp), item)
            parts = dict(sorted(zip(liked, shares.tolist())))
            parts["the item, for anyone"] = float(score - shares.sum())
        else:
            split = self._machine.breakdown(query.users[0], item)
            _, labels = encode(self.data.user_features, len(self.interactions.users))
            parts = {"baseline": split.baseline, "the item, for anyone": split.item}
            parts["the user's own taste"] = split.user_id
            parts |= {f"user: {labels[feature]}": part for feature, part in split.user_features}
        return [Term(because, None, None, part) for because, part in parts.items() if part]

    def similarities(self, kind: str, member: int) -> Vector:
        """The cosines of the latent vectors."""
        if self.settings.factors == 0:
            raise UsageError(
                f"With {named('factors', 0)} there are no vectors to compare. Use more factors."
            )
        directions = self._directions[kind]
        return np.asarray(np.einsum("nk,k->n", directions, directions[member]))

    def default_regularization(self) -> float | None:
        if self.settings.predicts_ratings:
            return None  # that solver learns its own penalties
        return als.default_regularization(*self._triples())

    @cached_property
    def _machine(self) -> FactorizationMachine:
        shapes = within("shape", self.state).items()
        arrays = {name: as_numpy(self.state[name]).reshape(list(shape)) for name, shape in shapes}
        return FactorizationMachine(**arrays)

    @cached_property
    def _directions(self) -> dict[str, Vector]:
        def unit(blocks: Vector) -> Vector:
            vectors = blocks[:-1, 1:]
            lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
            return np.asarray(vectors / np.where(lengths > 0, lengths, 1))

        return {"user": unit(self._machine.user_blocks), "item": unit(self._machine.item_blocks)}

    def _triples(self) -> tuple[Vector, Vector, Vector]:
        """Users, items and weights, in an order that does not depend on the file's."""
        rows = self.interactions.by_user
        users = np.repeat(np.arange(len(rows)), rows.lengths)
        items = as_numpy(rows.values, np.intp)
        weights = as_numpy(self.weights.of_users(range(len(rows)), len(items)), np.float64)
        order = np.argsort(users * len(self.interactions.items) + items)
        return users, items[order], weights[order]
