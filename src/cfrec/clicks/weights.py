"""What the models learn, and the one rule by which they learn it: AdaGrad with an L2 penalty."""

from math import exp, sqrt
from typing import NamedTuple

from cfrec.jit.lanes import Lanes, inverse_root, load, store
from cfrec.jit.loops import Indexes, Singles, loop, natural


class Weights(NamedTuple):
    linear: Singles  # one for each feature, and then the bias
    vectors: Singles  # `width` for each feature
    width: int
    rank: int  # the length of one vector: a multiple of LANES
    field_of: Indexes  # for each feature


class Descent(NamedTuple):
    linear: Singles  # each weight's sum of squared gradients
    vectors: Singles
    rate: float
    penalty: float
    vector_rate: float
    vector_penalty: float


@loop
def sigmoid(score: float) -> float:
    return 1 / (1 + exp(-score))


@loop
def vector_of(weights: Weights, feature: int) -> int:
    return natural(feature * weights.width)


@loop
def step(weights: Weights, descent: Descent, at: int, gradient: float, penalty: float) -> None:
    gradient += penalty * weights.linear[at]
    descent.linear[at] += gradient * gradient
    weights.linear[at] -= descent.rate * gradient / sqrt(descent.linear[at])


@loop
def step_lanes(weights: Weights, descent: Descent, at: int, gradient: Lanes) -> None:
    vector = load(weights.vectors, at)
    gradient += vector * descent.vector_penalty
    squares = load(descent.vectors, at) + gradient * gradient
    store(descent.vectors, at, squares)
    store(weights.vectors, at, vector - gradient * descent.vector_rate * inverse_root(squares))
