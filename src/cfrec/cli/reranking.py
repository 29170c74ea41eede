"""The click model of `recommend --rerank`, and the files of features that only it needs."""

from cfrec.cli.command import ModelOptions
from cfrec.cli.request import FEATURE_FILES, Origin
from cfrec.cli.served import Rerank
from cfrec.clicks.model import open_clicks
from cfrec.data.dataset import Dataset
from cfrec.errors import DataError, listed
from cfrec.files import stamp_of
from cfrec.filters import Reranker
from cfrec.models import registry
from cfrec.reading.attributes import Attributes, read_features
from cfrec.reading.options import ReadOptions
from cfrec.reading.sources import Source


class ClickFiles:
    """`reading` is what is left for the recommender. `is_open` lets queries add to the context."""

    def __init__(
        self,
        rerank: Rerank,
        origin: Origin,
        reading: ReadOptions,
        options: ModelOptions,
        is_open: bool,
    ) -> None:
        self.path, self.stamp = str(rerank.rerank), stamp_of(rerank.rerank)
        self._model = open_clicks(self.path)  # a wrong file is reported before a long read
        self._rerank, self._is_open = rerank, is_open
        is_plain = origin.model or origin.no_features
        is_plain = is_plain or not registry.make_settings(**options).uses_features
        self._unread = {
            n: p for n, p in reading.changed().items() if is_plain and n in FEATURE_FILES
        }
        self.reading = reading.replace(**dict.fromkeys(self._unread))
        self._files: dict[str, Attributes] = {}

    def reranker(self, data: Dataset, fallback: bool, reopen: bool) -> Reranker:
        while self._unread:  # read once: a file may be a pipe
            name, path = self._unread.popitem()
            side = name.removesuffix("_features")
            self._files[side] = self._read(data, side, path)
        model = open_clicks(self.path) if reopen else self._model
        reranker = model.reranker(data, self._files)
        reranker = reranker.given(self._rerank.pairs(), self._rerank.candidates, fallback)
        reranker = reranker if self._is_open else reranker.complete()
        self._model = model
        return reranker

    def _read(self, data: Dataset, side: str, path: str) -> Attributes:
        ids = data.interactions.users if side == "user" else data.interactions.items
        known = set(ids)
        table = read_features(Source(path), side, self.reading.with_headings(data.reading), known)
        if known.isdisjoint(table.ids):
            raise DataError(
                f"{table.source} has none of the data's {side}s: its ids are "
                f"{listed(table.ids, 3) or 'missing'} and the data's are {listed(ids, 3)}. "
                f"Head its id column '{side}', and spell the ids alike."
            )
        return table
