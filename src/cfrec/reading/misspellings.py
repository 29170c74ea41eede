"""Ids in a side file that miss the data's only by how they were saved."""

import re
from collections.abc import Callable, Iterable, Iterator
from unicodedata import normalize

from cfrec import progress
from cfrec.data.arrays import Ids
from cfrec.errors import DataError, named, quoted

_WHOLE_WITH_POINT = r"[0-9]{1,20}[.,]0+|[0-9]([.,][0-9]{1,20})?[eE]\+[0-9]{1,2}"
_ZEROS = "Ids are text, so leading zeros count."
_AS_TEXT = "Ids are text: save them as text, not as numbers."
_FOLD = f"{named('fold_ids', True)}, where the data is read, makes them one."


def check_spellings(source: object, kind: str, names: Iterable[str], ids: Ids) -> None:
    """Unknown ids are harmless, unless they stand for ids of the data that the file then lacks."""

    def known(asked: list[str]) -> set[str]:
        return {name for name, at in zip(asked, ids.find_all(asked)) if at is not None}

    for doubt in doubts(source, kind, names, known, ids[0]):
        progress.warn(doubt)


def doubts(
    source: object,
    kind: str,
    names: Iterable[str],
    known: Callable[[list[str]], set[str]],
    first_id: str,
) -> list[str]:
    """A message if a name may be misspelt; an error if it surely is."""
    own = dict.fromkeys(names)
    width = len(first_id) * first_id.startswith("0")
    guesses = {
        meant: (is_sure, name, advice)
        for name in sorted(own.keys() - known(list(own)))
        for meant, advice, is_sure in _other_spellings(name, width)
        if meant not in own
    }
    meant = max(sorted(known(list(guesses))), key=lambda each: guesses[each][0], default=None)
    if meant is None:
        return []
    is_sure, name, advice = guesses[meant]
    name, meant = told_apart(name, meant)
    problem = f"{source} names the {kind} {name}, but the data has {meant}. {advice}"
    if is_sure:
        raise DataError(problem)
    return [problem]


def surely_meant(unknown: Iterable[str]) -> dict[str, str]:
    """Spellings that, if the data has them, are the same id as one of these."""
    return {meant: name for name in unknown for meant, _, sure in _other_spellings(name, 0) if sure}


def told_apart(first: str, second: str) -> tuple[str, str]:
    """Both quoted; with escapes, if they would look the same."""
    show = ascii if normalize("NFC", first) == normalize("NFC", second) else quoted
    return show(first), show(second)


def _other_spellings(name: str, width: int) -> Iterator[tuple[str, str, bool]]:
    """Each with advice, and whether it is surely the same id: 7 and 007 may well be two.

    `width` is the length of the data's ids that have leading zeros.
    """
    if name.isascii() and name.isdigit():
        # A spreadsheet drops leading zeros, from either file.
        if name.startswith("0"):
            yield name.lstrip("0"), _ZEROS, False
        yield name.zfill(width), _ZEROS, False
        yield f"{name}.0", _AS_TEXT, True
        return
    for cased in (name.lower(), name.upper(), name.title(), name.capitalize()):
        yield cased, f"They differ in case; {_FOLD}", False
    if not name.isascii():
        for form in ("NFC", "NFD", "NFKC"):
            yield normalize(form, name), f"They differ in Unicode form; {_FOLD}", True
    elif re.fullmatch(_WHOLE_WITH_POINT, name):
        from decimal import Decimal

        whole = int(Decimal(name.replace(",", ".")))
        yield str(whole), _AS_TEXT, True
