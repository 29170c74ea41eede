"""`cfrec clicks`: the commands of the click models."""

from importlib import import_module

import click

COMMANDS = "fit", "predict", "evaluate"


class Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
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
