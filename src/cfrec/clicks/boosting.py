"""The trees of `gbdt-lr`. LightGBM grows them; applying them needs only our own loops."""

from array import array
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

from cfrec import progress
from cfrec.clicks.encoder import MAX_ENTRIES, Encoder, room_for
from cfrec.clicks.engine import compiled
from cfrec.clicks.examples import Examples, Labelled
from cfrec.clicks.models.gbdt_lr import LEAF, NODE, Forest, Slots, add_leaves, tabulate
from cfrec.data.arrays import stretches, view, zeros
from cfrec.errors import CfrecError, DataError, missing_extra

_MOST_CODES = 5000  # of a field; its rarer values share the last
_MOST_LISTED = 100  # values of a list, each of which is a slot
_ROWS_AT_ONCE = 4096
_PATIENCE = 10  # trees


class Trees(NamedTuple):
    slots: Slots
    forest: Forest

    @property
    def leaves(self) -> int:
        return len(self.forest.nodes) // NODE + len(self.forest.roots)

    def with_leaves(self, rows: Examples) -> Examples:
        count = len(rows.offsets) - 1
        made = room_for(zeros("q", count + 1), len(rows.features) + count * len(self.forest.roots))
        for part in stretches(count, _ROWS_AT_ONCE):
            own, into = (
                each._replace(offsets=view(each.offsets)[part.start : part.stop + 1])
                for each in (rows, made)
            )
            compiled(add_leaves)(self.forest, _table(self.slots, own), own, into)
        return made

    def is_sound(self) -> bool:
        roots, nodes, sets = self.forest
        first, count = LEAF + len(self.slots.codes), len(nodes) // NODE
        leaves = range(first, first + self.leaves)
        return all(root < count for root in roots) and all(
            slot < self.slots.width
            and end <= len(sets)
            and all(at < child < count or child in leaves for child in children)
            for at, (slot, _, end, *children) in enumerate(zip(*[iter(nodes)] * NODE))
        )


def slots_of(encoder: Encoder) -> Slots:
    places, codes, width = array("I"), array("I"), 0
    for field in encoder.fields:
        if field.kind == "list":
            listed = min(field.size, _MOST_LISTED)
            places.extend(width + at % listed for at in range(field.size))
            codes.extend(at < listed for at in range(field.size))
            width += listed
        else:
            places.extend([width] * field.size)
            codes.extend(min(at + 1, _MOST_CODES) for at in range(field.size))
            width += 1
    return Slots(places, codes, width)


def require_lightgbm() -> None:
    if not find_spec("lightgbm"):
        raise missing_extra("gbdt-lr", "clicks")


def grow(
    encoder: Encoder, train: Labelled, valid: Labelled | None, is_small: bool, most: int, seed: int
) -> Trees:
    require_lightgbm()
    try:
        import lightgbm
        import numpy
    except (ImportError, OSError) as error:
        raise CfrecError(f"LightGBM does not work here ({error}). Install it again.") from error
    slots, fewer = slots_of(encoder), min(train.labels.count(0), train.labels.count(1))
    if (cells := len(train.labels) * (slots.width + most)) > MAX_ENTRIES:
        raise DataError(
            f"The trees would take {cells:,} numbers, a row's fields and leaves, and the limit is "
            f"{MAX_ENTRIES:,}. Use fewer rows or trees."
        )
    unordered = [
        slots.places[first]
        for field, first in zip(encoder.fields, encoder.firsts)
        if field.kind not in ("number", "list")
    ]

    def dataset(part: Labelled, reference: Any = None) -> Any:
        table = numpy.frombuffer(_table(slots, part.rows), "f").reshape(-1, slots.width)
        labels = numpy.frombuffer(part.labels, "B")
        return lightgbm.Dataset(table, labels, reference, categorical_feature=unordered)

    settings = {
        "objective": "binary",
        "learning_rate": 0.2 if is_small else 0.1,
        "num_leaves": max(4, min(fewer // 250, 255)),
        "min_data_in_leaf": min(20, len(train.labels) // 10 + 1),
        "max_cat_threshold": 64,
        "min_data_per_group": 20,
        "cat_smooth": 10,
        "use_missing": False,
        "feature_pre_filter": False,
        "early_stopping_round": _PATIENCE if valid else 0,
        # Its threads wait for each other by spinning, which crawls on a busy machine.
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "seed": seed % 2**31,
        "verbosity": -1,
    }
    if is_small:  # no tree may single out a rare value, whose few clicks the regression would trust
        many = len(train.labels) // 50 + 1
        settings |= dict.fromkeys(("min_data_in_leaf", "min_data_per_group", "cat_smooth"), many)
        settings |= {"num_leaves": 8, "max_cat_threshold": 4, "lambda_l2": 50}
    taught = dataset(train)
    checks = [dataset(valid, taught)] if valid else []
    with progress.task("Growing trees", most, "tree") as advance:
        callbacks: list[Any] = [lambda _: advance(1)]
        booster = lightgbm.train(settings, taught, most, checks, callbacks=callbacks)
    return Trees(slots, forest_of(booster.model_to_string(), encoder.size))


def forest_of(model: str, first_leaf: int) -> Forest:
    """From LightGBM's text. Its thresholds become sets of codes, like its categories."""
    forest = roots, nodes, sets = Forest(array("I"), array("I"), array("I"))
    for tree in _trees(model):
        root, leaf = len(nodes) // NODE, LEAF + first_leaf + len(nodes) // NODE + len(roots)
        roots.append(root)
        bounds = list(pairwise(map(int, tree.get("cat_boundaries", ()))))
        names = "split_feature", "decision_type", "threshold", "left_child", "right_child"
        for slot, decision, threshold, *children in zip(*map(tree.__getitem__, names)):
            start, limit = len(sets), int(float(threshold))
            if int(decision) & 1:
                sets.extend(map(int, tree["cat_threshold"][slice(*bounds[limit])]))
            else:
                sets.extend([2**32 - 1] * (limit // 32) + [2 ** (limit % 32 + 1) - 1])
            nodes.extend([int(slot), start, len(sets)])
            nodes.extend(
                root + child if child >= 0 else leaf + ~child for child in map(int, children)
            )
    return forest


def _trees(model: str) -> Iterator[dict[str, list[str]]]:
    """Those that have a node."""
    for text in model.partition("\nend of trees")[0].split("\nTree=")[1:]:
        lines = (line.partition("=") for line in text.splitlines())
        tree = {name: values.split() for name, _, values in lines}
        if tree["split_feature"]:
            yield tree


def _table(slots: Slots, rows: Examples) -> "array[float]":
    table = zeros("f", (len(rows.offsets) - 1) * slots.width)
    compiled(tabulate)(slots, rows, table)
    return table
