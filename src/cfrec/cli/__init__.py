"""The `cfrec` command: finds the subcommand, and turns failures into messages and exit codes."""

import os
import signal
import sys
from collections.abc import Collection
from importlib import import_module
from typing import Any

import click

from cfrec.cli.terminal import printable
from cfrec.errors import CfrecError
from cfrec.version import __version__

COMMANDS = {
    "recommend": "Recommend items to one user, or to all.",
    "similar": "List the most similar items, or users.",
    "explain": "Show why an item is recommended.",
    "search": "Find items by their titles.",
    "fit": "Save a model.",
    "update": "Add to a saved model, or erase from it.",
    "predict": "Predict ratings.",
    "evaluate": "Measure models on held-out rows.",
    "tune": "Find and save the best model.",
    "clicks": "Learn the probability of a click.",
    "stats": "Show what is in a file.",
    "download": "Fetch a MovieLens data set.",
    "cache": "Look at or empty the cache.",
}


class LazyGroup(click.Group):
    """Imports only the command that is run, from its module in `package`."""

    package: str
    names: Collection[str]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.names:
            return None
        command: click.Command = getattr(import_module(f"{self.package}.{cmd_name}"), cmd_name)
        return command


class Commands(LazyGroup):
    package, names = __name__, COMMANDS

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click looks for translations as it makes --help, which is 2% of a quick run."""
        self.add_help_option = not args or args[0] not in COMMANDS
        try:
            return super().parse_args(ctx, args)
        finally:
            self.add_help_option = True

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], COMMANDS, 1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Try '{c}'." for c in close))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CfrecError as error:
            failure = click.UsageError if isinstance(error, ValueError) else click.ClickException
            raise failure(printable(str(error))) from error
        except MemoryError as error:
            smaller = "log or --rank" if ctx.invoked_subcommand == "clicks" else "--k or --jobs 1"
            raise click.ClickException(f"Out of memory. Try a smaller {smaller}.") from error
        except BrokenPipeError:
            ctx.exit(141)  # as the shell reports a program that SIGPIPE ended
        except KeyboardInterrupt:
            ctx.exit(130)


def _show_version(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    """`click.version_option` would look for translations on every run."""
    if is_asked and not ctx.resilient_parsing:
        click.echo(f"cfrec {__version__}")
        ctx.exit()


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option(
    "--version",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_show_version,
    help="Show the version and exit.",
)
def cli() -> None:
    """Exact recommendations from a file of who rated, bought or played what.

    \b
    Examples:
      cfrec recommend --demo --user 0
      cfrec recommend --data ratings.csv --user 360 --k 30 --n 10
    """


def main() -> None:
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as under nohup
            signal.signal(stop, lambda number, _: sys.exit(128 + number))  # so that cleanup runs
    # Threads gain the learned models little, and would make their last digits vary by machine.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    try:
        cli(prog_name="cfrec", windows_expand_args=False)  # *, ~ and % may be part of an id
    except OSError as error:  # such as help that meets a full disk
        click.echo(f"Error: {printable(str(error))}", err=True)
        os._exit(1)
    except SystemExit as end:
        if isinstance(end.code, int) and end.code > 128:  # do not wait for threads in machine code
            os._exit(end.code)
        raise
