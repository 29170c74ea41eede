"""How long a search for settings may go on."""

from cfrec.options import Options, option

_SECONDS, _TRIALS = 100, 150


class Budget(Options):
    title = "The search (a model option that you give stays fixed)"

    trials: int | None = option(
        None, "N", "Try at most N settings. Given alone, it makes runs repeatable.", low=1
    )
    budget: float | None = option(
        None,
        "SECONDS",
        f"Start no trial after this long. Default: {_SECONDS}, unless the trials are given.",
        low=1e-12,
    )

    @property
    def most_trials(self) -> int:
        return self.trials or _TRIALS

    def is_spent(self, trials: int, seconds: float) -> bool:
        limit = self.budget or (None if self.trials else _SECONDS)
        return trials >= self.most_trials or (limit is not None and seconds > limit)
