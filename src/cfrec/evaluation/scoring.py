"""Comparing models: one row for each, over all folds, with the baselines beside them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import sub
from statistics import fmean
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.batch.runner import Runner
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import counted, named
from cfrec.evaluation.entries import Entry, entries_for, several
from cfrec.evaluation.judge import Judge, Outcome, Rules, make_rules
from cfrec.evaluation.metrics import margin
from cfrec.evaluation.splits import Fold, Plan, Split, choose_folds
from cfrec.models.registry import COMPARED, POPULAR
from cfrec.options import flag


class Result(NamedTuple):
    row: dict[str, Any]
    by_popularity: list[float]
    ndcg_by_user: list[float]  # of the same users, in the same order, in every row
    family: str  # the model, with those of its settings but k that tell it from other rows
    repeated: float  # the share of the test pairs that were left out as repeats

    @property
    def name(self) -> str:
        return f"{self.family}, k {self.row['k']}" if self.row["k"] else self.family


def evaluate(
    data: Dataset,
    algo: str | Sequence[str] = COMPARED,
    k: int | Sequence[int] | None = None,
    n: int = 10,
    *,
    test: Dataset | None = None,
    split: Split | None = None,
    test_fraction: float | None = None,
    folds: int | None = None,
    fallback: str | None = None,
    include_seen: bool = False,
    jobs: int | None = 1,
    **settings: Any,
) -> list[dict[str, Any]]:
    """The rows of `cfrec evaluate`, as dicts. With `test`, all of `data` is for training.

    Any setting may be a list, and then each of its values gets a row.
    """
    entries = entries_for(algo, settings | {"k": k})
    for each in (data, test or data):
        require_dataset(each)
    if any(entry.settings.uses_times for entry in entries):
        data, test = data.timed(), test and (test.with_times() if test.with_times else test)
    plan = Plan(split=split, test_fraction=test_fraction, folds=folds)
    seed = POPULAR.replace(seed=several(settings.get("seed"))[0]).seed
    parts = choose_folds(data, test, plan, seed, bool(fallback))
    rules = make_rules(n, settings, fallback, include_seen)
    with Runner(jobs) as runner:
        return [result.row for result in compare(parts, entries, rules, runner)]


def compare(
    folds: Iterable[Fold], entries: list[Entry], rules: Rules, runner: Runner
) -> list[Result]:
    """The first entry is the one that the others' nDCG is set against."""
    outcomes: dict[Entry, list[Outcome]] = {entry: [] for entry in entries}
    by_features = [e.label for e in entries if e.settings.uses_features and e.with_features]
    repeated, relevant, served = 0, 0, False
    for fold in folds:
        has_repeats = rules.include_seen and fold.kind not in ("random", "kfold")
        judge = Judge(fold, rules, runner, bool(by_features))
        repeated, served = repeated + judge.repeated, served or judge.serves_unknown
        relevant += sum(case.total for case in judge.cases)
        with progress.task("Evaluating", len(outcomes), "model") as advance:
            for entry in sorted(outcomes, key=_largest_k_first):
                outcomes[entry].append(judge.outcome(entry.settings, entry.with_features))
                advance(1)
    baseline = _by_user(outcomes[entries[0]])
    share = repeated / (repeated + relevant)
    results = [_result(e, outcomes[e], baseline, _family(e, entries), share) for e in entries]
    if any("rmse" in result.row for result in results):
        for result in results:
            result.row.update({name: result.row.pop(name, None) for name in ("rmse", "mae")})
    for entry, result in zip(entries, results):
        words = outcomes[entry][0].settings.words(without={"k"}) + [flag("no_features")] * (
            not entry.with_features
        )
        result.row["settings"] = " ".join(words) or None
    if unknown := results[0].row["unknown_users"]:
        features = "".join(f", unless {label} has their features" for label in by_features[:1])
        fate = f"In every row they got popularity's list{features}"
        progress.note(
            f"Of {counted(results[0].row['users'], 'list')}, {unknown:,} were for users with no "
            f"training rows. {fate if served else 'Their lists are empty and score 0'}."
        )
    if not has_repeats and (own := [e.label for e in entries if e.settings.lists_seen]):
        progress.warn(
            f"{own[0]} lists only seen items. Judge it with {named('include_seen', True)}, and "
            f"{named('split', 'time')} or {named('split', 'last')}."
        )
    if repeated:
        progress.note(
            f"Left out {counted(repeated, 'test pair')} that the training set has too, as seen "
            f"items are not listed. {named('include_seen', True)} judges repeats as well."
        )
    return results


def _k_of(entry: Entry) -> int | None:
    return getattr(entry.settings, "k", None)


def _largest_k_first(entry: Entry) -> tuple[str, int]:
    """So that one search serves all the rows that differ only in k, or after the fit."""
    return entry.settings.fit_key("k"), -(_k_of(entry) or 0)


def _family(entry: Entry, entries: list[Entry]) -> str:
    own, kin = entry.settings.values(), [e.settings for e in entries if e.label == entry.label]
    alike = {name for name in own if all(getattr(each, name) == own[name] for each in kin)}
    return " ".join([entry.label, *entry.settings.words(without=alike | {"k"})])


def _by_user(outcomes: list[Outcome]) -> list[float]:
    """One nDCG for each user, as a user's folds are not independent of each other."""
    scores = defaultdict(list)
    for outcome in outcomes:
        for user, ndcg in outcome.ndcg_by_user.items():
            scores[user].append(ndcg)
    return list(map(fmean, scores.values()))


def _result(
    entry: Entry, outcomes: list[Outcome], baseline: list[float], family: str, repeated: float
) -> Result:
    by_user = _by_user(outcomes)
    gains = list(map(sub, by_user, baseline))
    gain, half_width = fmean(gains), margin(gains)
    row = {
        "algo": entry.label,
        "k": _k_of(entry),
        **{name: fmean([o.metrics[name] for o in outcomes]) for name in outcomes[0].metrics},
        "ndcg_gain": gain,
        "gain_low": None if half_width is None else gain - half_width,
        "gain_high": None if half_width is None else gain + half_width,
        "users": sum(len(outcome.ndcg_by_user) for outcome in outcomes),
        "unknown_users": sum(outcome.unknown_users for outcome in outcomes),
    }
    by_popularity = list(map(fmean, zip(*(outcome.by_popularity for outcome in outcomes))))
    return Result(row, by_popularity, by_user, family, repeated)
