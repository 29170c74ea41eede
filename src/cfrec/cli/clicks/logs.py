"""The options that name click logs, and say how to read them."""

from typing import Any, ClassVar

from cfrec.clicks.options import DIALECT, READING
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions


class Logs(Options):
    title = "Data"

    data: tuple[str, ...] = option(
        ...,
        "PATH",
        "A table with a header and a row for each thing shown, a file in LIBFFM's format, or - "
        "for standard input; several, or a folder, are one log.",
    )


class Lessons(Logs):
    valid: str | None = option(
        None, "FILE", "The rows that say when to stop training. Default: some held out of --data."
    )


class Dialect(dict[str, Any]):
    """The options of reading that were given."""

    declared: ClassVar = {name: ReadOptions.declared[name] for name in DIALECT}


class Reading(Dialect):
    declared: ClassVar = {name: ReadOptions.declared[name] for name in READING}
