"""Choosing a blend on a rehearsal, and saying how it went."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain
from statistics import fmean
from typing import Any

from cfrec import progress
from cfrec.data.dataset import Dataset
from cfrec.errors import counted
from cfrec.models.auto import AutoSettings
from cfrec.models.auto.learning import Lesson, learn
from cfrec.models.auto.mixing import Blend
from cfrec.models.auto.rehearsal import WORDS, Rehearsal
from cfrec.models.auto.signals import FM_ITEMS
from cfrec.models.auto.stage import N, Stage
from cfrec.models.auto.trials import Trials
from cfrec.models.base import Spread, Work

# Users are taken until they have so many held-out rows, of which each counts at most a few.
_ENOUGH_ROWS, _ROWS_OF_ONE = 16_000, 10
_JUDGES, _FEWEST_JUDGES = 1 / 3, 100  # users to judge by, as a share of those to learn from


def what_it_has(data: Dataset, settings: AutoSettings) -> set[str]:
    """As the signals name their needs."""
    rows = data.interactions
    ratings = () if settings.binary else rows.ratings or ()
    has = {
        "times": bool(rows.times) and min(rows.times or ()) != rows.newest,
        "ratings": any(map(ratings[0].__ne__, ratings)) if ratings else False,
        "repeats": bool(rows.superseded) or (rows.repeats != "latest" and bool(ratings)),
        "numpy": settings.has_numpy,
        "few-items": len(rows.items) <= FM_ITEMS,
    }
    return {name for name, there in has.items() if there}


def chosen_blend(stage: Stage, rehearsal: Rehearsal, spread: Spread) -> Blend | None:
    """`spread` gives its functions the stage, which is fitted."""

    def on(users: Sequence[int], label: str, function: Callable[..., Any]) -> Any:
        return spread(Work(function, users, label, "user", 200, partial(stage.expect, users)))

    users, sizes = rehearsal.users(stage.settings.seed), rehearsal.held.by_user.lengths
    rows = list(accumulate(min(sizes[user], _ROWS_OF_ONE) for user in users))
    pupils = users[: bisect_left(rows, _ENOUGH_ROWS) + 1]
    trials = Trials.joined(on(pupils, "Trying the signals", Stage.trials))
    with progress.task("Learning the weights", 4, "step") as advance:
        lesson = learn(trials, stage.signals, lambda: advance(1))
    if lesson is None:
        return None
    most = max(_FEWEST_JUDGES, int(len(pupils) * _JUDGES))
    judges = users[len(pupils) :][:most]
    whom = "other" if len(judges) >= _FEWEST_JUDGES else "of those"
    judges = judges if whom == "other" else pupils[:most]
    lines = [f"auto learned from {WORDS[rehearsal.kind]}, of {counted(len(pupils), 'user')}."]
    lines[0] += _choice(lesson)
    for with_seen in (False, True)[: 1 + lesson.knows_repeats]:
        chunks = on(judges, "Judging the blend", partial(_marks, lesson.blend, with_seen))
        if marks := list(chain.from_iterable(chunks)):
            auto, usercf, popular = map(fmean, zip(*marks))
            lines.append(
                f"nDCG@{N} there{', repeats included' * with_seen}, for {len(marks):,} {whom} "
                f"users: auto {auto:.4f}, usercf {usercf:.4f}, popularity {popular:.4f}."
            )
    if not (stage.settings.has_numpy or stage.settings.counts_only):
        lines.append("With the models extra, auto would try EASE and FM as well.")
    for line in lines:
        progress.note(line)
    return lesson.blend.without_idle_signals()


def _choice(lesson: Lesson) -> str:
    shares = sorted(lesson.shares.items(), key=lambda pair: -pair[1])
    listed = ", ".join(f"{label} {share:.0%}" for label, share in shares)
    return f" It goes by: {listed}." if shares else ""


def _marks(blend: Blend, with_seen: bool, stage: Stage, users: Sequence[int]) -> list[list[float]]:
    return stage.marks(blend, with_seen, users)
