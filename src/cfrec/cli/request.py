"""What the shared options ask for: the data, and a recommender of it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from cfrec.cli.command import ModelOptions, protect, saves_a_model
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, UsageError, named
from cfrec.loading import load
from cfrec.models import registry
from cfrec.models.settings import Settings
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import Source, demo_path, named_together

if TYPE_CHECKING:
    from cfrec.recommender import Recommender

FEATURE_FILES = "user_features", "item_features"
_BESIDE_A_MODEL = {"encoding", "catalog"}


class Origin(Options):
    title = "Data"

    data: tuple[str, ...] = option(
        (),
        "PATH",
        "A ratings file, a MovieLens folder or zip, or - for standard input; several are one log. "
        "Default: $CFREC_DATA, or else ./ratings.csv.",
    )
    demo: bool = option(False, None, "Use the built-in toy set.")
    model: str | None = option(None, "FILE", "Use a model saved by fit or tune.")
    no_cache: bool = option(False, None, "Neither read nor write the cache.")
    no_features: bool = option(
        False, None, "Give a model of features the ids alone: plain matrix factorization."
    )

    def check(self) -> None:
        self.one_of("data", "demo", "model")

    def paths(self) -> Sequence[str]:
        if self.demo or self.data:
            return self.data or [demo_path()]
        path = os.environ.get("CFREC_DATA")
        if not path and not os.path.exists("ratings.csv"):
            raise DataError(
                "No data: there is no ./ratings.csv. Use --data PATH for your own file, --demo for "
                "the toy set, or --model FILE; or get MovieLens with: "
                "cfrec download ml-latest-small"
            )
        return [path or "ratings.csv"]

    def data_words(self) -> list[str]:
        """The words that name the data on a command line."""
        return ["--demo"] if self.demo else [w for path in self.paths() for w in ("--data", path)]

    def __str__(self) -> str:
        return "The toy set" if self.demo else named_together(list(map(Source, self.paths())))


def dataset(
    origin: Origin,
    reading: ReadOptions,
    models: Sequence[Settings] = (),
    times: bool | Literal["if readable"] = False,
    min_rating: float | None = None,
    whole: bool = True,
) -> Dataset:
    """The data as these models need it."""
    if origin.model:
        return _saved(origin, reading, whole=True).data
    times = times or any(settings.needs_times for settings in models)
    if times is True and origin.demo:
        raise DataError("This needs times, and the toy set has none. Use --data.")
    if not times and any(settings.uses_times for settings in models):
        times = "if readable"
    for settings in models:
        registry.model_class(settings.algo)  # a missing extra is reported before a long read
    features = any(settings.uses_features for settings in models)
    about = [name for name in FEATURE_FILES if name in reading.changed()]
    if about and origin.no_features:
        raise UsageError(f"Use only one of {named(about[0])} and --no-features.")
    for name in about + ["no_features"] * origin.no_features if not features else ():
        users = (algo for algo, each in registry.MODELS.items() if each.settings.uses_features)
        raise UsageError(f"{named(name)} is for --algo {' or '.join(users)}.")
    data = load(
        origin.paths(),
        times=times,
        features=features and not origin.no_features,
        min_rating=min_rating,
        updatable=saves_a_model(),
        cache=False if origin.no_cache else whole or "lazily",
        **reading.changed(),
    )
    protect(data.inputs)
    return data


def recommender(
    origin: Origin, reading: ReadOptions, options: ModelOptions, whole: bool = False
) -> "Recommender":
    """`whole` says that most of the data will be read, so all of it is verified first."""
    from cfrec.recommender import Recommender

    if origin.model:
        return _as_asked(_saved(origin, reading, whole), origin.model, options)
    settings = registry.make_settings(**options)
    return Recommender(
        dataset(origin, reading, [settings], False, settings.least_liked, whole), settings
    )


def _saved(origin: Origin, reading: ReadOptions, whole: bool) -> "Recommender":
    from cfrec.store.model_file import open_model

    for name in reading.changed().keys() - _BESIDE_A_MODEL | origin.changed().keys() & {
        "no_features"
    }:
        raise UsageError(
            f"{named(name)} is for reading --data, and a model has been read already. "
            "Leave it out, or fit the model again with it."
        )
    protect([])
    saved = open_model(str(origin.model), lazy=not whole)
    return saved.with_catalog(reading.catalog, reading.encoding) if reading.catalog else saved


def _as_asked(saved: "Recommender", path: str, options: ModelOptions) -> "Recommender":
    fitted, lowered = saved.settings, {}
    for name, value in options.items():
        if name != "algo" and name not in fitted.declared:
            registry.make_settings(fitted.algo, **{name: value})  # refuses what has no meaning
        elif name in fitted.upper_limits and value < fitted.in_effect(name):
            lowered[name] = value
        elif name == "seed" and name in fitted.after_fit:
            continue
        elif value != (own := fitted.in_effect(name)):
            unset = own is None or own is False
            has = f"without {named(name)}" if unset else f"with {named(name, own)}"
            raise UsageError(
                f"{named(name)} contradicts {path}, which was fitted {has}. "
                "Leave the option out, or fit another model."
            )
    return saved.under(fitted.replace(**lowered)) if lowered else saved
