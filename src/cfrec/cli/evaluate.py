import shlex
from contextlib import nullcontext
from typing import Literal

import click

from cfrec import progress
from cfrec.cli.command import ModelOptions, command
from cfrec.cli.output import Destination
from cfrec.cli.request import Origin
from cfrec.cli.splitting import Test
from cfrec.cli.workers import Sharing
from cfrec.errors import UsageError
from cfrec.files import PAGE, replacing
from cfrec.models.registry import COMPARED, RATER, all_options
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions


class Comparison(Options):
    title = "The comparison (popularity is always included)"

    fallback: Literal["popular"] | None = option(None, "", "Fill lists as recommend would.")
    report: str | None = option(
        None, "FILE", "Also write an HTML page with the table and charts.", writes=PAGE
    )

    def check(self) -> None:
        if self.report == "-":
            raise UsageError("--report needs a file of its own.")


@command(
    without=("model", "scheduler", "shard"),
    several={"algo": ",".join(COMPARED), "k": str(all_options()["k"].default)},
)
def evaluate(
    comparison: Comparison,
    test: Test,
    origin: Origin,
    options: ModelOptions,
    reading: ReadOptions,
    sharing: Sharing,
    destination: Destination,
) -> None:
    """Measure models on held-out rows, beside popularity.

    \b
    Examples:
      cfrec evaluate --demo --split kfold
      cfrec evaluate --data ratings.csv --algo usercf,itemcf --k 5,20,80 --report out.html
    """
    from cfrec.evaluation.judge import make_rules
    from cfrec.evaluation.report import html_report, verdict
    from cfrec.evaluation.scoring import compare, entries_for

    algos = options.pop("algo", [RATER.algo] if "objective" in options else COMPARED)
    entries = entries_for(algos, options.pop("k", None), options)
    rules = make_rules(test.n, options, comparison.fallback, test.include_seen)
    models, seed = [entry.settings for entry in entries], options.get("seed", 0)
    data, folds = test.load(origin, reading, models, seed, bool(comparison.fallback))
    report = comparison.report
    with replacing(report) if report else nullcontext() as page, sharing.runner() as runner:
        results = compare(folds, entries, rules, runner)
        rows = [result.row for result in results]
        if page:
            sizes = data.interactions
            about = (
                f"{origin}: {len(sizes):,} interactions of {len(sizes.users):,} users with "
                f"{len(sizes.items):,} items. Tested on {rows[0]['users']:,} lists, against "
                f"{test.test or test}, with seed {seed}."
            )
            page.write(
                html_report(results, test.n, about, _command(origin)).encode(errors="replace")
            )
    destination.write(list(rows[0]), [tuple(row.values()) for row in rows])
    if len(rows) > 1:
        progress.note(verdict(results, test.n))


def _command(origin: Origin) -> str:
    typed = click.get_current_context().meta["cfrec.arguments"]
    implied = [] if origin.data or origin.demo else origin.data_words()
    return shlex.join(["cfrec", "evaluate", *implied, *typed])
