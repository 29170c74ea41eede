"""The options that say how to read a file."""

import codecs
from typing import Any, NamedTuple

from cfrec.errors import UsageError, quoted
from cfrec.settings import option_name

READING_CHOICES = {
    "layout": ("rows", "baskets", "adjacency", "matrix"),
    "date_order": ("dmy", "mdy", "ymd"),
    "time_unit": ("epoch", "excel"),
    "decimal": ("point", "comma"),
}
SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}


class ReadOptions(NamedTuple):
    """Each field is the command-line option of the same name. None means: work it out."""

    user_col: str | None = None
    item_col: str | None = None
    rating_col: str | None = None
    time_col: str | None = None
    sep: str | None = None
    has_header: bool | None = None
    quotes: bool | None = None
    encoding: str | None = None
    layout: str = "rows"
    skip_bad_lines: bool = False
    fold_ids: bool = False
    date_order: str | None = None
    time_unit: str | None = None
    decimal: str | None = None
    catalog: str | None = None
    user_features: str | None = None
    item_features: str | None = None

    def column(self, role: str) -> str | None:
        given: str | None = getattr(self, f"{role}_col")
        return given


def make_read_options(**values: Any) -> ReadOptions:
    for field in values.keys() - ReadOptions._fields:
        known = ", ".join(ReadOptions._fields)
        raise UsageError(f"No reading option is called {field!r}. Use: {known}.")
    flags = ("has_header", "quotes", "skip_bad_lines", "fold_ids")
    given: dict[str, Any] = {
        f: v if f in flags else str(v) for f, v in values.items() if v is not None
    }
    for field, choices in READING_CHOICES.items():
        if given.get(field, choices[0]) not in choices:
            raise UsageError(f"{option_name(field)} must be one of: {', '.join(choices)}.")
    if "sep" in given:
        sep = given["sep"] = {**SEPARATORS, r"\t": "\t"}.get(given["sep"], given["sep"])
        if not sep or set(sep) & set('"\r\n'):
            raise UsageError(f"--sep cannot be {quoted(sep)}. Try a character, tab or space.")
    if "encoding" in given:
        try:
            "".encode(given["encoding"])
            given["encoding"] = codecs.lookup(given["encoding"]).name
        except (LookupError, ValueError):
            raise UsageError(
                f"Unknown --encoding {quoted(given['encoding'])}. Try utf-8, cp1252 or utf-16."
            ) from None
    options = ReadOptions(**given)
    if options.layout != "rows" and any(field.endswith("_col") for field in given):
        raise UsageError(f"--layout {options.layout} has no columns: drop the --*-col options.")
    return options
