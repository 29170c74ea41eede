"""The side features of all users, or of all items."""

from dataclasses import dataclass

import numpy as np

from cfrec.models.learned.arrays import Floats, Ints, Mask, run_starts


@dataclass(frozen=True)
class FeatureMatrix:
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

    def entry_owners(self) -> Ints:
        return np.repeat(np.arange(self.size), np.diff(self.indptr))


@dataclass(frozen=True)
class Layer:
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
    owners = side.entry_owners()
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
    bounds = [*run_starts(features).tolist(), len(features)]
    for index, start in enumerate(bounds[:-1]):
        stop = bounds[index + 1]
        members = owners[start:stop].tolist()
        taken = 0
        for member in members:
            taken |= colour_bits[member]
        lowest_free = ~taken & (taken + 1)
        for member in members:
            colour_bits[member] |= lowest_free
        colours[start:stop] = lowest_free.bit_length() - 1
    return colours
