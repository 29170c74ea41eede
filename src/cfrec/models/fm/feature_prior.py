"""What side features predict of an entity's block, for the two ranking trainers.

    penalty = |block - mean - sum_f x_f [w_f, v_f]|^2 + shrinkage * sum_f |[w_f, v_f]|^2

This is the ridge penalty on the id feature's parameters, but with the id's weight centred so as
to cancel the pairs among the entity's own features. Those pairs are one number for each entity,
so the machine can express the same scores, and the features are fitted by a linear regression
that never reads the interactions.
"""

import numpy as np

from cfrec.models.fm.side import FeatureMatrix, split_into_layers
from cfrec.models.learned.arrays import Floats, Mask

_SHRINKAGE = 20.0
_PASSES = 2


class FeaturePrior:
    def __init__(self, side: FeatureMatrix, rated: Mask, width: int) -> None:
        self._rated = rated
        self._layers = split_into_layers(side, rated)
        self.parameters: Floats = np.zeros((side.feature_count, width))
        self.centres: Floats = np.zeros((side.size, width))

    def refit(self, blocks: Floats) -> None:
        """Lower the penalty by coordinate descent, with the rated entities' blocks fixed."""
        for _ in range(_PASSES):
            self.centres += (blocks[self._rated] - self.centres[self._rated]).mean(axis=0)
            for layer in self._layers:
                values = layer.values[:, None]
                observed = values * self._rated[layer.owners, None]
                residuals = blocks[layer.owners] - self.centres[layer.owners]
                slope = layer.sum_by_feature(observed * residuals)
                slope -= _SHRINKAGE * self.parameters[layer.features]
                step = slope / (layer.sum_by_feature(observed**2) + _SHRINKAGE)
                self.parameters[layer.features] += step
                self.centres[layer.owners] += values * step[layer.slots]
