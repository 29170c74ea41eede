"""Options that several commands share, in the groups that --help shows."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

import click

from cfrec import progress
from cfrec.cli.formats import FORMATS
from cfrec.cli.terminal import TerminalReporter
from cfrec.data.options import READING_CHOICES
from cfrec.errors import listed
from cfrec.settings import ALGOS, CHOICES

FILE = click.Path(dir_okay=False, readable=False, allow_dash=True)
COUNT = click.IntRange(min=1)
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


class Option(click.Option):
    section = "Options"

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {"required": "required"} if self.required else {}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(getattr(param, "section", "Output"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["cfrec.arguments"] = list(args)  # for a report to say how it was made
        try:
            rest = super().parse_args(ctx, list(args))
        except click.UsageError as error:
            if "--data" in args and "extra argument" in error.message:  # as from --data *.csv
                ctx.fail(f"{error.message}. To read several files, put --data before each.")
            raise
        if not ctx.resilient_parsing:
            self._settle_repeats(ctx, args)
        return rest

    def _settle_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """click keeps only an option's last value. Merge lists, and refuse a contradiction."""
        params = list(map(copy, self.params))
        single = [
            p for p in params if isinstance(p, click.Option) and not (p.is_flag or p.multiple)
        ]
        for param in single:
            param.multiple = True
        typed, _, _ = click.Command(None, params=params).make_parser(ctx).parse_args(list(args))
        for param in single:
            name = str(param.name)
            if len(texts := typed.get(name, ())) < 2:
                continue
            if isinstance(param.type, Several):
                ctx.params[name] = param.type.convert(",".join(texts), param, ctx)
            elif len({param.type.convert(text, param, ctx) for text in texts}) > 1:
                ctx.fail(f"{param.opts[-1]} takes one value, but got {listed(texts)}. Keep one.")

    def invoke(self, ctx: click.Context) -> Any:
        progress.reporter = TerminalReporter(ctx.params.pop("quiet", False))
        return super().invoke(ctx)


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        match = re.fullmatch(r"(?i)(\d+\.?\d*(?:e-?\d+)?) *(s|min|h|d|w|y)", str(value).strip())
        if not match:
            self.fail(f"{value!r} needs a number and a unit (s, min, h, d, w or y), as in 30d.")
        return float(match[1]) * _SECONDS[match[2].lower()]


class Several(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Values separated by commas."""

    name = "list"

    def __init__(self, each: Any) -> None:
        self._each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        parts = (part.strip() for part in str(value).split(","))
        return list(dict.fromkeys(self._each.convert(part, param, ctx) for part in parts))

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        done, comma, last = incomplete.rpartition(",")
        items = self._each.shell_complete(ctx, param, last)
        return [type(item)(done + comma + item.value) for item in items]


def option(names: str, metavar: str | None, help: str, **more: Any) -> Option:
    """A flag if there is no `metavar`. What is not given is None, so models can check the rest."""
    if metavar is None:
        more["is_flag"] = True
    if not more.get("multiple") and not more.get("required"):
        more.setdefault("default", None)
    return Option(names.split(), metavar=metavar, help=help, **more)


def choice(name: str, choices: Iterable[str], help: str) -> Option:
    return option(name, "|".join(choices), help, type=click.Choice(list(choices)))


def section(title: str, *options: Option) -> list[Option]:
    for each in options:
        each.section = title
    return list(options)


def command(*sections: Iterable[click.Parameter]) -> Callable[[Callable[..., None]], Command]:
    return click.command(cls=Command, params=[param for params in sections for param in params])


def without(options: list[Option], *names: str) -> list[Option]:
    return [each for each in options if each.name not in names]


DATA = section(
    "Data",
    option(
        "--data",
        "PATH",
        "A ratings file, a MovieLens folder or zip, or - for standard input. "
        "Repeat it to read several as one log. Default: $CFREC_DATA, or else ./ratings.csv.",
        multiple=True,
        type=click.Path(readable=False, allow_dash=True),
    ),
    option("--demo", None, "Use the built-in toy set."),
    option("--model", "FILE", "Use a model saved by fit or tune.", type=FILE),
    option("--catalog", "FILE", "Item ids with their titles and genres.", type=FILE),
    option("--no-cache", None, "Neither read nor write the cache."),
)
READING = section(
    "Reading (worked out from the file unless given)",
    option("--user-col", "COL", "The user column: a header name or a number from 1."),
    option("--item-col", "COL", "The item column."),
    option("--rating-col", "COL", "The rating column, or none."),
    option("--time-col", "COL", "The time column, or none."),
    option("--sep", "TEXT", "The separator, such as ';', tab or space."),
    option("--has-header", "yes|no", "Whether the first row names the columns.", type=bool),
    option("--quotes", "yes|no", 'Whether " encloses cells, or is plain text.', type=bool),
    option("--encoding", "NAME", "The encoding of the text files. Default: utf-8."),
    choice(
        "--layout",
        READING_CHOICES["layout"],
        "rows (default): an interaction a line. baskets: a basket a line. adjacency: a user and "
        "then its items. matrix: a user a line, an item a column.",
    ),
    choice("--date-order", READING_CHOICES["date_order"], "The order of the parts of 01/02/24."),
    choice(
        "--time-unit", READING_CHOICES["time_unit"], "Whether 45352 is a spreadsheet's day number."
    ),
    choice("--decimal", READING_CHOICES["decimal"], "The decimal mark, for numbers such as 1,234."),
    option("--fold-ids", None, "Take ids that differ only in case or Unicode form as one."),
    option("--skip-bad-lines", None, "Pass over bad rows and report how many."),
)
MODEL = section(
    "Model",
    option(
        "--algo", "NAME", "usercf (default), itemcf, popular, fm or ease.", type=click.Choice(ALGOS)
    ),
    option("--k", "K", "Neighbours for each user or item. Default: 30.", type=COUNT),
    option("--binary", None, "Count every rating as 1."),
    option("--min-rating", "X", "Leave out lower ratings; they still count as seen.", type=float),
    option("--log-scale", None, "Use ln(1 + rating), which suits play counts."),
    option("--half-life", "TIME", "Halve a weight for each such age, as in 90d.", type=Duration()),
    option(
        "--window", "TIME", "Count popularity over the last TIME only, as in 7d.", type=Duration()
    ),
    option("--seed", "S", "Seeds all that is random.", type=click.IntRange(0, 2**63)),
)
NEIGHBOURS = section(
    "Neighbours (usercf, itemcf)",
    choice("--similarity", CHOICES["similarity"], "The measure. Default: cosine."),
    option("--alpha", "A", "Asymmetric cosine: divide by N(a)^A N(b)^B. Default: 0.5.", type=float),
    option("--beta", "B", "The exponent of the neighbour's size. Default: 1 - A.", type=float),
    option("--shrink", "H", "Add H to the denominator, to distrust small overlaps.", type=float),
    option("--min-overlap", "C", "Neighbours must share at least C links.", type=COUNT),
    choice(
        "--damping",
        CHOICES["damping"],
        "Weigh a shared user or item by 1 / ln(1 + N) (log) or by 1 / N (linear).",
    ),
    option("--exponent", "Q", "Raise similarities to the power Q.", type=float),
    choice(
        "--normalize", CHOICES["normalize"], "itemcf: divide each row by its largest or its sum."
    ),
)
LEARNED = section(
    "Learned models (fm, ease; they need the models extra)",
    choice("--objective", CHOICES["objective"], "fm: rank items (default) or predict ratings."),
    option(
        "--factors",
        "F",
        "fm: the rank; 0 is the linear model. Default: 64, or 10 for ratings.",
        type=int,
    ),
    option("--iterations", "I", "fm: training passes. Default: 15, or 25 for ratings.", type=int),
    option(
        "--regularization", "L", "The penalty on weights. Default: fitted to the data.", type=float
    ),
    option("--user-features", "FILE", "fm: a table of user ids and their features.", type=FILE),
    option("--item-features", "FILE", "fm: a table of item ids and their features.", type=FILE),
    option("--no-features", None, "fm: use ids alone, which is plain matrix factorization."),
    option(
        "--max-items", "N", "ease: model only the N most popular items. Default: 10000.", type=COUNT
    ),
)
SETTINGS = [*MODEL, *NEIGHBOURS, *LEARNED]
WORKERS = section(
    "Workers",
    option(
        "--jobs",
        "N",
        "Processes to use. Default: all usable cores, if the job is big enough to gain.",
        type=COUNT,
    ),
    option("--scheduler", "ADDRESS", "Run on a Dask cluster, such as tcp://host:8786."),
    option("--shard", "I/N", "Do only every Nth user or item, starting at the Ith."),
)
OUTPUT = section(
    "Output",
    option(
        "--format",
        "NAME",
        "table, tsv, csv, json or jsonl. Default: a table on a terminal, the extension's "
        "format with -o, and otherwise tsv.",
        type=click.Choice(FORMATS),
    ),
    option("-o --output", "FILE", "Write to FILE, whole or not at all.", type=FILE),
    option("--no-header", None, "Leave out the row of column names."),
    option("-q --quiet", None, "Show no progress, notes or summary."),
)
QUIET = OUTPUT[-1:]
SAVE_AS = section(
    "Output", option("-o --output", "FILE", "The model file to write.", type=FILE, required=True)
)
