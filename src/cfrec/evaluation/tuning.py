"""Searching for the best settings: a hill climb for each model, one knob a step."""

import time
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from cfrec import progress
from cfrec.errors import UsageError, named
from cfrec.evaluation.budget import Budget
from cfrec.evaluation.judge import Judge, Outcome
from cfrec.evaluation.metrics import margin
from cfrec.models.settings import Settings
from cfrec.recommender import Recommender

MOST_VALIDATION_USERS = 3000

_LEAST_GAIN = 0.002  # of the score; a smaller step up is noise
# The values of a knob, in order. A step goes to the value on either side.
Ladder = list[dict[str, Any]]


class Tuner:
    """`defaults` hold each model's settings as given; the fields in `fixed` stay as they are."""

    def __init__(self, judge: Judge, defaults: list[Settings], fixed: set[str], seed: int) -> None:
        self._judge, self._defaults, self._fixed = judge, defaults, fixed
        self.trials: dict[Settings, Outcome] = {}
        judge.sample(MOST_VALIDATION_USERS, seed)

    def run(self, budget: Budget) -> Settings:
        started = time.monotonic()
        with progress.task("Tuning", budget.most_trials, "trial") as advance:
            for settings in self._proposals():
                self.trials[settings] = self._judge.outcome(settings)
                if self._best() is settings:
                    score = abs(self._score(settings))
                    words = " ".join([named("algo", settings.algo), *settings.words()])
                    progress.note(f"Trial {len(self.trials)}: {score:.4f} with {words}")
                advance(1)
                if budget.is_spent(len(self.trials), time.monotonic() - started):
                    break
        return self._winner()

    def _winner(self) -> Settings:
        """The best trial, unless its lead over the default is within one standard error."""
        default, best = self._defaults[0], self._best()
        ours, theirs = self.trials[best].ndcg_by_user, self.trials[default].ndcg_by_user
        gains = [ours[user] - theirs[user] for user in ours]
        convincing = best.predicts_ratings or fmean(gains) > (margin(gains) or 0) / 2
        return best if convincing else default

    def _best(self) -> Settings:
        return max(self.trials, key=self._score)

    def _score(self, settings: Settings) -> float:
        metrics = self.trials[settings].metrics
        return -metrics["rmse"] if settings.predicts_ratings else metrics["ndcg"]

    def _proposals(self) -> Iterator[Settings]:
        """Every model's start; then steps, with more of them for the models that lead."""
        yield self._defaults[0]
        climbs = {default.algo: self._climb(default) for default in self._defaults}
        steps = dict.fromkeys(climbs, 0)
        while climbs:
            best = self._score(self._best())
            # A model that trails by 1% more waits one more turn.
            turns = {algo: steps[algo] + 100 * self._deficit(algo, best) for algo in climbs}
            algo = min(turns, key=turns.__getitem__)
            steps[algo] += 1
            if settings := next(climbs[algo], None):
                yield settings
            else:
                del climbs[algo]

    def _deficit(self, algo: str, best: float) -> float:
        scores = [self._score(settings) for settings in self.trials if settings.algo == algo]
        started = len(scores) > (algo == self._defaults[0].algo)
        return (best - max(scores)) / (abs(best) or 1) if started else -1

    def _climb(self, default: Settings) -> Iterator[Settings]:
        knobs = [knob for knob in self._knobs(default) if not knob[0].keys() & self._fixed]
        free = {name for knob in knobs for name in knob[0]}
        here = default.replace(**{name: v for name, v in default.tuning_start if name in free})
        if here not in self.trials:
            yield here
        improved = True
        while improved:
            improved = False
            for knob in knobs:
                for direction in (1, -1):
                    while step := _step(here, knob, direction):
                        if step not in self.trials:
                            yield step
                        score = self._score(here)
                        if self._score(step) - score <= _LEAST_GAIN * abs(score):
                            break
                        here, improved = step, True

    def _knobs(self, default: Settings) -> Iterator[Ladder]:
        model = Recommender(self._judge.train, default).model
        for option in sorted(default.declared.values(), key=lambda option: option.turn):
            if steps := option.steps(model) if callable(option.steps) else option.steps:
                yield [step if isinstance(step, dict) else {option.name: step} for step in steps]


def _step(here: Settings, knob: Ladder, direction: int) -> Settings | None:
    """From a value that is not on the ladder, the first step is to its start."""
    now = {name: getattr(here, name) for name in knob[0]}
    at = (knob.index(now) if now in knob else -1) + direction
    try:
        return here.replace(**knob[at]) if 0 <= at < len(knob) else None
    except UsageError:  # such as jaccard with an alpha
        return None
