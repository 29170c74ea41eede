"""Each model turns a history into scores. Ranking, filters and ids are the recommender's."""

from importlib import import_module

from cfrec.errors import missing_extra
from cfrec.models.base import Model
from cfrec.settings import LEARNED_ALGOS

_CLASSES = {
    "usercf": "UserCF",
    "itemcf": "ItemCF",
    "popular": "Popular",
    "fm": "FM",
    "ease": "EASE",
}


def model_class(algo: str) -> type[Model]:
    try:
        module = import_module(f"cfrec.models.{algo}")
    except ImportError as error:
        if algo in LEARNED_ALGOS:
            raise missing_extra(f"--algo {algo}", "models") from error
        raise
    found: type[Model] = getattr(module, _CLASSES[algo])
    return found
