"""From a labelled log to click models."""

from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from cfrec import progress
from cfrec.clicks import boosting
from cfrec.clicks.chance import deal, permute
from cfrec.clicks.encoder import Encoder, Part, assemble
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Labelled
from cfrec.clicks.judging import Judge
from cfrec.clicks.log import Log
from cfrec.clicks.model import ClickModel, parts_of
from cfrec.clicks.options import TREES, Roles, Settings, reading_of
from cfrec.clicks.training import Outcome, Training, rank_for
from cfrec.data.arrays import gather, zeros
from cfrec.options import Options
from cfrec.reading.options import ReadOptions

_FEWEST_TO_HOLD_OUT, _FEW = 10, 1000  # rows of the rarer label


class LabelledLog:
    def __init__(self, data: Any, reading: ReadOptions, label_col: str | None) -> None:
        self.log = Log(data, reading, label_col)
        self.label = self.log.label_column(label_col)
        self.labels = self.log.labels(self.label)

    def shuffled(self, seed: int) -> "array[int]":
        compiled(permute)(rows := zeros("I", len(self.labels)), seed)
        return rows

    def labels_of(self, rows: Sequence[int]) -> bytes:
        return bytes(gather(self.labels, rows))

    def split(self, rows: Sequence[int], share: float) -> tuple["array[int]", "array[int]"]:
        """The rows that stay, and the first so many of each label."""
        labels = self.labels_of(rows)
        wanted = array("q", (round(share * labels.count(label)) for label in (0, 1)))
        kept, held = zeros("I", len(rows) - sum(wanted)), zeros("I", sum(wanted))
        compiled(deal)(rows, self.labels, wanted, kept, held)
        return kept, held


class Fitter:
    """Encodes some shuffled rows once, for any number of models."""

    def __init__(
        self, data: LabelledLog, judge: Judge, rows: Sequence[int], valid: LabelledLog | None
    ) -> None:
        self._data, held = data, zeros("I", 0)
        self._all_rows: Sequence[int] = ()  # if some are held out
        if valid:
            held = array("I", range(len(valid.labels)))
        elif (fewer := min(map(data.labels_of(rows).count, (0, 1)))) >= _FEWEST_TO_HOLD_OUT:
            self._all_rows = rows
            rows, held = data.split(rows, 0.2 if fewer < _FEW else 0.1)
        self.encoder = Encoder(judge.fields(rows, data.labels))
        self.roles: dict[str, str] = {
            role: judge.named[role].name for role in ("user", "item") if role in judge.named
        }
        self.inputs = data.log.inputs + (valid.log.inputs if valid else ())
        self._parts = parts_of(self.encoder, data.log.is_libffm, data.log, rows)
        self.train = self._encoded(data, rows)
        self.valid = self._encoded(valid or data, held) if held else None

    def parts(self, data: LabelledLog, rows: Sequence[int]) -> list[Part]:
        if data is self._data:
            return [part._replace(rows=rows) for part in self._parts]
        return parts_of(self.encoder, self._data.log.is_libffm, data.log, rows)

    def _encoded(self, data: LabelledLog, rows: Sequence[int]) -> Labelled:
        return Labelled(assemble(self.parts(data, rows)), data.labels_of(rows))

    def fit(self, settings: Settings) -> tuple[ClickModel, Outcome]:
        """Rows that were held out to find the best training are learned too, in a last one."""
        rank, tries = rank_for(settings, self.encoder, self.train.labels), []
        training = partial(Training, settings, rank, self.encoder)
        with progress.task(f"Training {settings.algo}", None, "row") as advance:
            for trees in self._forests(settings):
                tries.append((training(trees, self.train, self.valid, advance).best(), trees))
                if tries[-1][0].foresees:
                    break
            best, trees = min(tries, key=lambda each: each[0].loss)
            network = best.network
            if self._all_rows:
                whole = self._encoded(self._data, self._all_rows)
                network = training(trees, whole, None, advance).again(best)
        is_libffm = self._data.log.is_libffm
        return ClickModel(self.encoder, network, trees, self.roles, is_libffm, self.inputs), best

    def _forests(self, settings: Settings) -> Iterator[boosting.Trees | None]:
        """Large trees, and then small ones for a noisy log."""
        if settings.algo != "gbdt-lr":
            yield None
            return
        for is_small in (False, True)[: 1 + bool(self.valid)]:
            most, seed = settings.trees or TREES, settings.seed
            yield boosting.grow(self.encoder, self.train, self.valid, is_small, most, seed)


def fitter_of(data: Any, valid: Any, roles: Roles, reading: ReadOptions, seed: int) -> Fitter:
    own = LabelledLog(data, reading, roles.label_col)
    check = None if valid is None else LabelledLog(valid, reading, own.label.name)
    return Fitter(own, Judge(own.log, roles, own.label), own.shuffled(seed), check)


def fit_clicks(data: Any, algo: Any = None, *, valid: Any = None, **options: Any) -> ClickModel:
    """Train on a labelled file, several, or a DataFrame. `options` are those of `clicks fit`."""
    settings, roles = (
        Settings(algo=algo, **taken(Settings, options)),
        Roles(**taken(Roles, options)),
    )
    return fitter_of(data, valid, roles, reading_of(options), settings.seed).fit(settings)[0]


def taken(group: type[Options], options: dict[str, Any]) -> dict[str, Any]:
    """Takes out the options of one group. One name may stand for a list of them."""
    own = {name: options.pop(name) for name in group.declared.keys() & options}
    return {
        name: [value] if group.declared[name].repeatable and isinstance(value, str) else value
        for name, value in own.items()
    }
