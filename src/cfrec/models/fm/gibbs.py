"""The rating objective: a Bayesian factorization machine, fitted by Gibbs sampling.

    rating ~ Normal(score(u, i), 1 / noise precision)

With the other side fixed, an entity's squared error is a quadratic in its block, and the block
is linear in any one feature's parameters. So a sweep reads the ratings once a side, and then
draws each feature's whole [w, v] from its Gaussian conditional, a layer of features at a time.
"""

from collections.abc import Callable

import numpy as np

from cfrec.models.fm import FMSettings
from cfrec.models.fm.batches import Batch, batch_rows, batched_rows, with_padding_row
from cfrec.models.fm.gaussians import draw_gaussians, draw_regression_prior
from cfrec.models.fm.habits import describe_habits
from cfrec.models.fm.machine import FactorizationMachine, FittedSide, assemble
from cfrec.models.fm.posterior import PosteriorMean
from cfrec.models.fm.side import Examples, FeatureMatrix, Layer, split_into_layers
from cfrec.models.learned.arrays import Floats, Ints, run_starts

_BURN_IN_SHARE = 0.25
_KEPT_RANK_PER_FACTOR = 4
_INITIAL_SPREAD = 0.2
# The first sweeps hold the ids' prior fixed and draw nearer to the mean: a prior learned from
# vectors that fit nothing yet would slow the chain down.
_WARM_UP_SWEEPS = 2
_WARM_UP_PRECISION = 15.0
_WARM_UP_SHARPNESS = 3.0
_FEATURE_PRIOR_VARIANCE = 0.01
_FEATURE_PRIOR_STRENGTH = 2.0
_CELLS_PER_CHUNK = 1 << 16


class _SideSampler:
    def __init__(
        self,
        side: FeatureMatrix,
        batches: list[Batch],
        habits: Floats,
        width: int,
        rng: np.random.Generator,
    ) -> None:
        self.batches, self.habits, self.rng = batches, habits, rng
        self.rated = batched_rows(batches, side.size)
        self.layers = split_into_layers(side, self.rated)
        members: dict[int, list[Ints]] = {}
        for layer in self.layers:
            members.setdefault(layer.group, []).append(layer.features)
        self.group_members = {group: np.concatenate(parts) for group, parts in members.items()}
        self.parameters: Floats = np.zeros((side.feature_count, width))
        self.ids: Floats = rng.normal(0, _INITIAL_SPREAD, (side.size, width))
        leading = habits[:, :width]
        self.ids[:, : leading.shape[1]] = _INITIAL_SPREAD * leading
        self.ids[:, 0] = 0
        self.blocks: Floats = self.ids.copy()
        self.expected_blocks = self.ids.copy()
        # For each entity, the sum over its ratings of z z', z = [1, other p, rating - other b].
        self.moments = np.zeros((side.size, width + 1, width + 1))

    def sweep(
        self, other_blocks: Floats, noise: float, extra_penalty: float, warming: bool
    ) -> None:
        self._gather_moments(other_blocks)
        identity = np.eye(self.ids.shape[1])
        ridge = extra_penalty * identity
        sharpness = noise * _WARM_UP_SHARPNESS if warming else noise
        penalties = {
            group: np.diag(self._draw_group_precision(features)) / noise + ridge
            for group, features in self.group_members.items()
        }
        for layer in self.layers:
            self._draw_layer(layer, penalties[layer.group], sharpness)
        slopes, precision = draw_regression_prior(
            self.habits[self.rated], self.ids[self.rated], self.rng
        )
        if warming:
            precision = _WARM_UP_PRECISION * identity
        prior_means, penalty = self.habits @ slopes, precision / noise + ridge
        for chunk in _chunks(len(self.ids), penalty.size):
            self._draw_ids(chunk, prior_means, penalty, sharpness)

    def squared_error(self) -> float:
        signed = np.hstack([self.blocks, -np.ones((len(self.blocks), 1))])
        return max(0.0, float(((self.moments @ signed[:, :, None])[:, :, 0] * signed).sum()))

    def _gather_moments(self, other_blocks: Floats) -> None:
        ones = np.ones((len(other_blocks), 1))
        table = with_padding_row(np.hstack([ones, other_blocks[:, 1:], -other_blocks[:, :1]]))
        for batch in self.batches:
            design = table.take(batch.columns, axis=0)
            design[:, :, -1] += batch.values
            self.moments[batch.rows] = design.transpose(0, 2, 1) @ design

    def _draw_group_precision(self, features: Ints) -> Floats:
        squares = (self.parameters[features] ** 2).sum(axis=0)
        squares += _FEATURE_PRIOR_STRENGTH * _FEATURE_PRIOR_VARIANCE
        degrees = _FEATURE_PRIOR_STRENGTH + len(features)
        return np.asarray(self.rng.chisquare(degrees, len(squares)) / squares)

    def _draw_layer(self, layer: Layer, penalty: Floats, noise: float) -> None:
        values = layer.values[:, None]
        old = values * self.parameters[layer.features][layer.slots]
        rest = _add_feature(self.blocks[layer.owners], -old, removing=True)
        matrices = np.tile(penalty, (len(layer.features), 1, 1))
        right_sides = np.zeros(matrices.shape[:2])
        for chunk in _chunks(len(rest), penalty.size):
            owned = self.moments[layer.owners[chunk]]
            moments = _feature_moments(owned, rest[chunk], layer.values[chunk])
            slots = layer.slots[chunk]
            sums = np.add.reduceat(moments, run_starts(slots), axis=0)
            matrices[slots[0] : slots[-1] + 1] += sums[:, :-1, :-1]
            right_sides[slots[0] : slots[-1] + 1] += sums[:, :-1, -1]
        _, drawn = draw_gaussians(matrices, right_sides, noise, self.rng)
        self.parameters[layer.features] = drawn
        self.blocks[layer.owners] = _add_feature(rest, values * drawn[layer.slots])

    def _draw_ids(self, chunk: slice, prior_means: Floats, penalty: Floats, noise: float) -> None:
        rest = _add_feature(self.blocks[chunk], -self.ids[chunk], removing=True)
        moments = _feature_moments(self.moments[chunk], rest, np.ones(len(rest)))
        matrices = moments[:, :-1, :-1] + penalty
        right_sides = moments[:, :-1, -1] + prior_means[chunk] @ penalty
        means, drawn = draw_gaussians(matrices, right_sides, noise, self.rng)
        # An id without ratings stays at its prior mean.
        drawn = np.where(self.rated[chunk, None], drawn, means)
        self.ids[chunk] = drawn
        self.blocks[chunk] = _add_feature(rest, drawn)
        self.expected_blocks[chunk] = _add_feature(rest, means)


def _add_feature(blocks: Floats, scaled: Floats, *, removing: bool = False) -> Floats:
    """Add x [w, v], and its pairs with the entity's other features, to each block."""
    result = blocks + scaled
    others = result if removing else blocks
    result[:, 0] += np.einsum("nk,nk->n", others[:, 1:], scaled[:, 1:])
    return result


def _feature_moments(moments: Floats, rest: Floats, values: Floats) -> Floats:
    """The moments of [design, target] for a feature that joins each of the blocks `rest`.

    The design is x [1, other p + rest p] and the target is what `rest` leaves unexplained.
    Both are linear in z, so their moments are T' M T for a small matrix T.
    """
    count, width = rest.shape
    transform = np.zeros((count, width + 1, width + 1))
    transform.reshape(count, -1)[:, :: width + 2] = values[:, None]
    transform[:, width, width] = 1
    transform[:, 0, 1:width] = values[:, None] * rest[:, 1:]
    transform[:, :width, width] = -rest
    return transform.transpose(0, 2, 1) @ (moments @ transform)


def _chunks(count: int, cells_each: int) -> list[slice]:
    step = max(1, _CELLS_PER_CHUNK // cells_each)
    return [slice(start, start + step) for start in range(0, count, step)]


def fit_ratings(
    examples: Examples, settings: FMSettings, tick: Callable[[], object]
) -> FactorizationMachine:
    """Penalties are learned from the data; `regularization` is a ridge penalty on top."""
    users, items, ratings, user_side, item_side = examples
    factors, regularization = settings.rank, settings.regularization or 0.0
    centre, spread = float(ratings.mean()), float(ratings.std())
    standardised = (ratings - centre) / (spread or 1.0)
    width, rng = factors + 1, np.random.default_rng(settings.seed)
    by_user = batch_rows(users, items, standardised, width)
    by_item = batch_rows(items, users, standardised, width)
    user_counts = np.bincount(users, minlength=user_side.size)
    item_counts = np.bincount(items, minlength=item_side.size)
    habits = describe_habits(by_user, by_item, user_counts, item_counts, factors, rng)
    user = _SideSampler(user_side, by_user, habits[0], width, rng)
    item = _SideSampler(item_side, by_item, habits[1], width, rng)

    posterior = PosteriorMean(user_side.size, _KEPT_RANK_PER_FACTOR * factors)
    noise = 2.0
    for iteration in range(settings.passes):
        warming = iteration < _WARM_UP_SWEEPS
        user.sweep(item.blocks, noise, regularization, warming)
        item.sweep(user.blocks, noise, regularization, warming)
        noise = rng.chisquare(len(ratings) + 1) / (item.squared_error() + 1)
        if iteration >= int(settings.passes * _BURN_IN_SHARE):
            # The conditional mean in place of the last draw removes that draw's noise for free.
            posterior.add(np.vstack([user.blocks, user.parameters]), item.expected_blocks)
        tick()

    left, right = posterior.result(scale=spread)
    return assemble(
        centre,
        FittedSide(user_side, user.rated, left[: user_side.size], left[user_side.size :]),
        FittedSide(item_side, item.rated, right, right[:0]),
        rating_range=(float(ratings.min()), float(ratings.max())),
    )
