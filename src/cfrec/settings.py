"""What decides a model's scores, with the defaults and the valid ranges."""

from math import inf, isfinite
from typing import Any, NamedTuple, get_args

from cfrec.errors import UsageError

NEIGHBOUR_ALGOS = ("usercf", "itemcf")
LEARNED_ALGOS = ("fm", "ease")
ALGOS = (*NEIGHBOUR_ALGOS, "popular", *LEARNED_ALGOS)

CHOICES = {
    "algo": ALGOS,
    "similarity": ("cosine", "jaccard"),
    "damping": ("none", "log", "linear"),
    "normalize": ("none", "max", "sum"),
    "objective": ("ranking", "rating"),
}
_RANGES = {
    "k": (1, inf),
    "min_rating": (-inf, inf),
    "alpha": (0, 1),
    "beta": (0, 1),
    "shrink": (0, 10_000),
    "min_overlap": (1, inf),
    "exponent": (0.01, 20),
    "half_life": (1e-6, inf),
    "window": (1e-6, inf),
    "factors": (0, 1024),
    "iterations": (1, 100_000),
    "regularization": (1e-9, 1e12),
    "seed": (0, 2**63),
    "max_items": (1, inf),
}

MEASURE_FIELDS = ("similarity", "alpha", "beta", "shrink", "min_overlap", "damping")
_USED_BY = {
    **dict.fromkeys((*MEASURE_FIELDS, "exponent"), NEIGHBOUR_ALGOS),
    "normalize": ("itemcf",),
    "log_scale": NEIGHBOUR_ALGOS,
    **dict.fromkeys(("objective", "factors", "iterations"), ("fm",)),
    "regularization": LEARNED_ALGOS,
    "max_items": ("ease",),
}


class Settings(NamedTuple):
    """Each field is the command-line option of the same name. Durations are in seconds."""

    algo: str = "usercf"
    k: int = 30
    binary: bool = False
    min_rating: float | None = None
    log_scale: bool = False
    half_life: float | None = None
    window: float | None = None
    similarity: str = "cosine"
    alpha: float = 0.5
    beta: float | None = None
    shrink: float = 0.0
    min_overlap: int = 1
    damping: str = "none"
    exponent: float = 1.0
    normalize: str = "none"
    objective: str = "ranking"
    factors: int | None = None
    iterations: int | None = None
    regularization: float | None = None
    seed: int = 0
    max_items: int | None = None

    @property
    def needs_times(self) -> bool:
        return self.half_life is not None or self.window is not None

    @property
    def least_liked(self) -> float | None:
        """A lower rating is seen, but no link. Only a model of ratings keeps dislikes."""
        return None if self.objective == "rating" else max(0.0, self.min_rating or 0.0)

    @property
    def neighbour_exponent(self) -> float:
        return 1 - self.alpha if self.beta is None else self.beta

    def changed(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {f: v for f, v in self._asdict().items() if v != self._field_defaults[f]}

    def as_options(self) -> list[str]:
        """The command-line words that give these settings."""
        words = []
        for field, value in {"algo": self.algo, **self.changed()}.items():
            text = str(value).removesuffix(".0")
            if field in ("half_life", "window"):
                text = f"{value / 86400:.0f}d" if value % 86400 == 0 else f"{text}s"
            words += [option_name(field)] if value is True else [option_name(field), text]
        return words


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def applies(field: str, algo: str) -> bool:
    return algo in _USED_BY.get(field, ALGOS)


def make_settings(**values: Any) -> Settings:
    """Settings that are in range and mean something together."""
    for field in values.keys() - Settings._fields:
        raise UsageError(f"No setting is called {field!r}. Use: {', '.join(Settings._fields)}.")
    # numpy's scalars become Python's, which a model file can hold.
    settings = Settings(**{f: v.item() if hasattr(v, "item") else v for f, v in values.items()})
    changed = settings.changed()
    for field, value in changed.items():
        _check_value(field, value)
        if not applies(field, settings.algo):
            raise UsageError(
                f"{option_name(field)} has no meaning for {settings.algo}. "
                f"Leave it out, or use --algo {' or '.join(_USED_BY[field])}."
            )
    if settings.similarity == "jaccard" and changed.keys() & {"alpha", "beta"}:
        raise UsageError("--alpha and --beta shape the cosine. Leave them out with jaccard.")
    if 0 < settings.neighbour_exponent < 0.009:
        raise UsageError("--beta (by default 1 - alpha) must be 0, or at least 0.01.")
    if settings.binary and settings.log_scale:
        raise UsageError("--binary leaves nothing for --log-scale to scale. Use one of them.")
    if settings.objective == "rating":
        for field in changed.keys() & {"binary", "log_scale", "half_life", "min_rating"}:
            raise UsageError(
                f"--objective rating predicts the ratings as they are: drop {option_name(field)}."
            )
    return settings


def _check_value(field: str, value: Any) -> None:
    if field in CHOICES and value not in CHOICES[field]:
        raise UsageError(f"{option_name(field)} must be one of: {', '.join(CHOICES[field])}.")
    if field in ("binary", "log_scale") and value not in (True, None):
        raise UsageError(f"{field} must be True or False, not {value!r}.")
    if field in _RANGES:
        low, high = _RANGES[field]
        kind = Settings.__annotations__[field]
        whole = int in (kind, *get_args(kind))
        numeric = isinstance(value, int) or (
            isinstance(value, float) and isfinite(value) and not whole
        )
        if not (numeric and low <= value <= high):
            span = f" from {low:g} to {high:g}" if high < inf else f", at least {low:g}"
            raise UsageError(
                f"{option_name(field)} must be a {'whole' if whole else 'finite'} number"
                f"{span if low > -inf else ''}, not {value!r}."
            )
