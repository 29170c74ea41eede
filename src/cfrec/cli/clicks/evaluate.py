import shlex
from contextlib import nullcontext
from typing import Any, ClassVar

import click

from cfrec import progress
from cfrec.cli.clicks.logs import Lessons, Reading
from cfrec.cli.command import command, protect
from cfrec.cli.output import Destination
from cfrec.clicks.options import ALGOS, Plan, Roles, Settings, reading_of
from cfrec.errors import UsageError
from cfrec.files import PAGE, replacing
from cfrec.options import option
from cfrec.reading.sources import Source, locate_all, named_together


class Inputs(Lessons):
    test: str | None = option(None, "FILE", "Test on this file, and train on all of --data.")


class Models(dict[str, Any]):
    """The options of any click model that were given."""

    declared: ClassVar = Settings.declared


class Outputs(Destination):
    report: str | None = option(
        None, "FILE", "Also write an HTML page with ROC and calibration curves.", writes=PAGE
    )

    def check(self) -> None:
        if self.report == "-":
            raise UsageError("--report needs a file of its own.")


@command(several={"algo": ",".join(ALGOS)})
def evaluate(
    inputs: Inputs, plan: Plan, roles: Roles, options: Models, reading: Reading, outputs: Outputs
) -> None:
    """Measure click models on held-out rows, beside the base rate.

    \b
    Example:
      cfrec clicks evaluate --data shown.csv --algo lr,ffm --split time --report clicks.html
    """
    from cfrec.clicks.comparing import compare, settings_for
    from cfrec.clicks.report import html_report, verdict

    models = settings_for(options.pop("algo", ALGOS), options)
    protect(each.ratings.path for each in locate_all(inputs.data))
    with replacing(outputs.report) if outputs.report else nullcontext() as page:
        dialect = reading_of(reading)
        results = compare(inputs.data, inputs.test, inputs.valid, models, plan, roles, dialect)
        rows = [result.row for result in results]
        if page:
            about = (
                f"{named_together(list(map(Source, inputs.data)))}: tested on {rows[0]['rows']:,} "
                f"rows, which are {inputs.test or plan}, with seed {models[0].seed}."
            )
            typed = click.get_current_context().meta["cfrec.arguments"]
            command = shlex.join(["cfrec", "clicks", "evaluate", *typed])
            page.write(html_report(results, about, command).encode(errors="replace"))
    outputs.write(list(rows[0]), [tuple(row.values()) for row in rows])
    progress.note(verdict(results))
