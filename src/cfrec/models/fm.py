"""A second-order factorization machine over the user, the item and their features.

    score(x) = w0 + sum of w[f] x[f] + sum over pairs f < g of <v[f], v[g]> x[f] x[g]

Without features this is matrix factorization, and with no factors it is the linear model.
solvers/machine.py scores it, and solvers/training.py picks the solver.
"""

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cfrec import progress
from cfrec.data.arrays import Arrays, under, within
from cfrec.errors import DataError, UsageError
from cfrec.models.base import Query, Term
from cfrec.models.features import encode
from cfrec.models.learned import Learned, Vector, as_numpy, flat, nearest, require_memory
from cfrec.models.solvers import als, training
from cfrec.models.solvers.machine import FactorizationMachine
from cfrec.neighbours.table import Row


class FM(Learned):
    state_fields = (
        "objective",
        "factors",
        "iterations",
        "regularization",
        "seed",
        "binary",
        "half_life",
    )

    def train(self) -> Arrays:
        data, settings = self.interactions, self.settings
        objective: Any = settings.objective
        factors = (
            training.DEFAULT_FACTORS[objective] if settings.factors is None else settings.factors
        )
        if objective == "rating":
            if data.ratings is None:
                raise DataError("--objective rating needs ratings. Name them with --rating-col.")
            needed = 8 * (len(data.users) + len(data.items)) * (factors + 2) ** 2
            require_memory(needed, f"A rating model with {factors} factors", "Lower --factors.")
        iterations = settings.iterations or training.DEFAULT_ITERATIONS[objective]
        with progress.task("Training", iterations, "pass") as advance:
            machine = training.fit_machine(
                *self._triples(),
                encode(self.data.user_features, len(data.users))[0],
                encode(self.data.item_features, len(data.items))[0],
                objective,
                factors=factors,
                iterations=iterations,
                regularization=settings.regularization,
                seed=settings.seed,
                tick=lambda: advance(1),
            )
        arrays = machine.to_arrays()
        shapes = {name: array("Q", values.shape) for name, values in arrays.items()}
        return {**{name: flat(values) for name, values in arrays.items()}, **under("shape", shapes)}

    def all_scores(self, query: Query) -> Vector:
        if query.user is not None:
            return self._machine.scores(query.user)
        self._require_ranking()
        return self._machine.visitor_scores(as_numpy(query.items, np.intp))

    def predict(self, users: Sequence[int], items: Sequence[int]) -> list[float]:
        if self.settings.objective != "rating":
            return super().predict(users, items)
        predictions = self._machine.predict(as_numpy(users, np.intp), as_numpy(items, np.intp))
        return list(map(float, predictions))

    def terms(self, query: Query, item: int) -> list[Term]:
        split = self._machine.breakdown(-1 if query.user is None else query.user, item)
        parts = {"baseline": split.baseline, "the item, for anyone": split.item}
        if query.user is None:
            parts["the liked items"] = float(self.all_scores(query)[item]) - sum(parts.values())
        else:
            _, labels = encode(self.data.user_features, len(self.interactions.users))
            parts["the user's own taste"] = split.user_id
            parts |= {f"user: {labels[feature]}": part for feature, part in split.user_features}
        return [Term(because, None, None, part) for because, part in parts.items() if part]

    def similar(self, kind: str, member: int, n: int) -> Row:
        """By the cosine of the latent vectors."""
        if self.settings.factors == 0:
            raise UsageError("With --factors 0 there are no vectors to compare. Use more factors.")
        directions = self._directions[kind]
        cosines = np.einsum("nk,k->n", directions, directions[member])
        if kind == "item":
            cosines[self.unliked] = 0
        return nearest(cosines, member, n)

    def default_regularization(self) -> float | None:
        if self.settings.objective == "rating":
            return None  # that solver learns its own penalties
        users, items, ratings = self._triples()
        return als.default_regularization(users, items, als.confidences_from(users, items, ratings))

    @cached_property
    def _machine(self) -> FactorizationMachine:
        state = self.state()
        shapes = within("shape", state).items()
        return FactorizationMachine.from_arrays(
            {name: as_numpy(state[name]).reshape(list(shape)) for name, shape in shapes}
        )

    @cached_property
    def _directions(self) -> dict[str, Vector]:
        def unit(vectors: Vector) -> Vector:
            lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
            return np.asarray(vectors / np.where(lengths > 0, lengths, 1))

        return {"user": unit(self._machine.user_vectors), "item": unit(self._machine.item_vectors)}

    def _triples(self) -> tuple[Vector, Vector, Vector]:
        """Users, items and weights, in an order that does not depend on the file's."""
        rows = self.interactions.by_user
        users = np.repeat(np.arange(len(rows)), rows.lengths)
        items = as_numpy(rows.values, np.intp)
        weights = np.concatenate([as_numpy(self.weights[u], np.float64) for u in range(len(rows))])
        order = np.argsort(users * len(self.interactions.items) + items)
        return users, items[order], weights[order]

    def _require_ranking(self) -> None:
        if self.settings.objective == "rating":
            raise UsageError(
                "--liked gives no ratings, so a model of ratings cannot place the visitor. "
                "Use --objective ranking."
            )
