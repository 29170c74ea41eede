"""Exact, fast collaborative filtering in pure Python. docs/python-api.md is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfrec.version import __version__ as __version__

if TYPE_CHECKING:
    from cfrec.api import recommend_many as recommend_many
    from cfrec.api import save as save
    from cfrec.clicks.comparing import evaluate_clicks as evaluate_clicks
    from cfrec.clicks.fitting import fit_clicks as fit_clicks
    from cfrec.clicks.model import ClickModel as ClickModel
    from cfrec.clicks.model import open_clicks as open_clicks
    from cfrec.data.dataset import Dataset as Dataset
    from cfrec.errors import CfrecError as CfrecError
    from cfrec.errors import DataError as DataError
    from cfrec.errors import UnknownIdError as UnknownIdError
    from cfrec.errors import UsageError as UsageError
    from cfrec.evaluation.scoring import evaluate as evaluate
    from cfrec.filters import Filters as Filters
    from cfrec.history import read_history as read_history
    from cfrec.jit.choice import set_engine as set_engine
    from cfrec.loading import from_rows as from_rows
    from cfrec.loading import load as load
    from cfrec.recommender import Recommender as Recommender
    from cfrec.store.model_file import open_model as open_model
    from cfrec.updating import update as update

# Each name is imported on first use, so that the command line starts quickly.
_HOMES = {
    "api": ("recommend_many", "save"),
    "clicks.comparing": ("evaluate_clicks",),
    "clicks.fitting": ("fit_clicks",),
    "clicks.model": ("ClickModel", "open_clicks"),
    "data.dataset": ("Dataset",),
    "errors": ("CfrecError", "DataError", "UnknownIdError", "UsageError"),
    "evaluation.scoring": ("evaluate",),
    "filters": ("Filters",),
    "history": ("read_history",),
    "jit.choice": ("set_engine",),
    "loading": ("from_rows", "load"),
    "recommender": ("Recommender",),
    "store.model_file": ("open_model",),
    "updating": ("update",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cfrec.{home}"), name)
    raise AttributeError(f"module 'cfrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
