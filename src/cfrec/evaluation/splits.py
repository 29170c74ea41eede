"""Dividing interactions into a training set and what it should have foreseen."""

from array import array
from collections.abc import Iterator
from itertools import pairwise
from random import Random
from typing import NamedTuple

from cfrec.data.arrays import gather
from cfrec.data.dataset import Dataset
from cfrec.data.interactions import Interactions, inverted
from cfrec.errors import DataError, UsageError
from cfrec.evaluation.overlap import check_overlap

SPLITS = ("random", "kfold", "last", "time")
TIMED_SPLITS = ("last", "time")


class Plan(NamedTuple):
    split: str = "random"
    test_fraction: float = 0.2
    folds: int = 5
    seed: int = 0


class Fold(NamedTuple):
    train: Dataset
    test: Interactions  # it may have ids of its own


def make_plan(
    split: str | None = None,
    test_fraction: float | None = None,
    folds: int | None = None,
    seed: int = 0,
    has_test: bool = False,
) -> Plan:
    if has_test and (split, test_fraction, folds) != (None, None, None):
        raise UsageError("--test is the test set, so there is nothing to split. Use one of them.")
    split = split or ("kfold" if folds else "random")
    if split not in SPLITS:
        raise UsageError(f"--split must be one of: {', '.join(SPLITS)}.")
    if folds is not None and (split != "kfold" or not 2 <= folds <= 100):
        raise UsageError("--folds goes with --split kfold, and is from 2 to 100.")
    if test_fraction is not None and (split in ("kfold", "last") or not 0 < test_fraction < 1):
        raise UsageError(
            "--test-fraction goes with --split random or time, and is between 0 and 1."
        )
    return Plan(split, test_fraction or Plan().test_fraction, folds or Plan().folds, seed)


def describe(plan: Plan) -> str:
    share = f"{100 * plan.test_fraction:g}% of the rows"
    return {
        "random": f"a random {share}",
        "kfold": f"each of {plan.folds} random folds in turn",
        "last": "each user's last row",
        "time": f"the newest {share}",
    }[plan.split]


def choose_folds(
    data: Dataset, test: Dataset | None, plan: Plan, has_fallback: bool = False
) -> Iterator[Fold]:
    for fold in folds_of(data, plan) if test is None else [Fold(data, test.interactions)]:
        if plan.split != "kfold":  # one small fold among many proves nothing
            check_overlap(fold.train.interactions, fold.test, has_fallback)
        yield fold


def folds_of(data: Dataset, plan: Plan) -> Iterator[Fold]:
    """Each training set is what reading its rows alone would give: no later row, no later id."""
    rows = data.interactions
    if rows.min_rating is not None:
        raise UsageError("A split needs every rating. Evaluate the ratings file with --min-rating.")
    if plan.split in TIMED_SPLITS:
        rows = rows.unmerged()
    for flags in _test_flags(rows, plan):
        if not 0 < flags.count(1) < len(flags):
            part = "training" if flags.count(1) else "test"
            raise DataError(
                f"--split {plan.split} leaves the {part} set empty on this data. "
                "Try another --split or --test-fraction."
            )
        train, test = rows.select(inverted(flags)), rows.select(flags)
        if rows is not data.interactions:
            train, test = train.merged(), test.merged()
        yield Fold(data.with_interactions(train).without_idle_ids(), test)


def _test_flags(interactions: Interactions, plan: Plan) -> Iterator[bytes]:
    """For each fold, a 1 for each interaction that is held out."""
    if plan.split == "last":
        yield _last_of_each_user(interactions)
    elif plan.split == "time":
        yield _after_a_cut(interactions, plan.test_fraction)
    else:
        count = len(interactions)
        if plan.split == "kfold":
            sizes = [(count + fold) // plan.folds for fold in range(plan.folds)]
        else:
            held = min(count - 1, max(1, round(count * plan.test_fraction)))
            sizes = [held, count - held]
        labels = _deal(interactions, sizes, plan.seed)
        for fold in range(plan.folds if plan.split == "kfold" else 1):
            yield labels.translate(bytes(label == fold for label in range(256)))


def _deal(interactions: Interactions, sizes: list[int], seed: int) -> bytes:
    """Deal shuffled labels to the rows in (user, item) order, so the file's order plays no part."""
    deck = bytearray(b"".join(bytes([label]) * size for label, size in enumerate(sizes)))
    # Only random() is promised to give the same numbers in every Python version.
    random = Random(seed).random
    for at in range(len(deck) - 1, 0, -1):
        other = int(random() * (at + 1))
        deck[at], deck[other] = deck[other], deck[at]
    labels = bytearray()
    for items in interactions.by_user:
        hand = dict(zip(sorted(items), deck[len(labels) : len(labels) + len(items)]))
        labels.extend(gather(hand, items))
    return bytes(labels)


def _last_of_each_user(interactions: Interactions) -> bytes:
    """A user's only interaction stays in training. Of equal times, the last id is held out."""
    times, rows = interactions.trusted_times(), interactions.by_user
    flags = bytearray(len(interactions))
    for start, end in pairwise(rows.offsets):
        if end - start > 1:
            flags[max(zip(times[start:end], rows.values[start:end], range(start, end)))[2]] = 1
    return bytes(flags)


def _after_a_cut(interactions: Interactions, fraction: float) -> bytes:
    """Rows with the same time stay on one side of the cut."""
    times = array("d", interactions.trusted_times())
    ordered = sorted(times)
    cut = ordered[min(len(ordered) - 1, round(len(ordered) * (1 - fraction)))]
    return bytes(map(cut.__le__ if cut > ordered[0] else cut.__lt__, times))
