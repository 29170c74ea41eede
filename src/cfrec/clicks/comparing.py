"""Measuring click models on rows that they have not seen, beside the base rate."""

from array import array
from collections.abc import Iterable, Sequence
from math import fsum, isnan
from typing import Any, NamedTuple

from cfrec.clicks.boosting import require_lightgbm
from cfrec.clicks.fitting import Fitter, LabelledLog, taken
from cfrec.clicks.judging import Judge
from cfrec.clicks.metrics import Ranking, log_loss
from cfrec.clicks.options import ALGOS, Plan, Roles, Settings, reading_of
from cfrec.data.arrays import gather
from cfrec.errors import DataError, UsageError, named
from cfrec.reading.options import ReadOptions

BASE_RATE = "base-rate"


class Result(NamedTuple):
    row: dict[str, Any]
    roc: list[tuple[float, float]]
    calibration: list[tuple[float, float, int]]


def evaluate_clicks(
    data: Any, algos: Iterable[str] = ALGOS, *, test: Any = None, valid: Any = None, **options: Any
) -> list[dict[str, Any]]:
    """The rows of `clicks evaluate`, whose options it takes."""
    models = settings_for([algos] if isinstance(algos, str) else algos, taken(Settings, options))
    plan, roles = Plan(**taken(Plan, options)), Roles(**taken(Roles, options))
    return [
        each.row for each in compare(data, test, valid, models, plan, roles, reading_of(options))
    ]


def settings_for(algos: Iterable[Any], options: dict[str, Any]) -> list[Settings]:
    """Each model takes the options that mean something for it, and each option needs one."""
    names = list(algos)
    if not names or "algo" in options:
        raise UsageError("Name the models to compare in a list, as the second argument.")
    unused = options.keys() - {name for algo in names for name in Settings.options_of(algo)}
    return [
        Settings(
            algo=algo,
            **{n: options[n] for n in options.keys() & Settings.options_of(algo) | unused},
        )
        for algo in names
    ]


def compare(
    data: Any,
    test: Any,
    valid: Any,
    models: Sequence[Settings],
    plan: Plan,
    roles: Roles,
    reading: ReadOptions,
) -> list[Result]:
    if test is not None and plan.changed():
        raise UsageError(
            f"{named('test')} is the test set, so there is nothing to split. Use one of them."
        )
    own = tested = LabelledLog(data, reading, roles.label_col)
    if any(settings.algo == "gbdt-lr" for settings in models):
        require_lightgbm()
    judge, rows = Judge(own.log, roles, own.label), own.shuffled(models[0].seed)
    if test is None:
        rows, held = _split(own, judge, rows, plan)
    else:
        tested = LabelledLog(test, reading, own.label.name)
        held = array("I", range(len(tested.labels)))
    check = None if valid is None else LabelledLog(valid, reading, own.label.name)
    fitter, labels = Fitter(own, judge, rows, check), tested.labels_of(held)
    parts = fitter.parts(tested, held)  # a missing column is reported before any training
    base = own.labels_of(rows).count(1) / len(rows)
    return [_result(BASE_RATE, [base] * len(labels), labels)] + [
        _result(settings.algo, fitter.fit(settings)[0].chances(parts), labels)
        for settings in models
    ]


def _split(
    data: LabelledLog, judge: Judge, rows: Sequence[int], plan: Plan
) -> tuple["array[int]", "array[int]"]:
    share = plan.share
    if plan.split == "time":
        column = judge.time_column()
        times = gather(column.times, column.codes.cells)
        for code in (code for code, time in enumerate(column.times) if isnan(time)):
            raise DataError(f"{column.place(code)}: a split by time needs this row's time.")
        cut = sorted(times)[min(len(times) - round(share * len(times)), len(times) - 1)]
        kept = array("I", (row for row in rows if times[row] < cut))
        held = array("I", (row for row in rows if times[row] >= cut))
    else:
        kept, held = data.split(rows, share)
    for name, part in (("training", kept), ("test", held)):
        if len(set(data.labels_of(part))) < 2:
            raise DataError(
                f"The split leaves the {name} set without both clicks and other rows. "
                f"Try another {named('split')} or {named('test_fraction')}."
            )
    return kept, held


def _result(algo: str, chances: Sequence[float], labels: bytes) -> Result:
    ranking = Ranking(chances, labels)
    row = {
        "algo": algo,
        "auc": ranking.auc(),
        "log_loss": log_loss(chances, labels),
        "calibration_error": ranking.calibration_error(),
        "predicted_rate": fsum(chances) / len(labels),
        "click_rate": labels.count(1) / len(labels),
        "rows": len(labels),
    }
    return Result(row, ranking.roc(), ranking.calibration())
