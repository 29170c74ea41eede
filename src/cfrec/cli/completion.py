"""Titles for a shell to offer.

Bash puts an offer on the command line as it is, and fish cuts it at a comma. A title is found
without its punctuation, so it is offered without any that a shell acts on.
"""

import os
import re
import shlex
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from cfrec.errors import UnknownIdError
from cfrec.jit import choice
from cfrec.loading import load
from cfrec.names import Names
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import demo_path
from cfrec.store.model_file import open_model
from cfrec.titles import plain, spellings

_MOST = 30
_PATIENCE = 2  # seconds for a log that is not in the cache
_UNSAFE = r"[^\w ().+/-]|^-+"


def offers(params: Mapping[str, Any], typed: str) -> list[str]:
    """`params` are the options typed so far. Whatever goes wrong, there is nothing to offer."""
    with suppress(Exception), _time_limit():
        found = list(_titles(_names(params), typed))
        if os.environ.get("_CFREC_COMPLETE") == "bash_complete" and not _in_open_quote():
            return [re.sub(r"[ ()]", r"\\\\\g<0>", each) for each in found]  # `read` takes one \
        return found
    return []


def _names(params: Mapping[str, Any]) -> Names:
    model = params.get("model")
    paths = [model] if model else [demo_path()] if params.get("demo") else params.get("data")
    paths = list(map(os.path.expanduser, paths or [os.environ.get("CFREC_DATA") or "ratings.csv"]))
    if not all(os.path.isfile(path) or os.path.isdir(path) for path in paths):
        raise FileNotFoundError  # a pipe is for the command itself to read
    if model:
        return open_model(paths[0]).names
    choice.set_engine("python")  # the other may have to be compiled first
    reading = {name: params[name] for name in params.keys() & ReadOptions.declared}
    return Names(load(paths, cache=not params.get("no_cache") and "lazily", **reading))


def _titles(names: Names, typed: str) -> Iterator[str]:
    """Shells replace the typed text with what all offers start with, so each must start with it."""
    matches, start, count = names.search(typed, 10 * _MOST), plain(typed).replace(" ", ""), 0
    for item, _, title in matches:
        written = spellings((title or "").replace("&", " and "))
        forms = (" ".join(re.sub(_UNSAFE, "", form).split()) for form in written)
        for form in (*forms, item):
            fits = plain(form).replace(" ", "").startswith(start) or len(matches) == 1
            if fits and not re.search(_UNSAFE, form) and _stands_for(names, form, item):
                yield form
                count += 1
                break
        if count == _MOST:
            return


def _stands_for(names: Names, name: str, item: str) -> bool:
    with suppress(UnknownIdError):
        return names.find("item", [name]) == [names.ids("item").find(item)]
    return False


def _in_open_quote() -> bool:
    try:
        shlex.split(os.environ["COMP_WORDS"])
    except ValueError:
        return True
    return False


@contextmanager
def _time_limit() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise TimeoutError

    alarm = getattr(signal, "alarm", lambda _: 0)  # Windows has none
    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, give_up)
    alarm(_PATIENCE)
    try:
        yield
    finally:
        alarm(0)
