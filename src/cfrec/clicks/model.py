"""A trained click model: predicting with it, and its file."""

import os
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING, Any, get_args

from cfrec import progress
from cfrec.clicks import engine
from cfrec.clicks.boosting import Trees, slots_of
from cfrec.clicks.column import Column, Origin
from cfrec.clicks.encoder import Encoder, Field, Kind, Part, assemble
from cfrec.clicks.examples import Codes
from cfrec.clicks.log import Log
from cfrec.clicks.models.gbdt_lr import Forest
from cfrec.clicks.network import Network, width_of
from cfrec.clicks.options import ALGOS, DIALECT, reading_of
from cfrec.clicks.weights import Weights
from cfrec.data.arrays import stretches, under, unsound, view, within, zeros
from cfrec.errors import DataError, listed, quoted
from cfrec.files import StrPath, check_targets, replacing
from cfrec.jit.lanes import LANES
from cfrec.permissions import Access
from cfrec.store import archive
from cfrec.store.archive import Archive
from cfrec.version import __version__

if TYPE_CHECKING:
    from cfrec.clicks.rerank import Reranker
    from cfrec.data.dataset import Dataset
    from cfrec.reading.attributes import Attributes

_ROWS_AT_ONCE = 1 << 14


@dataclass(eq=False, repr=False)
class ClickModel:
    encoder: Encoder
    network: Network
    trees: Trees | None
    roles: dict[str, str]  # the columns of the "user" and the "item", where there are such
    is_libffm: bool
    inputs: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<ClickModel: {self.algo} of {', '.join(self.columns)}>"

    @property
    def algo(self) -> str:
        return self.network.algo

    @property
    def columns(self) -> list[str]:
        return self.encoder.columns

    def predict(self, data: Any, **reading: Any) -> list[float]:
        """The probability of a click for each row of a file or a DataFrame, in order."""
        return self.chances_in(Log(data, reading_of(reading, DIALECT), self.columns[0])).tolist()

    def save(self, path: StrPath) -> None:
        """Whole or not at all, and no more open than the files that it was learned from."""
        check_targets([path], self.inputs)
        with replacing(path, list(map(Access.of, self.inputs)) or [Access()]) as file:
            archive.write(file, self._packed())

    def chances_in(self, log: Log) -> "array[float]":
        parts = parts_of(self.encoder, self.is_libffm, log, array("I", range(log.size)))
        with progress.task("Predicting", log.size, "row") as advance:
            return self.chances(parts, advance)

    def chances(self, parts: Sequence[Part], advance: progress.Advance = int) -> "array[float]":
        chances = array("d")
        for some in stretches(len(parts[0].rows), _ROWS_AT_ONCE):
            rows = assemble([part._replace(rows=view(part.rows)[some]) for part in parts])
            own = self.network.chances(self.trees.with_leaves(rows) if self.trees else rows)
            if own is None:
                raise unsound()
            chances += own
            advance(len(own))
        return chances

    def reranker(self, data: "Dataset", files: "Mapping[str, Attributes]") -> "Reranker":
        from cfrec.clicks.rerank import Reranker

        return Reranker(self.encoder, self.roles, self.chances, data, files)

    def __reduce__(self) -> tuple[Any, ...]:
        """For workers."""
        return _from_bytes, (archive.as_bytes(self._packed()),)

    def _packed(self) -> Archive:
        weights, fields = self.network.weights, self.encoder.fields
        facts = {
            "kind": "clicks",
            "cfrec": __version__,
            "algo": self.algo,
            "rank": weights.rank,
            "roles": self.roles,
            "is_libffm": self.is_libffm,
            "fields": [field._replace(words=())._asdict() for field in fields],
        }
        words = {str(at): "\0".join([*f.words, ""]).encode() for at, f in enumerate(fields)}
        arrays = {"linear": weights.linear, "vectors": weights.vectors, **under("words", words)}
        return Archive(
            facts, {**arrays, **under("forest", self.trees.forest._asdict() if self.trees else {})}
        )


def parts_of(encoder: Encoder, is_libffm: bool, log: Log, rows: Sequence[int]) -> list[Part]:
    """Columns are matched by name."""
    if log.is_libffm != is_libffm:
        forms = "a table with a header", "in LIBFFM's format"
        raise DataError(
            f"{log.name} is {forms[log.is_libffm]}, but the model's log is {forms[is_libffm]}. "
            "Give both the same form."
        )
    columns = {name: log.find(name) for name in encoder.columns}
    if not is_libffm and (missing := [name for name, found in columns.items() if not found]):
        raise DataError(
            f"The model needs the column{'s' * (len(missing) > 1)} {listed(missing, 30)}, whose "
            f"cells may be empty. {log.shown()}"
        )
    parts = []
    for at, field in enumerate(encoder.fields):
        column = columns[field.column] or _absent(log)
        parts.append(Part(column.codes, rows, meanings := encoder.meanings(at, column)))
        if encoder.knows_none(at, meanings) and any(column.words):
            progress.warn(
                f"{log.name}: the model knows none of the values in {quoted(field.column)}, such "
                f"as {listed(filter(None, column.words), 2)}. {encoder.hint(at)}"
            )
        elif not field.is_open and (new := encoder.unknown(at, meanings, column.words)):
            progress.note(f"{log.name}: {quoted(field.column)} has new values, such as {new}.")
    return parts


def _absent(log: Log) -> Column:
    origin: Origin = next(iter(log.columns.values())).origin
    return Column("", [], Codes(zeros("I", 0), zeros("q", log.size + 1)), origin)


def open_clicks(path: StrPath) -> ClickModel:
    """Open a saved click model. All of it is verified now."""
    engine.start()
    name = os.fspath(path)
    saved = _read(name)
    if saved.facts.get("kind") != "clicks":
        kind = "a recommender" if saved.facts.get("kind") == "model" else "a cache entry"
        raise DataError(f"{name} is {kind}, not a click model. Make one with cfrec clicks fit.")
    return _unpacked(saved, (name,))


def _read(name: str) -> Archive:
    try:
        return archive.read(name)
    except DataError as error:
        advice = error.text.replace("cfrec fit", "cfrec clicks fit").replace(
            "ratings go", "rows go"
        )
        raise DataError(advice) from error


def _from_bytes(content: bytes) -> ClickModel:
    return _unpacked(archive.parse(content, "the click model"), ())


def _unpacked(saved: Archive, inputs: tuple[str, ...]) -> ClickModel:
    """Machine code checks no bounds, and a checksum cannot tell a model that was made wrongly."""
    facts, arrays = saved
    try:
        fields = [
            Field(**own | {"words": bytes(arrays[f"words.{at}"]).decode().split("\0")[:-1]})
            for at, own in enumerate(facts["fields"])
        ]
        algo, rank, encoder = facts["algo"], facts["rank"], Encoder(fields)
        width, forest = width_of(algo, rank, encoder), within("forest", arrays)
        linear, vectors = arrays["linear"], arrays["vectors"]
        is_sound = (
            algo in ALGOS
            and type(rank) is int
            and rank >= 0 == rank % LANES
            and bool(width) == (algo not in ("lr", "gbdt-lr"))
            and bool(fields)
            and all(map(_is_sound, fields))
            and {view(linear).format, view(vectors).format} == {"f"}
            and all(view(each).format == "I" for each in forest.values())
            and bool(forest) == (algo == "gbdt-lr")
        )
        trees = Trees(slots_of(encoder), Forest(**forest)) if is_sound and forest else None
        network = Network(algo, Weights(linear, vectors, width, rank, encoder.field_of))
        if (
            is_sound
            and len(linear) == encoder.size + (trees.leaves if trees else 0) + 1
            and len(vectors) == encoder.size * width
            and (not trees or trees.is_sound())
            and network.is_finite()
        ):
            return ClickModel(
                encoder, network, trees, dict(facts["roles"]), bool(facts["is_libffm"]), inputs
            )
    except (LookupError, TypeError, ValueError) as error:
        raise unsound() from error
    raise unsound()


def _is_sound(field: Field) -> bool:
    return (
        type(field.column) is str
        and field.kind in get_args(Kind)
        and field.unit > 0
        and all(map(isfinite, field.starts))
    )
