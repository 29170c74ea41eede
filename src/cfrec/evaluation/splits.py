"""Dividing interactions into a training set and what it should have foreseen."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from cfrec.data import holding_out
from cfrec.data.dataset import Dataset
from cfrec.data.interactions import Interactions
from cfrec.data.merging import unmerged
from cfrec.errors import DataError, UsageError, named
from cfrec.evaluation.overlap import check_overlap
from cfrec.options import Options, option

Split = Literal["random", "kfold", "last", "time"]
_SHARE, _FOLDS, _MANY = 0.2, 5, 0.25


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
    kind: str | None = None  # of the split, if that is known


def choose_folds(
    data: Dataset, test: Dataset | None, plan: Plan, seed: int, has_fallback: bool
) -> Iterator[Fold]:
    plan.check_beside(test)
    given = test and Fold(data, test.interactions, _kind_of(data.interactions, test.interactions))
    for fold in [given] if given else folds_of(data, plan, seed):
        if plan.kind != "kfold":  # one small fold among many proves nothing
            check_overlap(fold.train.interactions, fold.test, has_fallback)
        yield fold


def folds_of(data: Dataset, plan: Plan, seed: int = 0) -> Iterator[Fold]:
    """Each training set is what reading its rows alone would give: no later row, no later id."""
    rows = data.interactions
    if rows.min_rating is not None:
        raise UsageError("A split needs every rating. Evaluate the data as it is loaded.")
    if plan.is_timed:
        rows = unmerged(rows)
    for flags in _test_flags(rows, plan, seed):
        if not 0 < flags.count(1) < len(flags):
            part = "training" if flags.count(1) else "test"
            raise DataError(
                f"{named('split', plan.kind)} leaves the {part} set empty on this data. "
                f"Try another {named('split')} or {named('test_fraction')}."
            )
        train, test = holding_out.divided(rows, flags, rows is not data.interactions)
        yield Fold(data.with_interactions(train).without_idle_ids(), test, plan.kind)


def _kind_of(train: Interactions, test: Interactions) -> str | None:
    """A test set is no future if many of its rows are older than their user's last known one."""
    if not (train.times and test.times):
        return None
    older = 0
    for own, user in enumerate(train.users.find_all(list(test.users))):
        if user is not None and (known := train.times[train.by_user.span(user)]):
            older += sum(map(max(known).__gt__, test.times[test.by_user.span(own)]))
    return "random" if older > _MANY * len(test) else None


def _test_flags(rows: Interactions, plan: Plan, seed: int) -> Iterable[bytes]:
    """For each fold, a 1 for each row that is held out."""
    share = plan.test_fraction or _SHARE
    if plan.kind == "last":
        return [holding_out.last_rows(rows, seed)]
    if plan.kind == "time":
        return [holding_out.after_a_cut(rows, share)]
    if plan.kind == "random":
        return [holding_out.at_random(rows, share, seed)]
    return holding_out.in_turn(rows, plan.folds or _FOLDS, seed)
