"""Which files of a folder make up its log."""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from cfrec import progress
from cfrec.errors import DataError, listed, named, quoted

_NOT_DATA = (
    r"(?i)[._]|~\$|readme|licen[sc]e|thumbs\.db$|desktop\.ini$|.*(~|\.(cfrec|html?|md|rst|pdf|docx?"
    r"|png|jpe?g|py|ipynb|sh|sql|md5|sha\d+|crc))$"
)
_NOT_FINISHED = r"(?i).*\.(part|partial|tmp|crdownload|bak|old|orig)$"
# The first columns of what each command writes.
_OWN_COLUMNS = (
    "user rank item score",
    "(user|item) rank neighbour",
    "user item (prediction|because)",
    "users items interactions",
    "item users title",
    "read as",  # stats, as a table
    "(model )?algo k",
)
_BETWEEN_COLUMNS = r'(": ("(\\.|[^"\\])*"|\w+))?\W+'  # in JSON, a value
_OWN_OUTPUT = rf"\W*({'|'.join(_OWN_COLUMNS).replace(' ', _BETWEEN_COLUMNS)})\b".encode()


def log_files(folder: str, is_side_file: Callable[[str], bool]) -> list[str]:
    """In the order of their names, with day2 before day10."""
    try:
        names = [name for name in os.listdir(folder) if not re.match(_NOT_DATA, name)]
    except OSError as error:
        raise DataError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    paths = {name: os.path.join(folder, name) for name in sorted(names, key=_name_order)}
    kinds: dict[str, Callable[[str], object]] = {
        "folders inside it are not read": os.path.isdir,
        "backups and unfinished files are not read": re.compile(_NOT_FINISHED).match,
        "cfrec's own results are not read": _is_own_output,
    }
    for reason, is_of_kind in kinds.items():
        if passed := [name for name, path in paths.items() if is_of_kind(path)]:
            progress.note(f"{folder}: {reason}: {listed(passed, 3)}.")
            for name in passed:
                del paths[name]
    for name in paths:
        if (unpacked := re.sub(r"\.(gz|bz2|xz|zip)$", "", name)) != name and unpacked in paths:
            raise DataError(
                f"The folder {folder} has both {quoted(unpacked)} and {quoted(name)}, so their "
                "rows would count twice. Move one out of it."
            )
    if files := [path for path in paths.values() if not is_side_file(path)]:
        return files
    raise DataError(f"The folder {folder} has no files of a log. Name one with {named('data')}.")


def _name_order(name: str) -> tuple[list[int | str], str]:
    parts = re.split("([0-9]+)", name)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def _is_own_output(path: str) -> bool:
    with suppress(OSError):
        if os.path.isfile(path):  # a pipe can be read only once
            with open(path, "rb") as file:
                start = file.read(4096)
            return bool(re.match(_OWN_OUTPUT, start)) or _is_a_search(start)
    return False


def _is_a_search(start: bytes) -> bool:
    """Without titles. A log may have those headings too, but an item comes again in it."""
    if re.match(rb'\W*item": "(\\.|[^"\\])*", "users": \d+\}', start):
        items = re.findall(rb'"item": (.*), "users"', start)
    elif re.match(rb"item\W+users\n", start):
        items = re.findall(rb"(.*)\W\d+\n", start)
    else:
        return False
    return len(set(items)) == len(items) >= start.count(b"\n") - 2
