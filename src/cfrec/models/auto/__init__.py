"""Auto: a blend of the other models, with weights that are learned from the data itself.

    score(i) = sum of a[s] * x**0.25 + b[s] * x over the signals s

x is what s gives i, over the mean of its best ten for that user. `signals` lists them, `rehearsal`
holds rows out, and `learning` finds the a and b that foresee those rows best.
"""

from typing import Literal

from cfrec.models.settings import Settings
from cfrec.options import option


class AutoSettings(Settings):
    algo = "auto"
    after_fit = ("window",)
    uses_times = uses_features = True
    is_tuned = False

    holdout: Literal["time", "visit", "last", "random"] | None = option(
        None,
        "",
        "Learn to foresee the newest rows, each user's last visit or last row, or random rows. "
        "Default: the first of these that the data allows.",
    )
    counts_only: bool = option(False, None, "Leave out EASE and FM, so that numpy is never needed.")

    @property
    def needs_times(self) -> bool:
        return super().needs_times or self.holdout not in (None, "random")

    @property
    def has_numpy(self) -> bool:
        from importlib.util import find_spec

        return not self.counts_only and find_spec("numpy") is not None

    def for_split(self, kind: str) -> "AutoSettings":
        return self.replace(holdout=self.holdout or ("random" if kind == "kfold" else kind))

    def fit_key(self, *ignored: str) -> str:
        return f"{super().fit_key(*ignored)} {self.has_numpy}"
