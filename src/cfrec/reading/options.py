"""The options that say how to read a file."""

import codecs
from collections.abc import Container, Mapping
from typing import Any, Literal, Self

from cfrec.errors import UsageError, named, quoted
from cfrec.options import Options, flag, option
from cfrec.reading.sources import Frame

SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
RATING_COL, UNRATED = named("rating_col"), named("rating_col", "none")  # for messages


class SideFiles(Options):
    title = "Files about users and items"

    catalog: str | None = option(None, "FILE", "Item ids with their titles and genres.")
    user_features: str | None = option(None, "FILE", "A table of user ids and their features.")
    item_features: str | None = option(None, "FILE", "A table of item ids and their features.")

    def side_files(self) -> list[str]:
        given = self.catalog, self.user_features, self.item_features
        return [path for path in given if path and not isinstance(path, Frame)]

    def has_frames(self) -> bool:
        return any(isinstance(value, Frame) for value in self.values().values())


class ReadOptions(SideFiles):
    """None means: work it out."""

    title = "Reading (worked out from the file unless given)"

    user_col: str | None = option(None, "COL", "The user column: a header name or a number from 1.")
    item_col: str | None = option(None, "COL", "The item column.")
    rating_col: str | None = option(None, "COL", "The rating column, or none.")
    time_col: str | None = option(None, "COL", "The time column, or none.")
    title_col: str | None = option(None, "COL", "The column of the items' titles, or none.")
    where: tuple[str, ...] = option(
        (),
        "CONDITION",
        "Keep only the rows that meet this, such as 'Quantity>0', 'Country=France' or "
        "'CustomerID!=' (not empty).",
    )
    event_col: str | None = option(None, "COL", "The column of events, such as view and buy.")
    event_weights: str | None = option(
        None, "EVENT=N,...", "Each event's rating, as in view=1,cart=3,buy=5. 0 drops its rows."
    )
    repeats: Literal["latest", "sum", "max"] | None = option(
        None,
        "",
        "The rating of a user and item that have several rows. Default: sum for amounts such as "
        "quantity or plays, and otherwise latest. Without ratings, sum counts the rows.",
    )
    sep: str | None = option(None, "TEXT", "The separator, such as ';', tab or space.")
    has_header: bool | None = option(None, "yes|no", "Whether the first row names the columns.")
    quotes: bool | None = option(None, "yes|no", 'Whether " encloses cells, or is plain text.')
    encoding: str | None = option(None, "NAME", "The encoding of the text files. Default: utf-8.")
    sheet: str | None = option(None, "NAME", "The sheet of a workbook that has several.")
    layout: Literal["rows", "baskets", "adjacency", "matrix"] = option(
        "rows",
        "",
        "rows: an interaction a line. baskets: a basket a line. adjacency: a user and then its "
        "items. matrix: a user a line, an item a column.",
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = option(
        None, "", "The order of the parts of 01/02/24."
    )
    time_unit: Literal["epoch", "excel"] | None = option(
        None, "", "Whether 45352 is a spreadsheet's day number."
    )
    decimal: Literal["point", "comma"] | None = option(
        None, "", "The decimal mark, for numbers such as 1,234."
    )
    fold_ids: bool = option(
        False, None, "Take ids that differ only in case or Unicode form as one."
    )
    skip_bad_lines: bool = option(False, None, "Pass over bad rows and report how many.")

    def __init__(self, **values: Any) -> None:
        """Python may give one condition as it is, weights as a dict and a table as a DataFrame."""
        for name in SideFiles.declared.keys() & values:
            values[name] = Frame.of(values[name], f"the DataFrame in {name}") or values[name]
        if isinstance(where := values.get("where"), str):
            values["where"] = [where]
        if isinstance(weights := values.get("event_weights"), Mapping):
            values["event_weights"] = ",".join(f"{event}={n}" for event, n in weights.items())
        super().__init__(**values)

    def check(self) -> None:
        if self.selects:
            self._check_selection()
        if self.sep is not None:
            sep = vars(self)["sep"] = {**SEPARATORS, r"\t": "\t"}.get(self.sep, self.sep)
            if not sep or set(sep) & set('"\r\n'):
                raise UsageError(
                    f"{named('sep')} cannot be {quoted(sep)}. Try a character, tab or space."
                )
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
                vars(self)["encoding"] = codecs.lookup(self.encoding).name
            except (LookupError, ValueError):
                raise UsageError(
                    f"Unknown {named('encoding')} {quoted(self.encoding)}. "
                    "Try utf-8, cp1252 or utf-16."
                ) from None
        for name in self.changed() if self.layout != "rows" else ():
            if name.endswith("_col") or name == "where":
                layout = named("layout", self.layout)
                raise UsageError(f"{layout} has no columns: drop {named(name)}.")

    @property
    def selects(self) -> bool:
        """Whether rows may be left out on purpose."""
        return bool(self.where) or (self.event_col, self.event_weights) != (None, None)

    def _check_selection(self) -> None:
        from cfrec.reading import rules

        for text in self.where:
            rules.comparison(text)
        if (self.event_col, self.event_weights) != (None, None):
            if not (self.event_col and self.event_weights):
                raise UsageError(f"Give both {named('event_col')} and {named('event_weights')}.")
            self.one_of("rating_col", "event_col")
            rules.weights_of(self.event_weights)

    def words(self, without: Container[str] = ()) -> list[str]:
        others = Options.words(self.replace(where=None), without)
        return others + [word for text in self.where for word in (flag("where"), text)]

    def column(self, role: str) -> str | None:
        given: str | None = getattr(self, f"{role}_col")
        return self.event_col or given if role == "rating" else given

    def with_headings(self, reading: dict[str, Any]) -> Self:
        """With the headings that the data's user and item were read from."""
        user, item = map(reading["columns"].get, ("user", "item"))
        return self.replace(user_col=user, item_col=item)

    def for_side_file(self, *kinds: str) -> "ReadOptions":
        """A side file has its own dialect. The data's headings only help to tell its header."""
        names: dict[str, Any] = {f"{kind}_col": self.column(kind) for kind in kinds}
        return ReadOptions(encoding=self.encoding, skip_bad_lines=self.skip_bad_lines, **names)
