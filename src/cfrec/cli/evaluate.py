import shlex
from contextlib import nullcontext
from typing import Any

import click

from cfrec import progress
from cfrec.cli import options
from cfrec.cli.options import COUNT, FILE, Several, option, section
from cfrec.cli.request import Request
from cfrec.cli.splitting import SEVERAL_ALGOS, SPLIT, load_folds, plan_of, rules_of
from cfrec.errors import UsageError
from cfrec.evaluation.splits import describe
from cfrec.files import PAGE, TEXT, check_extension, check_targets, replacing
from cfrec.settings import NEIGHBOUR_ALGOS, Settings

COMPARE = section(
    "What to compare (popularity is always included)",
    option("--algo", "A,B", "Models. Default: usercf,itemcf.", type=SEVERAL_ALGOS),
    option("--k", "K,K", "Numbers of neighbours. Default: 30.", type=Several(COUNT)),
    option(
        "--fallback", "popular", "Fill lists as recommend would.", type=click.Choice(["popular"])
    ),
    option("--report", "FILE", "Also write an HTML page with the table and charts.", type=FILE),
)


@options.command(
    COMPARE,
    SPLIT,
    options.without(options.DATA, "model"),
    options.without(options.SETTINGS, "algo", "k"),
    options.READING,
    options.without(options.WORKERS, "scheduler", "shard"),
    options.OUTPUT,
)
def evaluate(algo: list[str] | None, k: list[int] | None, n: int, **params: Any) -> None:
    """Measure models on held-out rows, beside popularity.

    \b
    Examples:
      cfrec evaluate --demo --split kfold
      cfrec evaluate --data ratings.csv --algo usercf,itemcf --k 5,20,80 --report out.html
    """
    from cfrec.evaluation.report import html_report, verdict
    from cfrec.evaluation.scoring import compare, entries_for

    request, report = Request(params), params["report"]
    if report == "-":
        raise UsageError("--report needs a file of its own.")
    targets = report, params["output"] or "-"
    check_targets(targets)
    check_extension(report or "", PAGE)
    check_extension(params["output"] or "", TEXT)
    algos = algo or (["fm"] if params["objective"] else NEIGHBOUR_ALGOS)
    entries = entries_for(algos, k or Settings().k, request.settings)
    data, folds = load_folds(request, [entry.settings for entry in entries])
    check_targets(targets, request.inputs)
    with replacing(report) if report else nullcontext() as page, request.runner() as runner:
        results = compare(folds, entries, rules_of(request, n), runner)
        rows = [result.row for result in results]
        if page:
            sizes, plan = data.interactions, plan_of(request)
            about = (
                f"{request.data_name()}: {len(sizes):,} interactions of {len(sizes.users):,} users "
                f"with {len(sizes.items):,} items. Tested on {rows[0]['users']:,} lists, against "
                f"{params['test'] or describe(plan)}, with seed {plan.seed}."
            )
            page.write(html_report(results, n, about, _command(request)).encode(errors="replace"))
    request.destination.write(list(rows[0]), [tuple(row.values()) for row in rows], request.inputs)
    if len(rows) > 1:
        progress.note(verdict(results, n))


def _command(request: Request) -> str:
    typed = click.get_current_context().meta["cfrec.arguments"]
    implied = [] if request.given.keys() & {"data", "demo"} else request.data_options()
    return shlex.join(["cfrec", "evaluate", *implied, *typed])
