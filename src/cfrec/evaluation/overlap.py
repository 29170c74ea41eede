"""Whether a test set speaks of the same users and items as its training set."""

import re

from cfrec import progress
from cfrec.data.interactions import Interactions
from cfrec.errors import DataError, counted, listed, named, quoted


def check_overlap(known: Interactions, test: Interactions, has_fallback: bool) -> None:
    """Ids that are spelled two ways would pass for a model's misses."""
    users = [name for name, items in zip(test.users, test.by_user.lengths) if items]
    items = list(map(test.items.__getitem__, sorted(set(test.by_user.values))))
    for kind, ids, names in (("item", known.items, items), ("user", known.users, users)):
        unknown = [name for name, at in zip(names, ids.find_all(names)) if at is None]
        loosely = {_loose(name): name for name in ids} if unknown else {}
        twins = [(name, loosely[_loose(name)]) for name in unknown if _loose(name) in loosely]
        spelling = "".join(
            f" Ids are text, so {quoted(theirs)} is not {quoted(ours)}: spell them alike."
            for theirs, ours in twins[:1]
        )
        if len(unknown) == len(names) and (kind == "item" or not has_fallback):
            remedy = f" To judge lists for new users, add {named('fallback', 'popular')}."
            raise DataError(
                f"No test {kind} is in the training set: the test {kind}s are {listed(names, 3)}, "
                f"and the others {listed(ids, 3)}.{spelling or remedy * (kind == 'user')}"
            )
        if twins:
            progress.warn(
                f"{counted(len(twins), f'test {kind}')} not in the training set may be there in "
                f"another spelling.{spelling}"
            )


def _loose(name: str) -> str:
    """Without what spreadsheets and data frames change in an id."""
    return re.sub(r"^0+(?=\d)|[.,]0+$", "", name.casefold())
