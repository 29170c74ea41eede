"""The rows of a comparison: each model under every combination of the values that it takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.errors import UsageError, counted
from cfrec.models import registry
from cfrec.models.registry import BIASES, POPULAR
from cfrec.models.settings import Settings

MOST_ROWS = 1000


class Entry(NamedTuple):
    label: str
    settings: Settings
    with_features: bool = True


def several(value: Any) -> list[Any]:
    """One value or a list of them, as a list."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def entries_for(algos: str | Sequence[str], values: Mapping[str, Any]) -> list[Entry]:
    """Plain popularity first; then the models asked for. Any value may be a list."""
    names = algos.split(",") if isinstance(algos, str) else algos
    grids = [
        (algo, {name: several(value) for name, value in own.items()})
        for algo, own in zip(names, registry.shared_out(names, values))
    ]
    if (rows := sum(prod(map(len, grid.values())) for _, grid in grids)) > MOST_ROWS:
        raise UsageError(
            f"That is {rows:,} combinations, and the limit is {MOST_ROWS:,}. "
            "Give fewer values, or let tune search."
        )
    chosen = dict.fromkeys(settings for grid in grids for settings in _combinations(*grid))
    return with_baselines([Entry(settings.algo, settings) for settings in chosen])


def with_baselines(entries: list[Entry]) -> list[Entry]:
    if not entries:
        raise UsageError("Name at least one model and one k.")
    lowest = min((entry.settings for entry in entries), key=lambda each: each.least_liked or 0)
    plain = Entry(POPULAR.algo, POPULAR.replace(min_rating=lowest.min_rating))
    baselines = [plain]
    if any(entry.settings.predicts_ratings for entry in entries):
        baselines.append(Entry("bias", BIASES, with_features=False))
    return baselines + [e for e in entries if e.settings.fit_key() != plain.settings.fit_key()]


def _combinations(algo: str, grid: dict[str, list[Any]]) -> Iterator[Settings]:
    """Values that mean nothing together are passed over, if each has a row of its own."""
    names = sorted(grid, key=lambda name: name == "k")  # so that a sweep of k stays together
    refused: list[tuple[set[tuple[str, Any]], UsageError]] = []
    used: set[tuple[str, Any]] = set()
    for values in product(*map(grid.__getitem__, names)):
        pairs = list(zip(names, map(repr, values)))
        try:
            yield registry.make_settings(algo, **dict(zip(names, values)))
            used.update(pairs)
        except UsageError as error:
            refused.append((set(pairs), error))
    for own, refusal in refused:
        if not own <= used:
            raise refusal
    if refused:
        progress.note(f"Left out {counted(len(refused), 'row')} of {algo}: {refused[0][1].text}")
