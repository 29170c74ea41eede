"""Dividing interactions into a training set and what it should have foreseen."""

from array import array
from collections.abc import Iterator
from itertools import pairwise, repeat, starmap
from random import Random
from typing import Literal, NamedTuple

from cfrec.data.arrays import gather
from cfrec.data.dataset import Dataset
from cfrec.data.interactions import Interactions, inverted
from cfrec.data.sparse import shuffle
from cfrec.errors import DataError, UsageError, named
from cfrec.evaluation.overlap import check_overlap
from cfrec.jit import choice
from cfrec.options import Options, option

Split = Literal["random", "kfold", "last", "time"]
_DRAWS_AT_ONCE = 1 << 16
_SHARE, _FOLDS = 0.2, 5


class Plan(Options):
    title = "The test"

    split: Split | None = option(
        None,
        "",
        "Hold out random rows (default), each of several folds, each user's last row, "
        "or all rows after one moment.",
    )
    test_fraction: float | None = option(
        None, "F", f"The share held out by random or time. Default: {_SHARE}."
    )
    folds: int | None = option(None, "N", f"For kfold. Default: {_FOLDS}.", low=2, high=100)

    def check(self) -> None:
        if self.folds and self.kind != "kfold":
            raise UsageError(f"{named('folds')} goes with {named('split', 'kfold')}.")
        share = self.test_fraction
        if share is not None and (self.kind in ("kfold", "last") or not 0 < share < 1):
            raise UsageError(
                f"{named('test_fraction')} goes with {named('split', 'random')} or time, "
                "and is between 0 and 1."
            )

    def check_beside(self, test: object) -> None:
        if test is not None and Plan.declared.keys() & self.changed():
            raise UsageError(
                f"{named('test')} is the test set, so there is nothing to split. Use one of them."
            )

    @property
    def kind(self) -> str:
        return self.split or ("kfold" if self.folds else "random")

    @property
    def is_timed(self) -> bool:
        return self.kind in ("last", "time")

    def __str__(self) -> str:
        share = f"{100 * (self.test_fraction or _SHARE):g}% of the rows"
        return {
            "random": f"a random {share}",
            "kfold": f"each of {self.folds or _FOLDS} random folds in turn",
            "last": "each user's last row",
            "time": f"the newest {share}",
        }[self.kind]


class Fold(NamedTuple):
    train: Dataset
    test: Interactions  # it may have ids of its own


def choose_folds(
    data: Dataset, test: Dataset | None, plan: Plan, seed: int, has_fallback: bool
) -> Iterator[Fold]:
    plan.check_beside(test)
    for fold in [Fold(data, test.interactions)] if test else folds_of(data, plan, seed):
        if plan.kind != "kfold":  # one small fold among many proves nothing
            check_overlap(fold.train.interactions, fold.test, has_fallback)
        yield fold


def folds_of(data: Dataset, plan: Plan, seed: int = 0) -> Iterator[Fold]:
    """Each training set is what reading its rows alone would give: no later row, no later id."""
    rows = data.interactions
    if rows.min_rating is not None:
        raise UsageError("A split needs every rating. Evaluate the data as it is loaded.")
    if plan.is_timed:
        rows = rows.unmerged()
    for flags in _test_flags(rows, plan, seed):
        if not 0 < flags.count(1) < len(flags):
            part = "training" if flags.count(1) else "test"
            raise DataError(
                f"{named('split', plan.kind)} leaves the {part} set empty on this data. "
                f"Try another {named('split')} or {named('test_fraction')}."
            )
        train, test = rows.select(inverted(flags)), rows.select(flags)
        if rows is not data.interactions:
            train, test = train.merged(), test.merged()
        yield Fold(data.with_interactions(train).without_idle_ids(), test)


def _test_flags(interactions: Interactions, plan: Plan, seed: int) -> Iterator[bytes]:
    """For each fold, a 1 for each interaction that is held out."""
    count, share, folds = len(interactions), plan.test_fraction or _SHARE, plan.folds or _FOLDS
    if plan.kind == "last":
        yield _last_of_each_user(interactions)
    elif plan.kind == "time":
        yield _after_a_cut(interactions, share)
    elif plan.kind == "random":
        held = min(count - 1, max(1, round(count * share)))
        yield inverted(_deal(interactions, [held, count - held], seed))
    else:
        labels = _deal(interactions, [(count + fold) // folds for fold in range(folds)], seed)
        for fold in range(folds):
            yield labels.translate(bytes(label == fold for label in range(256)))


def _deal(interactions: Interactions, sizes: list[int], seed: int) -> bytes:
    """Deal shuffled labels to the rows in (user, item) order, so the file's order plays no part."""
    deck = bytearray(b"".join(bytes([label]) * size for label, size in enumerate(sizes)))
    # Only random() is promised to give the same numbers in every Python version.
    random = Random(seed).random
    for top in range(len(deck) - 1, 0, -_DRAWS_AT_ONCE):
        draws = array("d", starmap(random, repeat((), min(top, _DRAWS_AT_ONCE))))
        choice.run(shuffle, len(draws) * 3e-7)(deck, top, draws)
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
