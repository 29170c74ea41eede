"""Training a formula: passes over the rows until the validation rows stop gaining.

A log whose clicks can be foreseen is learned best in long steps, and a noisy one in short steps.
So training starts boldly, and starts again more gently for as long as that gains.
"""

from array import array
from collections.abc import Iterator
from functools import cached_property
from math import inf, log, sqrt
from typing import NamedTuple

from cfrec import progress
from cfrec.clicks import passes
from cfrec.clicks.boosting import Trees
from cfrec.clicks.chance import permute, scatter
from cfrec.clicks.encoder import Encoder
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Codes, Labelled, tally
from cfrec.clicks.metrics import log_loss
from cfrec.clicks.network import Network, width_of
from cfrec.clicks.options import Settings
from cfrec.clicks.weights import Descent, Weights
from cfrec.data.arrays import stretches, view, zeros
from cfrec.errors import DataError, named
from cfrec.jit.lanes import LANES

MAX_WEIGHTS = 250_000_000
_AMPLE_WEIGHTS = 32_000_000  # fm's default rank stays within these
_ROWS_A_FACTOR = 128  # of the rarer label
_PACES = 1, 1 / 3, 1 / 10, 1 / 30, 1 / 100, 1 / 1000
_USUAL_FIELDS = 12  # the steps of more fields add up, so each is shorter
# Shares of the base rate's loss: below the first, a log is foreseeable; above the other, noisy.
_FORESEEABLE, _NOISY = 0.5, 0.85
_GAIN, _SETBACK = 0.0005, 0.005  # of the loss, in one pass
_BLENDS = 4  # in a pass
_UNCHECKED_EPOCHS = 10
_TOO_FEW_OTHERS = 30  # rows, to learn what any other value of a field means


class Recipe(NamedTuple):
    """At the boldest pace. The rate and the penalty are for the vectors, where there are any."""

    rate: float
    penalty: float
    reach: float = 0.0  # of the vectors' first values
    caution: float = 1.0  # the vectors' first sums of squared gradients


class Outcome(NamedTuple):
    loss: float  # on the validation rows, or else on the training rows
    blind: float  # the base rate's loss there
    pace: float
    epochs: int
    network: Network

    @property
    def foresees(self) -> bool:
        return self.loss < _FORESEEABLE * self.blind


def _recipe(algo: str, rank: int) -> Recipe:
    return {
        "lr": Recipe(0.3, 0.0),
        "fm": Recipe(min(0.4, 3.2 / sqrt(rank or 1)), 0.0005, 0.13),
        "ffm": Recipe(0.4, 0.002, 0.1),
        "lsplm": Recipe(1.0, 0.00002, 0.1, 0.3),
        "gbdt-lr": Recipe(0.3, 0.0),
    }[algo]


def rank_for(settings: Settings, encoder: Encoder, labels: bytes) -> int:
    """Refuses a model that is too large, before any memory is taken."""
    fewer = min(labels.count(0), labels.count(1))
    ample = min(fewer // _ROWS_A_FACTOR, 512, _AMPLE_WEIGHTS // encoder.size) // LANES * LANES
    rank = settings.rank or {"fm": max(ample, LANES), "ffm": 8, "lsplm": 32}.get(settings.algo, 0)
    if (size := encoder.size * width_of(settings.algo, rank, encoder)) > MAX_WEIGHTS:
        largest = max(encoder.fields, key=lambda field: field.size)
        raise DataError(
            f"{settings.algo} would have {size:,} weights, for {encoder.size:,} features in "
            f"{len(encoder.fields)} fields at rank {rank}; the limit is {MAX_WEIGHTS:,}. Use "
            f"{named('algo', 'fm')} with a small {named('rank')}, or leave out the column with the "
            f"most values: {named('ignore_col', largest.column)}."
        )
    return rank


class Training:
    def __init__(
        self,
        settings: Settings,
        rank: int,
        encoder: Encoder,
        trees: Trees | None,
        train: Labelled,
        valid: Labelled | None,
        advance: progress.Advance,
    ) -> None:
        if trees:
            train = train._replace(rows=trees.with_leaves(train.rows))
            valid = valid._replace(rows=trees.with_leaves(valid.rows)) if valid else None
        self._settings, self._rank, self._encoder = settings, rank, encoder
        self._features = encoder.size + (trees.leaves if trees else 0)
        self._train, self._valid, self._advance = train, valid, advance
        self._base = train.labels.count(1) / len(train.labels)
        self._stand_ins = list(self._untaught_others())

    def best(self) -> Outcome:
        best = None
        if self._settings.learning_rate or not self._valid:
            best = self._run(1 if self._settings.learning_rate else _PACES[1], inf)
        else:
            for pace in _PACES:
                outcome = self._run(pace, _NOISY * self._blind if pace == 1 else inf)
                if outcome and (not best or outcome.loss < best.loss):
                    best = outcome
                if best and (best.foresees or (best.pace > pace and best.loss < self._blind)):
                    break
        if not best:
            raise DataError(f"The training diverged. Use a smaller {named('learning_rate')}.")
        return best

    def again(self, outcome: Outcome) -> Network:
        """The training that had this outcome on other rows."""
        *_, network = self._epochs(outcome.pace, outcome.epochs)
        return network if network.is_finite() else outcome.network

    @cached_property
    def _blind(self) -> float:
        """The loss of the base rate."""
        labels, base = (self._valid or self._train).labels, self._base
        return -(labels.count(1) * log(base) + labels.count(0) * log(1 - base)) / len(labels)

    def _run(self, pace: float, worth_going_on: float) -> Outcome | None:
        """The best pass, unless none gave numbers."""
        check, best, idle = self._valid or self._train, None, 0
        epochs = (
            self._settings.epochs if self._valid else min(self._settings.epochs, _UNCHECKED_EPOCHS)
        )
        patience = min(2 + 20_000 // len(self._train.labels), 10)
        for epoch, network in enumerate(self._epochs(pace, epochs), 1):
            chances = network.chances(check.rows) if network.is_finite() else None
            if chances is None:
                break
            loss, least = log_loss(chances, check.labels), best.loss if best else inf
            idle = 0 if loss < least * (1 - _GAIN) else idle + 1
            if loss < least:
                best = Outcome(loss, self._blind, pace, epoch, network.copy())
            if idle == patience or loss > min(least * (1 + _SETBACK), worth_going_on):
                break
        return best

    def _epochs(self, pace: float, count: int) -> Iterator[Network]:
        """After each pass, a mean of the weights so far in which the later count for more."""
        settings, (rows, labels), learn = self._settings, self._train, compiled(passes.learn)
        live, descent = self._start(pace)
        mean, runs, blends = live.copy(), zeros("I", -(-len(labels) // passes.RUN)), 0
        a_call = live.rows_a_call(rows) // passes.RUN + 1
        for epoch in range(count):
            compiled(permute)(runs, settings.seed * 1024 + epoch)
            for part in stretches(len(runs), -(-len(runs) // _BLENDS)):
                for some in stretches(part.stop - part.start, a_call):
                    own = view(runs)[part][some]
                    learn(live.formula, live.weights, descent, rows, labels, own, live.scratch())
                    self._advance(len(own) * len(labels) // len(runs))
                blends += 1
                for values, latest in zip(mean.weights[:2], live.weights[:2]):
                    compiled(passes.blend)(values, latest, 3 / (blends + 2))
            for other, shares in self._stand_ins:
                compiled(passes.average)(mean.weights, other, shares)
            yield mean

    def _start(self, pace: float) -> tuple[Network, Descent]:
        settings, base = self._settings, self._base
        pace *= min(1, sqrt(_USUAL_FIELDS / len(self._encoder.fields)))
        recipe, width = (
            _recipe(settings.algo, self._rank),
            width_of(settings.algo, self._rank, self._encoder),
        )
        linear, vectors = zeros("f", self._features + 1), zeros("f", self._features * width)
        linear[-1] = log(base / (1 - base))
        compiled(scatter)(vectors, settings.seed, recipe.reach * pace)
        rate, penalty = settings.learning_rate or recipe.rate * pace, settings.penalty
        if penalty is None:  # rare clicks give small gradients, which a full penalty would drown
            penalty = recipe.penalty * 2 * sqrt(base * (1 - base))
        descent = Descent(
            array("f", [1]) * len(linear),
            array("f", [recipe.caution]) * len(vectors),
            *((min(0.1, pace), 0.0) if width else (rate, penalty)),
            rate,
            penalty,
        )
        weights = Weights(linear, vectors, width, self._rank, self._encoder.field_of)
        return Network(settings.algo, weights), descent

    def _untaught_others(self) -> Iterator[tuple[int, "array[float]"]]:
        """Such a feature stands for the mean of its field, by how common each value is."""
        rows, labels = self._train
        shown, clicked = zeros("I", self._features), zeros("I", self._features)
        compiled(tally)(
            Codes(rows.features, rows.offsets),
            array("I", range(len(labels))),
            labels,
            shown,
            clicked,
        )
        for field, other in zip(self._encoder.fields, self._encoder.firsts):
            counts = shown[other + 1 : other + field.size]
            if shown[other] < _TOO_FEW_OTHERS and (total := sum(counts)):
                yield other, array("d", (count / total for count in counts))
