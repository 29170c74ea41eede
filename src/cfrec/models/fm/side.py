"""What a machine learns from: ratings, and the side features of all users and all items."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfrec.models.learned.arrays import Floats, Ints, Mask, run_starts


class FeatureMatrix(NamedTuple):
    """A CSR matrix with a row for each entity (user or item) and a column for each feature.

    `groups[f]` numbers the source column of feature f. A row names a feature at most once.
    Each entity also has an id feature of value 1, which is not stored.
    """

    indptr: Ints
    features: Ints
    values: Floats
    groups: Ints

    @property
    def size(self) -> int:
        return len(self.indptr) - 1

    @property
    def feature_count(self) -> int:
        return len(self.groups)


class Examples(NamedTuple):
    """Distinct (user, item) pairs."""

    users: Ints
    items: Ints
    ratings: Floats
    user_side: FeatureMatrix
    item_side: FeatureMatrix


class Layer(NamedTuple):
    """Features of one group that share no entity, so that they can be updated at once."""

    group: int
    features: Ints
    starts: Ints
    # One element for each entry, sorted by feature; `slots` indexes `features`.
    slots: Ints
    owners: Ints
    values: Floats

    def sum_by_feature(self, entries: Floats) -> Floats:
        return np.add.reduceat(entries, self.starts, axis=0)


def split_into_layers(side: FeatureMatrix, rated: Mask) -> list[Layer]:
    """Partition the features into layers, without those that no rated entity has."""
    owners = np.repeat(np.arange(side.size), np.diff(side.indptr))
    learnable = np.zeros(side.feature_count, bool)
    learnable[side.features[rated[owners]]] = True
    order = np.argsort(side.features, kind="stable")
    order = order[learnable[side.features[order]]]
    entry_groups = side.groups[side.features[order]]
    layers = []
    for group in sorted(set(side.groups[learnable].tolist())):
        in_group = order[entry_groups == group]
        colours = _colour(side.features[in_group], owners[in_group], side.size)
        for colour in range(colours.max() + 1):
            entries = in_group[colours == colour]
            features = side.features[entries]
            starts = run_starts(features)
            slots = np.searchsorted(features[starts], features)
            values = side.values[entries].astype(np.float64)
            layers.append(Layer(group, features[starts], starts, slots, owners[entries], values))
    return layers


def _colour(features: Ints, owners: Ints, size: int) -> Ints:
    """Greedily colour entries sorted by feature, so that no entity has a colour twice."""
    colours = np.zeros(len(features), np.intp)
    if np.bincount(owners).max() == 1:
        return colours
    colour_bits = [0] * size
    for start, stop in pairwise([*run_starts(features).tolist(), len(features)]):
        members = owners[start:stop].tolist()
        taken = 0
        for member in members:
            taken |= colour_bits[member]
        lowest_free = ~taken & (taken + 1)
        for member in members:
            colour_bits[member] |= lowest_free
        colours[start:stop] = lowest_free.bit_length() - 1
    return colours
