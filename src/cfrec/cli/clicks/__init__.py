"""`cfrec clicks`: the commands of the click models."""

import click

from cfrec.cli import LazyGroup


class Commands(LazyGroup):
    package, names = __name__, ("fit", "predict", "evaluate")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if command := super().get_command(ctx, cmd_name):
            command.name = f"clicks {cmd_name}"  # for its advice to ask for --help
        return command


@click.group(cls=Commands)
def clicks() -> None:
    """Learn the probability of a click from a log of what was shown.

    \b
    Examples:
      cfrec clicks evaluate --data shown.csv --label-col clicked
      cfrec clicks fit --data shown.csv --label-col clicked -o clicks.cfrec
      cfrec recommend --data orders.csv --user 7 --rerank clicks.cfrec --context device=phone
    """
