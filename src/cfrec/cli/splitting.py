"""The options that `evaluate` and `tune` share, and the folds that they ask for."""

from collections.abc import Iterable, Sequence

import click

from cfrec.cli.options import COUNT, FILE, Several, choice, option, section
from cfrec.cli.request import Request
from cfrec.data.dataset import Dataset
from cfrec.evaluation.judge import Rules, make_rules
from cfrec.evaluation.splits import SPLITS, TIMED_SPLITS, Fold, Plan, choose_folds, make_plan
from cfrec.loading import load
from cfrec.settings import ALGOS, Settings

SEVERAL_ALGOS = Several(click.Choice(ALGOS))
SPLIT = section(
    "The test",
    choice(
        "--split",
        SPLITS,
        "Hold out random rows (default), each of several folds, each user's last row, "
        "or all rows after one moment.",
    ),
    option(
        "--test-fraction", "F", "The share held out by random or time. Default: 0.2.", type=float
    ),
    option("--folds", "N", "For kfold. Default: 5.", type=int),
    option("--test", "FILE", "Test on this file, and train on all of --data.", type=FILE),
    option(
        "--n", "N", "The length of the lists that are judged. Default: 10.", type=COUNT, default=10
    ),
    option("--include-seen", None, "List what users already have, and count repeats as hits."),
)


def plan_of(request: Request) -> Plan:
    given = request.given
    splitting = given.get("split"), given.get("test_fraction"), given.get("folds")
    return make_plan(*splitting, given.get("seed", 0), has_test="test" in given)


def rules_of(request: Request, n: int) -> Rules:
    given = request.given
    return make_rules(n, request.settings, given.get("fallback"), "include_seen" in given)


def load_folds(request: Request, models: Sequence[Settings]) -> tuple[Dataset, Iterable[Fold]]:
    given, plan = request.given, plan_of(request)
    timed = (plan.split in TIMED_SPLITS) or any(settings.needs_times for settings in models)
    data = request.dataset([settings.algo for settings in models], timed)
    test = None
    if "test" in given:
        beside_the_ratings = ("catalog", "user_features", "item_features")
        reading = {k: v for k, v in request.reading.items() if k not in beside_the_ratings}
        test = load(given["test"], **reading)
    return data, choose_folds(data, test, plan, "fallback" in given)
