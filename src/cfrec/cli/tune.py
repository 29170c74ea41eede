import shlex
import time
from importlib.util import find_spec
from typing import Any

import click

from cfrec import progress
from cfrec.cli import options
from cfrec.cli.fit import model_path, save_model
from cfrec.cli.options import COUNT, choice, option, section
from cfrec.cli.output import Destination
from cfrec.cli.request import Request
from cfrec.cli.splitting import SEVERAL_ALGOS, SPLIT, load_folds, rules_of
from cfrec.errors import UsageError, counted
from cfrec.evaluation.splits import Plan, folds_of
from cfrec.recommender import Recommender
from cfrec.settings import LEARNED_ALGOS, NEIGHBOUR_ALGOS, Settings

SEARCH = section(
    "The search (a model option that you give stays fixed)",
    option(
        "--algo", "A,B", "Default: usercf,itemcf, and fm,ease if installed.", type=SEVERAL_ALGOS
    ),
    option(
        "--trials",
        "N",
        "Try at most N settings. Given alone, it makes runs repeatable.",
        type=COUNT,
    ),
    option(
        "--budget",
        "SECONDS",
        "Start no trial after this long. Default: 100, unless --trials is given.",
        type=click.FloatRange(min=0, min_open=True),
    ),
)


@options.command(
    SEARCH,
    section(
        "The test",
        choice(
            "--split",
            ("random", "last", "time"),
            "Hold out random rows (default), each user's last row, or the newest rows.",
        ),
    ),
    options.without(SPLIT, "split", "folds"),
    options.without(options.DATA, "model"),
    options.without(options.SETTINGS, "algo"),
    options.READING,
    options.without(options.WORKERS, "scheduler", "shard"),
    options.SAVE_AS,
    options.without(options.OUTPUT, "output"),
)
def tune(algo: list[str] | None, n: int, **params: Any) -> None:
    """Find the best model and settings, and save that model.

    The search runs on a validation split of the training rows. The winner is then shown beside
    the default and popularity on the test split, and fitted again on all the data.

    \b
    Examples:
      cfrec tune --demo --trials 10 -o best.cfrec
      cfrec tune --data ratings.csv --algo usercf,itemcf --budget 30 -o best.cfrec
    """
    from cfrec.evaluation.judge import Judge
    from cfrec.evaluation.report import verdict
    from cfrec.evaluation.scoring import Entry, compare, settings_for, with_baselines
    from cfrec.evaluation.tuning import Search, make_budget

    started = time.perf_counter()
    request = Request(params)
    if params["output"] == "-":
        raise UsageError("The table goes to standard output, so give -o a file name.")
    algos = algo or [*NEIGHBOUR_ALGOS, *(LEARNED_ALGOS if find_spec("numpy") else ())]
    if params["objective"] == "rating":
        if algo not in (None, ["fm"]):
            raise UsageError("--objective rating is tuned by RMSE, which only --algo fm has.")
        algos = ["fm"]
    defaults, seed = settings_for(algos, request.settings), params["seed"] or 0
    defaults = [d if d.algo in NEIGHBOUR_ALGOS else d._replace(k=Settings().k) for d in defaults]
    data, folds = load_folds(request, defaults)
    model_path(request)
    (fold,) = folds
    (validation,) = folds_of(fold.train, Plan(params["split"] or "random", seed=seed + 1))
    with request.runner() as runner:
        rules = rules_of(request, n)
        judge = Judge(validation, rules, runner, algos)
        search = Search(judge, defaults, set(request.settings), seed)
        winner = search.run(make_budget(params["trials"], params["budget"]))
        entries = with_baselines([Entry("default", defaults[0]), Entry("winner", winner)])
        results = compare([fold], entries, rules, runner)
    rows = [result.row for result in results]
    progress.note(f"After {counted(len(search.trials), 'trial')}, on the test split:")
    table = [
        (entry.label, *(row | {"algo": entry.settings.algo}).values())
        for entry, row in zip(entries, rows)
    ]
    Destination(params["format"], None, bool(params["no_header"])).write(["model", *rows[0]], table)
    progress.note(verdict(results[: -1 if winner == defaults[0] else None], n))
    if winner.algo != "fm":
        data = data.without_features()
    save_model(Recommender(data, **winner._asdict()), request, started)
    progress.note(f"The same model comes from: {_fit_command(request, winner)}")


def _fit_command(request: Request, winner: Settings) -> str:
    words = request.data_options() + request.reading_options(features=winner.algo == "fm")
    words += ["--no-features"] * (winner.algo == "fm" and "no_features" in request.given)
    return shlex.join(["cfrec", "fit", *words, *winner.as_options(), "-o", request.given["output"]])
