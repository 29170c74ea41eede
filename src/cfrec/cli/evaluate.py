import shlex
from contextlib import nullcontext
from typing import Literal

import click

from cfrec import progress
from cfrec.cli.command import ModelOptions, as_flags, command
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
    several=dict.fromkeys(all_options(), "") | {"algo": ",".join(COMPARED)},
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

    Every model option takes a list, and each combination gets a row.

    \b
    Examples:
      cfrec evaluate --demo --split kfold
      cfrec evaluate --data ratings.csv --algo usercf,itemcf --k 5,20,80 --report out.html
      cfrec evaluate --demo --damping none,log --binary yes,no
    """
    from cfrec.evaluation.entries import entries_for
    from cfrec.evaluation.judge import make_rules
    from cfrec.evaluation.scoring import compare
    from cfrec.evaluation.verdict import verdict

    algos = options.pop("algo", [RATER.algo] if "objective" in options else COMPARED)
    entries = entries_for(algos, options)
    rules = make_rules(test.n, options, comparison.fallback, test.include_seen)
    models, seed = [entry.settings for entry in entries], options.get("seed", [0])[0] or 0
    data, folds = test.load(origin, reading, models, seed, bool(comparison.fallback))
    report = comparison.report
    with replacing(report) if report else nullcontext() as page, sharing.runner() as runner:
        results = compare(folds, entries, rules, runner)
        rows = [result.row for result in results]
        said = verdict(results, test.n) if rows[1:] else ""
        if page:
            from cfrec.evaluation.report import html_report

            sizes = data.interactions
            about = (
                f"{origin}: {len(sizes):,} interactions of {len(sizes.users):,} users with "
                f"{len(sizes.items):,} items. Tested on {rows[0]['users']:,} lists, against "
                f"{test.test or test}, with seed {seed}."
            )
            html = html_report(results, test.n, about, as_flags(said), _command(origin))
            page.write(html.encode(errors="replace"))
    destination.write(list(rows[0]), [tuple(row.values()) for row in rows])
    if said:
        progress.note(said)


def _command(origin: Origin) -> str:
    typed = click.get_current_context().meta["cfrec.arguments"]
    implied = [] if origin.data or origin.demo else origin.data_words()
    return shlex.join(["cfrec", "evaluate", *implied, *typed])
