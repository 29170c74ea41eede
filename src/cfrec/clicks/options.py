"""The options of the click models: how to read a log, and what to train."""

from typing import Any, Literal, get_args

from cfrec.errors import UsageError, named
from cfrec.options import Options, option
from cfrec.reading.options import ReadOptions

Algo = Literal["lr", "fm", "ffm", "lsplm", "gbdt-lr"]
ALGOS: tuple[Algo, ...] = get_args(Algo)
TREES, _SHARE = 100, 0.2
# Those of `ReadOptions` that mean something for a labelled table.
DIALECT = ("sep", "quotes", "encoding", "sheet", "date_order", "time_unit", "decimal")
READING = (*DIALECT, "skip_bad_lines")


class Roles(Options):
    title = "Columns (worked out from the file unless given)"

    label_col: str | None = option(
        None, "COL", "Whether the row was clicked: 0/1, -1/1, true/false or yes/no."
    )
    user_col: str | None = option(None, "COL", "The user's id, which reranking fills in; or none.")
    item_col: str | None = option(None, "COL", "The item's id, likewise.")
    time_col: str | None = option(None, "COL", "The time of the row.")
    text_col: tuple[str, ...] = option((), "COL", "Its cells are names, whatever they look like.")
    ignore_col: tuple[str, ...] = option((), "COL", "Leave this column out.")
    keep_col: tuple[str, ...] = option((), "COL", "Use it, though it seems to give the label away.")


class Settings(Options):
    title = "Model"

    algo: Algo = option(
        "ffm",
        "",
        "Logistic regression, a factorization machine, its field-aware form, a piecewise linear "
        "model, or boosted trees that feed a regression.",
    )
    rank: int | None = option(
        None,
        "K",
        "The length of a vector, or lsplm's pieces: a multiple of 8. Default: 8 for ffm, 32 for "
        "lsplm, and for fm up to 512, by the size of the log.",
        low=8,
        high=1024,
    )
    trees: int | None = option(
        None, "N", f"The most trees of gbdt-lr. Default: {TREES}.", low=1, high=1000
    )
    epochs: int = option(30, "N", "The most passes over the rows.", low=1, high=1000)
    learning_rate: float | None = option(
        None, "X", "AdaGrad's rate. Default: the best on the validation rows.", low=1e-6, high=100
    )
    penalty: float | None = option(
        None, "X", "The L2 penalty at each step. Default: by model and base rate.", low=0, high=10
    )
    seed: int = option(0, "N", "For the held-out rows and the training.", low=0, high=2**32)

    def check(self) -> None:
        for name in self.changed().keys() - self.options_of(self.algo):
            raise UsageError(f"{named(name)} means nothing for {named('algo', self.algo)}.")
        if (self.rank or 0) % 8:
            raise UsageError(f"{named('rank')} must be a multiple of 8, not {self.rank}.")

    @classmethod
    def options_of(cls, algo: str) -> set[str]:
        lacks = {"rank": algo in ("lr", "gbdt-lr"), "trees": algo != "gbdt-lr"}
        return {name for name in cls.declared if not lacks.get(name)}


class Plan(Options):
    title = "The test"

    split: Literal["random", "time"] | None = option(
        None, "", "Hold out random rows (default), or all rows after one moment."
    )
    test_fraction: float | None = option(
        None, "F", f"The share held out. Default: {_SHARE}.", low=0, high=1
    )

    @property
    def share(self) -> float:
        return _SHARE if self.test_fraction is None else self.test_fraction

    def __str__(self) -> str:
        share = f"{100 * self.share:g}% of the rows"
        return f"the newest {share}" if self.split == "time" else f"a random {share}"


def reading_of(given: dict[str, Any], allowed: tuple[str, ...] = READING) -> ReadOptions:
    for name in given.keys() - allowed:
        raise UsageError(f"No option is called {name!r}. For reading, use: {', '.join(allowed)}.")
    return ReadOptions(**given)
