"""The models by name. No other module knows one model from another."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from cfrec.errors import CfrecError, UsageError, missing_extra, named
from cfrec.models.again import Again, AgainSettings
from cfrec.models.auto import AutoSettings
from cfrec.models.base import Model
from cfrec.models.ease import EASESettings
from cfrec.models.fm import FMSettings
from cfrec.models.itemcf import ItemCF, ItemCFSettings
from cfrec.models.next import Next, NextSettings
from cfrec.models.popular import Popular, PopularSettings
from cfrec.models.settings import Settings
from cfrec.models.usercf import UserCF, UserCFSettings
from cfrec.options import Option


class Registered:
    """`model` is a dotted name if importing it takes an extra, or much time."""

    def __init__(self, settings: type[Settings], model: type[Model[Any]] | str, extra: str) -> None:
        self.settings, self.model, self.extra = settings, model, extra


MODELS: dict[str, Registered] = {}


def register(settings: type[Settings], model: type[Model[Any]] | str, extra: str = "") -> None:
    MODELS[settings.algo] = Registered(settings, model, extra)


register(UserCFSettings, UserCF)
register(ItemCFSettings, ItemCF)
register(PopularSettings, Popular)
register(NextSettings, Next)
register(AgainSettings, Again)
register(AutoSettings, "cfrec.models.auto.model.Auto")
register(FMSettings, "cfrec.models.fm.model.FM", "models")
register(EASESettings, "cfrec.models.ease.model.EASE", "models")

DEFAULT = UserCFSettings.algo
COMPARED = UserCFSettings.algo, ItemCFSettings.algo  # by `evaluate`, unless others are named
POPULAR = PopularSettings()  # the baseline and the fallback
BLEND = AutoSettings.algo  # what to try when nothing beats the baseline
RATER = FMSettings(objective="rating")  # what `predict` trains
BIASES = RATER.replace(factors=0)  # the baseline of ratings
COMPARER = ItemCFSettings()  # answers `similar` for a model that cannot
_FOR_ANY_MODEL = ("k",)  # so that one command line can run every model


def model_class(algo: str) -> type[Model[Any]]:
    model, extra = MODELS[algo].model, MODELS[algo].extra
    if not isinstance(model, str):
        return model
    module, _, name = model.rpartition(".")
    try:
        found: type[Model[Any]] = getattr(import_module(module), name)
    except ImportError as error:
        raise missing_extra(named("algo", algo), extra) from error
    return found


def is_installed(algo: str) -> bool:
    try:
        return bool(model_class(algo))
    except CfrecError:
        return False


def tunable(timed: bool = False) -> list[str]:
    """What `tune` tries, unless it is told."""
    tuned = (each.settings for each in MODELS.values() if each.settings.is_tuned)
    return [settings.algo for settings in tuned if timed or not settings.uses_times]


def all_options() -> dict[str, Option]:
    algo = Option(DEFAULT, "NAME", f"From: {', '.join(MODELS)}.", choices=MODELS)
    algo.name = "algo"
    groups = (each.settings.declared for each in MODELS.values())
    return {"algo": algo} | {name: option for group in groups for name, option in group.items()}


def models_with(name: str) -> list[str]:
    return [algo for algo, each in MODELS.items() if name in each.settings.declared]


def make_settings(algo: str = DEFAULT, **values: Any) -> Settings:
    """An option of another model is an error, unless it has its default value."""
    others = all_options()
    own = MODELS[others["algo"].checked(algo)].settings
    for name in (values.keys() & others) - own.declared.keys():
        value = others[name].checked(values.pop(name))
        if value != others[name].default and name not in _FOR_ANY_MODEL:
            users = " or ".join(named("algo", other) for other in models_with(name))
            raise UsageError(
                f"{named(name)} has no meaning for {own.algo}. Leave it out, or use {users}."
            )
    return own(**values)


def shared_out(algos: Sequence[str], values: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each model gets the values that it has options for, and those that none has."""
    takers = {name: set(models_with(name)) & set(algos) or algos for name in values}
    return [{name: values[name] for name in values if algo in takers[name]} for algo in algos]


def settings_for(algos: Sequence[str], values: Mapping[str, Any]) -> list[Settings]:
    return [make_settings(algo, **own) for algo, own in zip(algos, shared_out(algos, values))]
