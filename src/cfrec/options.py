"""How an option is declared: once, as a typed field of a group.

    class Reach(Options):
        k: int = option(30, "K", "Neighbours for each item.", low=1)

The flag, its help and default, the checks and the Python keyword all follow from that line.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from math import inf
from types import NoneType
from typing import Any, ClassVar, Literal, Self, dataclass_transform, get_args, get_origin

from cfrec.errors import UsageError, named


class Option:
    """The field's annotation gives the type, or the choices. `default` is ... where a value is
    required. `metavar` is None for a flag, and "" to show the choices.

    `steps` are the values that `tune` tries, in order, or a function that gives them for a model.
    It takes the options with the lowest `turn` first. An option that names a file to write has
    that file's extensions in `writes`. An input that the output may replace is `renewed`.
    """

    name = title = ""
    kind: Any = str
    repeatable = False

    def __init__(
        self,
        default: Any,
        metavar: str | None,
        help: str,
        *,
        low: float = -inf,
        high: float = inf,
        steps: Sequence[Any] | Callable[[Any], Sequence[Any]] = (),
        turn: int = 5,
        choices: Iterable[str] = (),
        short: str = "",
        writes: Sequence[str] = (),
        positional: bool = False,
        renewed: bool = False,
    ) -> None:
        self.default, self.metavar, self.help, self.short = default, metavar, help, short
        self.low, self.high, self.steps, self.turn, self.writes = low, high, steps, turn, writes
        self.choices, self.positional = tuple(choices), positional
        self.renewed = renewed

    def __set_name__(self, group: type["Options"], name: str) -> None:
        self.name, self.title = name, group.title
        kind: Any = group.__annotations__[name]
        if NoneType in get_args(kind):
            (kind,) = set(get_args(kind)) - {NoneType}
        self.repeatable = get_origin(kind) is tuple
        kind = get_args(kind)[0] if self.repeatable else kind
        self.choices = get_args(kind) if get_origin(kind) is Literal else self.choices
        self.kind = str if self.choices else kind

    def checked(self, value: Any) -> Any:
        """The value as the field's type. None stands for the default."""
        if value is None:
            return self.default
        return tuple(map(self._checked, value)) if self.repeatable else self._checked(value)

    def _checked(self, value: Any) -> Any:
        value = value.item() if hasattr(value, "item") else value  # numpy's scalars
        if self.choices:
            fits, wanted = value in self.choices, f"one of {', '.join(self.choices)}"
        elif self.kind in (bool, str):
            fits, wanted = self.kind is str or value in (True, False), "True or False"
        else:
            fits = isinstance(value, (int, self.kind)) and self.low <= value <= self.high
            fits = fits and abs(value) < inf
            wanted = f"a {'whole' if self.kind is int else 'finite'} number"
            if self.low > -inf:
                to = f" from {self.low:g} to {self.high:g}"
                wanted += to if self.high < inf else f", at least {self.low:g}"
        if not fits:
            raise UsageError(f"{named(self.name)} must be {wanted}, not {value!r}.")
        return self.kind(value)


option: Callable[..., Any] = Option  # so that a field's annotation stands as its type


@dataclass_transform(kw_only_default=True, frozen_default=True)
class Options:
    """A group of options, with a checked value for each."""

    title: ClassVar[str] = ""  # its section of --help; a model's options are grouped by model
    declared: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        groups = (base for base in reversed(cls.__mro__) if base not in (object, Options))
        fields = (value for group in groups for value in vars(group).values())
        cls.declared = {field.name: field for field in fields if isinstance(field, Option)}

    def __init__(self, **values: Any) -> None:
        for name in values.keys() - self.declared:
            raise UsageError(f"No option is called {name!r}. Use: {', '.join(self.declared)}.")
        for name, field in self.declared.items():
            vars(self)[name] = field.checked(values.get(name))
        self.check()

    def check(self) -> None:
        """Refuse values that mean nothing together."""

    def one_of(self, *names: str, required: bool = False) -> str:
        """Which of these options is set, as only one may be."""
        chosen = [name for name in names if name in self.changed()]
        if len(chosen) > 1:
            raise UsageError(f"Use only one of {' and '.join(map(named, chosen))}.")
        if required and not chosen:
            raise UsageError(f"Give one of {', '.join(map(named, names))}.")
        return chosen[0] if chosen else ""

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared}

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        return {name: v for name, v in self.values().items() if v != self.declared[name].default}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.values() | changes)

    def words(self, without: Container[str] = ()) -> list[str]:
        """The command-line words that give these values."""
        words = []
        for name, value in sorted(self.changed().items(), key=lambda pair: pair[0] == "seed"):
            if name in without:
                continue
            field = self.declared[name]
            if field.metavar == "TIME":
                value = f"{value / 86400:.0f}d" if value % 86400 == 0 else f"{as_text(value)}s"
            words += [flag(name)] if field.metavar is None else [flag(name), as_text(value)]
        return words

    def __eq__(self, other: object) -> bool:
        return repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.values()})"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_text(value: object) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0" if isinstance(value, float) else "")
