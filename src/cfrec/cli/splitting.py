"""The options that `evaluate` and `tune` share, and the folds that they ask for."""

from collections.abc import Iterable, Sequence

from cfrec.cli import request
from cfrec.cli.request import Origin
from cfrec.data.dataset import Dataset
from cfrec.evaluation.splits import Fold, Plan, choose_folds
from cfrec.loading import load
from cfrec.models.settings import Settings
from cfrec.options import option
from cfrec.reading.options import ReadOptions, SideFiles


class Test(Plan):
    test: str | None = option(None, "FILE", "Test on this file, and train on all of --data.")
    n: int = option(10, "N", "The length of the lists that are judged.", low=1)
    include_seen: bool = option(
        False, None, "List what users already have, and count repeats as hits."
    )

    def load(
        self,
        origin: Origin,
        reading: ReadOptions,
        models: Sequence[Settings],
        seed: int,
        fallback: bool = False,
    ) -> tuple[Dataset, Iterable[Fold]]:
        self.check_beside(self.test)
        data, test = request.dataset(origin, reading, models, self.is_timed), None
        if self.test is not None:
            test = load(
                self.test,
                times=data.interactions.times is not None and "if readable",
                updatable=False,
                **reading.replace(**dict.fromkeys(SideFiles.declared)).changed(),
            )
        return data, choose_folds(data, test, self, seed, fallback)
