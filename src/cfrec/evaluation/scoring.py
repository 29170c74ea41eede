"""Comparing models: one row for each, over all folds, with the baselines beside them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import sub
from statistics import fmean
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.batch.runner import Runner
from cfrec.data.dataset import Dataset, require_dataset
from cfrec.errors import UsageError, counted, named
from cfrec.evaluation.judge import Judge, Outcome, Rules, make_rules
from cfrec.evaluation.metrics import margin
from cfrec.evaluation.splits import Fold, Plan, Split, choose_folds
from cfrec.models.registry import BIASES, COMPARED, POPULAR, settings_for
from cfrec.models.settings import Settings
from cfrec.options import flag


class Entry(NamedTuple):
    label: str
    settings: Settings
    with_features: bool = True


class Result(NamedTuple):
    row: dict[str, Any]
    by_popularity: list[float]
    ndcg_by_user: list[float]  # of the same users, in the same order, in every row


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
    """The rows of `cfrec evaluate`, as dicts. With `test`, all of `data` is for training."""
    entries = entries_for(algo, k, settings)
    for each in (data, test or data):
        require_dataset(each)
    plan = Plan(split=split, test_fraction=test_fraction, folds=folds)
    parts = choose_folds(
        data, test, plan, POPULAR.replace(seed=settings.get("seed")).seed, bool(fallback)
    )
    rules = make_rules(n, settings, fallback, include_seen)
    with Runner(jobs) as runner:
        return [result.row for result in compare(parts, entries, rules, runner)]


def entries_for(
    algos: str | Sequence[str], ks: int | Sequence[int] | None, values: dict[str, Any]
) -> list[Entry]:
    """Plain popularity first; then the models asked for, each with every k if it has one."""
    names = algos.split(",") if isinstance(algos, str) else algos
    chosen = [
        settings.replace(k=k) if "k" in settings.declared else settings
        for settings in settings_for(names, values)
        for k in (ks if isinstance(ks, Iterable) and "k" in settings.declared else [ks])
    ]
    return with_baselines([Entry(settings.algo, settings) for settings in chosen])


def with_baselines(entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise UsageError("Name at least one model and one k.")
    baselines = [Entry(POPULAR.algo, POPULAR.replace(min_rating=entries[0].settings.min_rating))]
    if any(entry.settings.predicts_ratings for entry in entries):
        baselines.append(Entry("bias", BIASES, with_features=False))
    return baselines + [e for e in entries if e.label != POPULAR.algo or e.settings.needs_times]


def compare(
    folds: Iterable[Fold], entries: list[Entry], rules: Rules, runner: Runner
) -> list[Result]:
    """The first entry is the one that the others' nDCG is set against."""
    outcomes: dict[Entry, list[Outcome]] = {entry: [] for entry in entries}
    by_features = [e.label for e in entries if e.settings.uses_features and e.with_features]
    repeated, served = 0, False
    for fold in folds:
        judge = Judge(fold, rules, runner, bool(by_features))
        repeated, served = repeated + judge.repeated, served or judge.serves_unknown
        with progress.task("Evaluating", len(outcomes), "model") as advance:
            for entry in sorted(outcomes, key=lambda e: (e.settings.algo, -(_k_of(e) or 0))):
                outcomes[entry].append(judge.outcome(entry.settings, entry.with_features))
                advance(1)
    baseline = _by_user(outcomes[entries[0]])
    results = [_result(entry, outcomes[entry], baseline) for entry in entries]
    if any("rmse" in result.row for result in results):
        for result in results:
            result.row.update({name: result.row.pop(name, None) for name in ("rmse", "mae")})
    for entry, result in zip(entries, results):
        own = entry.settings.replace(k=None) if _k_of(entry) else entry.settings
        words = own.words() + [flag("no_features")] * (not entry.with_features)
        result.row["settings"] = " ".join(words) or None
    if unknown := results[0].row["unknown_users"]:
        features = "".join(f", unless {label} has their features" for label in by_features[:1])
        fate = f"In every row they got popularity's list{features}"
        progress.note(
            f"Of {counted(results[0].row['users'], 'list')}, {unknown:,} were for users with no "
            f"training rows. {fate if served else 'Their lists are empty and score 0'}."
        )
    if repeated:
        progress.note(
            f"Left out {counted(repeated, 'test pair')} that the training set has too, as seen "
            f"items are not listed. {named('include_seen', True)} judges repeats as well."
        )
    return results


def _k_of(entry: Entry) -> int | None:
    return getattr(entry.settings, "k", None)


def _by_user(outcomes: list[Outcome]) -> list[float]:
    """One nDCG for each user, as a user's folds are not independent of each other."""
    scores = defaultdict(list)
    for outcome in outcomes:
        for user, ndcg in outcome.ndcg_by_user.items():
            scores[user].append(ndcg)
    return list(map(fmean, scores.values()))


def _result(entry: Entry, outcomes: list[Outcome], baseline: list[float]) -> Result:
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
    return Result(row, by_popularity, by_user)
