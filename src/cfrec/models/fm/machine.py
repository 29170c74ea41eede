"""A trained second-order factorization machine.

    score(x) = w0 + sum_f w_f x_f + sum_{f<g} <v_f, v_g> x_f x_g

Every feature belongs to the user or to the item, so the sum collapses to

    score(u, i) = w0 + b_u + b_i + <p_u, p_i>
    p = sum_f x_f v_f,    b = sum_f w_f x_f + (|p|^2 - sum_f x_f^2 |v_f|^2) / 2

with f over that entity's id and side features. Throughout the solvers a *block* is the row
[b, p] of an entity, and the *parameters* of a feature are the row [w, v].
"""

from typing import NamedTuple

import numpy as np

from cfrec.models.fm.side import FeatureMatrix
from cfrec.models.learned.arrays import Floats, Ints, Mask, require_finite

_PAIRS_PER_CHUNK = 1 << 14


class Breakdown(NamedTuple):
    """Parts that add up to a score, before any clipping."""

    baseline: float
    item: float  # the item's id and features, whoever the user is
    user_id: float  # includes the pairs among the user's own features
    user_features: list[tuple[int, float]]  # (feature, its weight and its pairs with the item)


class FactorizationMachine(NamedTuple):
    """The collapsed model. Index -1 is an unknown user or item: the average rated one."""

    baseline: Floats  # [w0]
    user_blocks: Floats
    item_blocks: Floats
    user_indptr: Ints
    user_features: Ints
    user_values: Floats
    user_parameters: Floats
    rating_range: Floats  # [lowest, highest]; empty under the ranking objective
    # The normal equations [matrix | right side] of a user without history, and the weight of
    # one liked item in them. Both are empty where liked items cannot change a ranking.
    visitor_system: Floats
    visitor_confidence: Floats

    def scores(self, user: int) -> Floats:
        """Every item's score, unclipped so that the best items do not tie."""
        return self._scores_for_block(self.user_blocks[user])

    def predict(self, users: Ints, items: Ints) -> Floats:
        """The score of each pair; ratings are clipped to the range seen in training."""
        predictions = np.empty(len(users))
        for start in range(0, len(users), _PAIRS_PER_CHUNK):
            chunk = slice(start, start + _PAIRS_PER_CHUNK)
            left = self.user_blocks[users[chunk]].astype(np.float64)
            right = self.item_blocks[items[chunk]].astype(np.float64)
            products = np.einsum("nk,nk->n", left[:, 1:], right[:, 1:])
            predictions[chunk] = products + right[:, 0] + (left[:, 0] + self.baseline[0])
        if self.rating_range.size:
            np.clip(predictions, self.rating_range[0], self.rating_range[1], out=predictions)
        return predictions

    def visitor_scores(self, liked: Ints) -> Floats:
        """Every item's score for a new user, solved for as in training with the items fixed."""
        if self.visitor_system.size == 0 or len(liked) == 0:
            return self.scores(-1)
        matrix, design, targets = self._visitor_equations(np.unique(liked))
        right_side = self.visitor_system[:, -1] + np.einsum("n,nk->k", targets, design)
        return self._scores_for_block(np.linalg.solve(matrix, right_side))

    def visitor_parts(self, liked: Ints, item: int) -> Floats:
        """What each of some distinct liked items adds to a score: its term of the right side."""
        if self.visitor_system.size == 0:
            return np.zeros(len(liked))
        matrix, design, targets = self._visitor_equations(liked)
        own = np.append(1, self.item_blocks[item, 1:].astype(np.float64))
        return np.asarray(targets * np.einsum("nk,k->n", design, np.linalg.solve(matrix, own)))

    def _visitor_equations(self, liked: Ints) -> tuple[Floats, Floats, Floats]:
        design = self.item_blocks[liked].astype(np.float64)
        confidence = self.visitor_confidence[0]
        targets = 1 + confidence * (1 - design[:, 0])
        design[:, 0] = 1
        matrix = self.visitor_system[:, :-1] + confidence * np.einsum("nj,nk->jk", design, design)
        return matrix, design, targets

    def breakdown(self, user: int, item: int) -> Breakdown:
        design = self.item_blocks[item].astype(np.float64)
        item_part = float(design[0])
        design[0] = 1
        entries = slice(0) if user < 0 else slice(*self.user_indptr[user : user + 2])
        features = self.user_features[entries]
        parts = self.user_values[entries] * (self.user_parameters[features] * design).sum(axis=1)
        id_part = float((self.user_blocks[user] * design).sum() - parts.sum())
        by_feature = list(zip(features.tolist(), parts.tolist()))
        return Breakdown(float(self.baseline[0]), item_part, id_part, by_feature)

    def _scores_for_block(self, block: Floats) -> Floats:
        design = block.astype(np.float64)
        offset = design[0] + self.baseline[0]
        design[0] = 1
        # einsum, unlike BLAS, gives the same bytes however many threads there are.
        scores: Floats = np.einsum("ik,k->i", self.item_blocks[:-1], design) + offset
        return scores


class FittedSide(NamedTuple):
    side: FeatureMatrix
    rated: Mask
    blocks: Floats
    parameters: Floats

    def stored_blocks(self) -> Floats:
        average = self.blocks[self.rated].mean(axis=0)
        blocks = np.vstack([self.blocks, average]).astype(np.float32)
        blocks[:-1][~self.rated & (np.diff(self.side.indptr) == 0)] = average
        return blocks


def assemble(
    baseline: float,
    users: FittedSide,
    items: FittedSide,
    *,
    rating_range: tuple[float, ...] = (),
    visitor_system: Floats | None = None,
    visitor_confidence: tuple[float, ...] = (),
) -> FactorizationMachine:
    machine = FactorizationMachine(
        baseline=np.array([baseline], np.float64),
        user_blocks=users.stored_blocks(),
        item_blocks=items.stored_blocks(),
        user_indptr=users.side.indptr.astype(np.int32),
        user_features=users.side.features.astype(np.int32),
        user_values=users.side.values.astype(np.float32),
        user_parameters=users.parameters.astype(np.float32),
        rating_range=np.array(rating_range, np.float64),
        visitor_system=np.zeros(0) if visitor_system is None else visitor_system,
        visitor_confidence=np.array(visitor_confidence, np.float64),
    )
    require_finite(*machine)
    return machine
