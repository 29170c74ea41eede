"""Searching for the best settings: a hill climb for each model, one knob a step."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.errors import UsageError
from cfrec.evaluation.judge import Judge
from cfrec.evaluation.metrics import margin, mean
from cfrec.recommender import Recommender
from cfrec.settings import NEIGHBOUR_ALGOS, Settings, make_settings

DEFAULT_SECONDS = 100.0
DEFAULT_TRIALS = 150
MOST_VALIDATION_USERS = 3000

_DAY = 86400.0
# The values of a knob, in order. A step goes to the value on either side.
Ladder = list[dict[str, Any]]


def _ladder(field: str, *values: Any) -> Ladder:
    return [{field: value} for value in values]


_NEIGHBOUR_KNOBS = [
    _ladder("alpha", 0.0, 0.2, 0.35, 0.5, 0.65, 0.8, 1.0),
    _ladder("exponent", 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0),
    _ladder("k", 3, 5, 10, 20, 30, 50, 80, 120, 200, 300),
    _ladder("shrink", 0.0, 5.0, 20.0, 80.0),
]
# Tried last: Jaccard rules out alpha, and damping makes every later trial slower.
_LAST_KNOBS = [
    _ladder("similarity", "cosine", "jaccard"),
    _ladder("damping", "none", "log", "linear"),
]
_LEAST_GAIN = 0.002  # of the score; a smaller step up is noise
_WEIGHTINGS = [
    {"binary": False, "log_scale": False},
    {"binary": True, "log_scale": False},
    {"binary": False, "log_scale": True},
]
_HALF_LIVES = _ladder("half_life", None, *(days * _DAY for days in (1000, 365, 90, 30, 7)))
# Where a climb starts: settings that do well on most data.
_STARTS: dict[str, dict[str, Any]] = {
    "usercf": {"k": 80, "exponent": 2.0, "binary": True},
    "itemcf": {"normalize": "sum", "binary": True},
}


class Budget(NamedTuple):
    trials: int
    seconds: float | None


def make_budget(trials: int | None, seconds: float | None) -> Budget:
    """A number of trials alone sets no time limit, which makes the search repeatable."""
    return Budget(trials or DEFAULT_TRIALS, seconds or (None if trials else DEFAULT_SECONDS))


class Trial(NamedTuple):
    score: float  # nDCG, or minus the RMSE
    ndcg_by_user: dict[str, float]


class Search:
    """`defaults` hold each model's settings as given; the fields in `fixed` stay as they are."""

    def __init__(self, judge: Judge, defaults: list[Settings], fixed: set[str], seed: int) -> None:
        self._judge, self._defaults, self._fixed = judge, defaults, fixed
        self.trials: dict[Settings, Trial] = {}
        judge.sample(MOST_VALIDATION_USERS, seed)

    def run(self, budget: Budget) -> Settings:
        started = time.monotonic()
        with progress.task("Tuning", budget.trials, "trial") as advance:
            for settings in self._proposals():
                outcome = self._judge.outcome(settings)
                metrics = outcome.metrics
                score = -metrics["rmse"] if "rmse" in metrics else metrics["ndcg"]
                if all(score > trial.score for trial in self.trials.values()):
                    words = " ".join(settings.as_options())
                    progress.note(f"Trial {len(self.trials) + 1}: {abs(score):.4f} with {words}")
                self.trials[settings] = Trial(score, outcome.ndcg_by_user)
                advance(1)
                out_of_time = budget.seconds and time.monotonic() - started > budget.seconds
                if len(self.trials) >= budget.trials or out_of_time:
                    break
        return self._winner()

    def _winner(self) -> Settings:
        """The best trial, unless its lead over the default is within one standard error."""
        default, best = self._defaults[0], max(self.trials, key=self._score)
        ours, theirs = self.trials[best].ndcg_by_user, self.trials[default].ndcg_by_user
        gains = [ours[user] - theirs[user] for user in ours]
        convincing = best.objective == "rating" or mean(gains) > (margin(gains) or 0) / 2
        return best if convincing else default

    def _score(self, settings: Settings) -> float:
        return self.trials[settings].score

    def _proposals(self) -> Iterator[Settings]:
        """Every model's start; then steps, with more of them for the models that lead."""
        yield self._defaults[0]
        climbs = {default.algo: self._climb(default) for default in self._defaults}
        steps = dict.fromkeys(climbs, 0)
        while climbs:
            best = max(trial.score for trial in self.trials.values())
            # A model that trails by 1% more waits one more turn.
            turns = {algo: steps[algo] + 100 * self._deficit(algo, best) for algo in climbs}
            algo = min(turns, key=turns.__getitem__)
            steps[algo] += 1
            if settings := next(climbs[algo], None):
                yield settings
            else:
                del climbs[algo]

    def _deficit(self, algo: str, best: float) -> float:
        scores = [trial.score for settings, trial in self.trials.items() if settings.algo == algo]
        started = len(scores) > (algo == self._defaults[0].algo)
        return (best - max(scores)) / (abs(best) or 1) if started else -1

    def _climb(self, default: Settings) -> Iterator[Settings]:
        start = _STARTS.get(default.algo, {})
        if self._judge.train.interactions.ratings is None or "log_scale" in self._fixed:
            start = {field: value for field, value in start.items() if field != "binary"}
        here = default._replace(**{f: v for f, v in start.items() if f not in self._fixed})
        if here not in self.trials:
            yield here
        knobs = [knob for knob in self._knobs(default) if not knob[0].keys() & self._fixed]
        improved = True
        while improved:
            improved = False
            for knob in knobs:
                for direction in (1, -1):
                    while step := _step(here, knob, direction):
                        if step not in self.trials:
                            yield step
                        if self._score(step) - self._score(here) <= _LEAST_GAIN * abs(
                            self._score(here)
                        ):
                            break
                        here, improved = step, True

    def _knobs(self, default: Settings) -> list[Ladder]:
        data = self._judge.train.interactions
        knobs = [_HALF_LIVES] if data.times is not None and default.objective != "rating" else []
        if default.algo in NEIGHBOUR_ALGOS:
            knobs += _NEIGHBOUR_KNOBS + [_WEIGHTINGS] * (data.ratings is not None)
        if default.algo == "itemcf":
            knobs.append(_ladder("normalize", "none", "sum", "max"))
        if default.objective == "rating":
            knobs += [_ladder("factors", 0, 5, None, 20, 32), _ladder("iterations", None, 60, 150)]
        elif default.algo == "fm":
            knobs.append(_ladder("factors", 8, 16, 32, None, 128))
        model = Recommender(self._judge.train, **default._asdict()).model
        if usual := model.default_regularization():
            penalties = [
                float(f"{usual * 1.5**power:.3g}") if power else None for power in range(-6, 7)
            ]
            knobs.append(_ladder("regularization", *penalties))
        return knobs + _LAST_KNOBS * (default.algo in NEIGHBOUR_ALGOS)


def _step(here: Settings, knob: Ladder, direction: int) -> Settings | None:
    at = knob.index({field: getattr(here, field) for field in knob[0]}) + direction
    try:
        return make_settings(**here._asdict() | knob[at]) if 0 <= at < len(knob) else None
    except UsageError:  # such as jaccard with an alpha
        return None
