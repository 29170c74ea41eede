"""What `recommend` answers from: a model and its filters, which follow a replaced model file."""

import os
import stat
from contextlib import suppress
from typing import Any, cast

from cfrec import progress
from cfrec.cli.request import Request
from cfrec.data.arrays import Ids
from cfrec.errors import CfrecError, quoted
from cfrec.files import stamp
from cfrec.filters import Filters, Policy, make_policy
from cfrec.recommender import Recommender


class Served:
    def __init__(self, request: Request, n: int, whole: bool) -> None:
        self._request, self._n = request, n
        self._stamp = self._model_stamp()  # before the reading, so that no change is missed
        self.recommender = request.recommender(whole)
        self._filters = _filters(request, self.recommender)  # read once: a list may be a pipe
        self.policy = self._policy(self.recommender)

    def refresh(self) -> None:
        """Take up a new model file, once it is whole and suits the options."""
        now = self._model_stamp()
        if now in (None, self._stamp):
            return
        self._stamp = now
        try:
            new = self._request.recommender(whole=True)
            self.recommender, self.policy = new, self._policy(new)
        except CfrecError as error:
            progress.warn(f"Still answering from the earlier model. {error}")
        else:
            progress.note(f"Now answering from the new {self._request.given['model']}.")

    def current_users(self) -> Ids:
        """Looks each id up in the model that is current by then."""
        return cast(Ids, _CurrentUsers(self))

    def _policy(self, recommender: Recommender) -> Policy:
        fallback = self._request.given.get("fallback")
        return make_policy(recommender.data, self._n, self._filters, fallback)

    def _model_stamp(self) -> tuple[int, ...] | None:
        path = self._request.given.get("model")
        with suppress(OSError):
            if path and stat.S_ISREG((status := os.stat(path)).st_mode):
                return stamp(status)
        return None


class _CurrentUsers:
    def __init__(self, served: Served) -> None:
        self._served = served

    def __getattr__(self, name: str) -> Any:
        self._served.refresh()
        return getattr(self._served.recommender.ids("user"), name)


def _filters(request: Request, recommender: Recommender) -> Filters:
    given = request.given
    exclude, only, pairs = list(given.get("exclude", ())), None, []
    if given.keys() & {"exclude_from", "only_from", "exclude_pairs"}:
        from cfrec.data.lists import read_ids

        items, encoding = recommender.ids("item"), request.read_options.encoding
        for path in given.get("exclude_from", ()):
            exclude += read_ids(path, items, "item", encoding)
        if "only_from" in given:
            only = read_ids(given["only_from"], items, "item", encoding)
        for path in given.get("exclude_pairs", ()):
            pairs += request.pairs(path, recommender.data)
        for names, what in (
            (exclude, "excluded items"),
            (only, "allowed items"),
            ([item for _, item in pairs], "pairs' items"),
        ):
            if names and set(items.find_all(names)) == {None}:
                progress.note(
                    f"None of the {what} is in the data; the first is {quoted(names[0])}."
                )
    return Filters(exclude, only, pairs, given.get("genre", ()), "include_seen" in given)
