"""A command from a function whose parameters are groups of options."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from inspect import get_annotations
from itertools import pairwise
from typing import Any, ClassVar

import click
from click.core import ParameterSource

from cfrec import machine, progress
from cfrec.cli.terminal import TerminalReporter, printable
from cfrec.errors import CfrecError, UsageError, listed, spelled
from cfrec.files import MODEL, check_extension, check_targets
from cfrec.jit import choice
from cfrec.models import registry
from cfrec.options import Option, Options, flag, option

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


class ModelOptions(dict[str, Any]):
    """The options of any model that were given, with `algo`."""

    declared: ClassVar = registry.all_options()

    def __init__(self, **values: Any) -> None:
        super().__init__(values)
        for name, value in values.items():  # also those that the model will not be asked about
            for each in value if isinstance(value, list) else [value]:
                self.declared[name].checked(each)


class Quiet(Options):
    title = "Output"

    quiet: bool = option(False, None, "Show no progress, notes or summary.", short="-q")


def command(
    without: Collection[str] = (), several: Mapping[str, str] = {}
) -> Callable[[Callable[..., None]], "Command"]:
    """The command does `without` some options. Those in `several` take lists, and any default
    that it has for them.
    """
    return lambda function: Command(function, without, several)


def protect(inputs: Iterable[str], loaded: bool = True) -> None:
    """Refuse an output of this command that would replace one of these inputs, or mislead."""
    outputs = click.get_current_context().meta["cfrec.outputs"]
    check_targets([path for path, _ in outputs], inputs)
    for path, extensions in outputs:
        if loaded or not os.path.exists(path):  # it may yet turn out to be an input
            check_extension(path, extensions)


def as_flags(message: str, others: Mapping[str, str] = {}) -> str:
    """With its options spelled as this command takes them, but for the `others`."""
    running = click.get_current_context().command
    assert isinstance(running, Command)
    return running.spelled(message, others)


def saves_a_model() -> bool:
    context = click.get_current_context(silent=True)
    return any(
        own == MODEL for _, own in (context.meta if context else {}).get("cfrec.outputs", ())
    )


class Command(click.Command):
    def __init__(
        self, function: Callable[..., None], without: Collection[str], several: Mapping[str, str]
    ) -> None:
        self._function, self._groups = function, get_annotations(function)
        del self._groups["return"]
        self._options: dict[str, Option] = {
            name: each
            for group in (*self._groups.values(), choice.EngineOption, Quiet)
            for name, each in group.declared.items()
            if name not in without
        }
        self._several = several
        super().__init__(function.__name__, help=function.__doc__)
        del self.params

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        return self._parameters(self._options)

    def _parameters(self, names: Iterable[str]) -> list[click.Parameter]:
        return [_parameter(self._options[name], self._several.get(name)) for name in names]

    def invoke(self, ctx: click.Context) -> None:
        progress.reporter = TerminalReporter(ctx.params["quiet"], self.spelled)
        try:
            groups = {name: self._given(ctx, group) for name, group in self._groups.items()}
            self._check_files(ctx)
            machine.may_fork_unasked = ctx.params.get("jobs") != 1
            choice.set_engine(ctx.params.get("engine"))
            self._function(**groups)
            if choice.would_have_helped():
                progress.note(
                    "The fast extra would speed this up: pip install '.[fast]' in a checkout."
                )
        except UsageError as error:
            hint = f"\nTry 'cfrec {self.name} --help' for help."
            raise click.UsageError(self.spelled(error.text) + hint, None) from error
        except CfrecError as error:
            raise click.ClickException(self.spelled(error.text)) from error

    def _given(self, ctx: click.Context, group: Any) -> Any:
        return group(**{name: ctx.params[name] for name in group.declared if _is_typed(ctx, name)})

    def _check_files(self, ctx: click.Context) -> None:
        """Before any work is done."""
        inputs: list[str] = []
        outputs = ctx.meta["cfrec.outputs"] = []
        for name, each in self._options.items():
            value = ctx.params.get(name, each.default)
            if each.writes and value is not None:
                outputs.append((value, each.writes))
            elif each.metavar in ("FILE", "PATH") and value and (value == "-" or not each.renewed):
                inputs += value if each.repeatable else [value]
        if inputs.count("-") > 1:
            raise UsageError("Only one option can read standard input.")
        protect(inputs, loaded=False)

    def spelled(self, message: str, others: Mapping[str, str] = {}) -> str:
        def spell(name: str, value: str) -> str:
            if name in others:
                return others[name]
            if value in ("True", "False"):
                takes_value = name in self._options and self._options[name].metavar
                value = ("yes" if value == "True" else "no") if takes_value else ""
            bare = re.fullmatch(r"'([\w./-]+)'", value)  # else the quotes serve the shell too
            return f"{flag(name)} {bare[1] if bare else value}".strip()

        return printable(spelled(message, spell))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(_section(self._options.get(str(param.name))), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["cfrec.arguments"] = list(args)  # for a report to say how it was made
        try:
            rest = self._parsed(ctx, args)
        except click.UsageError as error:
            if "--data" in args and "extra argument" in error.message:  # as from --data *.csv
                ctx.fail(f"{error.message}. To read several files, put --data before each.")
            raise
        # Each word with two dashes is at most one option, and each letter after one dash.
        most = sum(1 if word[:2] == "--" else len(word) - 1 for word in args if word[:1] == "-")
        if most > sum(_is_typed(ctx, name) for name in ctx.params) and not ctx.resilient_parsing:
            self._settle_repeats(ctx, args)
        return rest

    def _parsed(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Making every parameter is a twentieth of a quick run. Only help and errors need all."""
        words = {word.partition("=")[0] for word in args}
        needed = (
            name
            for name, each in self._options.items()
            if flag(name) in words or each.short or each.positional or each.default is ...
        )
        if not ctx.resilient_parsing and words.isdisjoint(ctx.help_option_names):
            plain = click.Command(None, params=self._parameters(needed), add_help_option=False)
            with suppress(click.UsageError):
                return plain.parse_args(ctx, self._in_full(args))
        return super().parse_args(ctx, list(args))

    def _in_full(self, args: list[str]) -> list[str]:
        """For a short option, click first makes an error about a long one, which loads difflib."""
        long = {each.short: flag(name) for name, each in self._options.items() if each.short}
        switches = {flag(name) for name, each in self._options.items() if each.metavar is None}
        words = list(args)
        if "--" in args:
            return words
        for at, (before, word) in enumerate(pairwise(["", *args])):
            if before in switches or not before.startswith("-"):
                words[at] = long.get(word, word)
        return words

    def _settle_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """click keeps only an option's last value. Merge lists, and refuse a contradiction."""
        params = self._parameters(self._options)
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


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        match = re.fullmatch(r"(?i)(\d+\.?\d*(?:e-?\d+)?) *(s|min|h|d|w|y)", str(value).strip())
        if not match:
            self.fail(f"{value!r} needs a number and a unit (s, min, h, d, w or y), as in 30d.")
        return float(match[1]) * _SECONDS[match[2].lower()]


class Path(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Unlike click's own, it looks for no translations."""

    name = "path"

    def __init__(self, may_be_folder: bool) -> None:
        self._may_be_folder = may_be_folder

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not self._may_be_folder and value != "-" and os.path.isdir(value):
            self.fail(f"File {click.format_filename(value)!r} is a directory.")
        return value

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return click.Path().shell_complete(ctx, param, incomplete)


class Several(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """Values separated by commas. "none" is an option that is not set."""

    name = "list"

    def __init__(self, each: Any, may_be_none: bool = False) -> None:
        self._each, self._none = each, ["none"] * may_be_none

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        parts = (part.strip() for part in str(value).split(","))
        values = (None if p in self._none else self._each.convert(p, param, ctx) for p in parts)
        return list(dict.fromkeys(values))

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        done, comma, last = incomplete.rpartition(",")
        items = self._each.shell_complete(ctx, param, last)
        return [type(item)(done + comma + item.value) for item in items]


def _is_typed(ctx: click.Context, name: str) -> bool:
    return ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE


def _parameter(declared: Option, several_by_default: str | None) -> click.Parameter:
    metavar, default, help = declared.metavar, declared.default, declared.help
    kind: Any = click.types.convert_type(declared.kind)
    if declared.choices:
        kind, metavar = click.Choice(declared.choices), metavar or "|".join(declared.choices)
    elif metavar in ("FILE", "PATH"):
        kind = Path(may_be_folder=metavar == "PATH")
    elif metavar == "TIME":
        kind = Duration()
    if declared.positional:
        count = -1 if declared.repeatable else 1
        return click.Argument([declared.name], True, metavar=metavar, type=kind, nargs=count)
    form: dict[str, Any] = {"is_flag": True} if metavar is None else {}
    if several_by_default is not None:
        if metavar is None:
            metavar, default, form = "[yes,no]", None, {"is_flag": False, "flag_value": "yes"}
        else:
            metavar, default = f"{metavar},...", several_by_default or default
        kind = Several(kind, may_be_none=declared.default is None)
    return click.Option(
        [*declared.short.split(), flag(declared.name)],
        metavar=metavar,
        help=help + " Repeatable." * declared.repeatable,
        type=kind,
        multiple=declared.repeatable,
        shell_complete=_complete_item if metavar == "ITEM" or declared.name == "item" else None,
        show_default=default not in (None, (), ...) and not declared.writes,
        **form,
        **({"required": True} if default is ... else {"default": default}),
    )


def _complete_item(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from cfrec.cli.completion import offers

    return offers({name: ctx.params[name] for name in ctx.params if _is_typed(ctx, name)}, typed)


def _section(declared: Option | None) -> str:
    if declared is None or declared.title:
        return declared.title if declared else Quiet.title
    models = registry.models_with(declared.name)
    if len(models) in (0, len(registry.MODELS)):
        return "Model"
    extras = sorted({registry.MODELS[algo].extra for algo in models} - {""})
    return f"For {' and '.join(models)}" + "".join(f", with the {name} extra" for name in extras)
