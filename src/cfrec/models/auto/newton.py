"""Minimising the loss of some cases, with a pull of each weight towards a centre."""

from array import array
from collections.abc import Sequence
from math import fsum, sqrt
from operator import mul, sub
from typing import NamedTuple

from cfrec.data.arrays import zeros
from cfrec.jit import choice
from cfrec.models.auto.likelihood import Cases, Slope, add_cases, score

Vector = Sequence[float]
Square = list[list[float]]
PINNED = 1e12  # a pull that holds a weight where it is
_MOST_STEPS, _LEAST_GAIN, _SHORTEST_STEP = 40, 0.05, 1e-4
_LONGEST_STEP = 4.0  # far from the minimum the softmax is flat, and a full step flies off
_ROWS_FOR_A_HESSIAN = 1000  # times the mean weight of a case
_SECONDS = 1e-7  # that the interpreter takes for a feature


class Prior(NamedTuple):
    centre: Vector
    pull: Vector  # the penalty is pull / 2 times the square of the distance


class Point(NamedTuple):
    weights: Vector
    loss: float
    gradient: Vector
    hessian: Square


class Bounded(NamedTuple):
    weights: Vector
    loss: float  # above the minimum's
    pinned: set[int]


def minimum(cases: Cases, prior: Prior, start: Vector) -> Point:
    here = point_at(cases, prior, start)
    for _ in range(_MOST_STEPS):
        step = solve(here.hessian, here.gradient)
        if dot(step, here.gradient) / 2 < _LEAST_GAIN:
            break
        length = min(1.0, _LONGEST_STEP / sqrt(dot(step, step)))
        while length > _SHORTEST_STEP:
            there = point_at(cases, prior, [w - length * s for w, s in zip(here.weights, step)])
            if there.loss < here.loss:
                break
            length /= 2
        else:
            break
        here = there
    return here


def bounded(point: Point, pinned: set[int], rising: set[int]) -> Bounded:
    """By the parabola around a minimum: the best weights if those `pinned` are 0, and none of
    those `rising` is below.
    """
    hessian, pinned = point.hessian, set(pinned)
    target = [dot(row, point.weights) for row in hessian]
    while True:
        stiff = [list(row) for row in hessian]
        for at in pinned:
            stiff[at][at] += PINNED
        weights = [0.0 if at in pinned else w for at, w in enumerate(solve(stiff, target))]
        lowest = min(sorted(rising), key=weights.__getitem__, default=None)
        if lowest is None or weights[lowest] >= 0:
            moved = list(map(sub, weights, point.weights))
            return Bounded(weights, dot(moved, [dot(row, moved) for row in hessian]) / 2, pinned)
        pinned.add(lowest)


def rescore(cases: Cases, weights: Vector) -> None:
    run = choice.run(score, len(cases.rows) * len(weights) * _SECONDS)
    run(cases.features, cases.rows, cases.fixed, array("d", weights), cases.scores)


def solve(matrix: Square, right_side: Vector) -> list[float]:
    """By Cholesky's method, for a positive definite matrix."""
    lower: Square = []
    for at, row in enumerate(matrix):
        own: list[float] = []
        for other, value in zip(lower, row):
            own.append((value - dot(own, other)) / other[-1])
        lower.append([*own, sqrt(max(row[at] - dot(own, own), 1e-12))])
    found: list[float] = []
    for row, value in zip(lower, right_side):
        found.append((value - dot(found, row)) / row[-1])
    for at in reversed(range(len(lower))):
        column = [row[at] for row in lower[at + 1 :]]
        found[at] = (found[at] - dot(column, found[at + 1 :])) / lower[at][at]
    return found


def dot(left: Vector, right: Vector) -> float:
    return fsum(map(mul, left, right))


def point_at(cases: Cases, prior: Prior, weights: Vector) -> Point:
    rescore(cases, weights)
    width = len(weights)
    is_compiled = choice.compiles(len(cases.rows) * width * _SECONDS)
    sizes = 1, width, width * (width + 1) // 2, width, width
    slope = Slope(*(zeros("d", size) if is_compiled else [0.0] * size for size in sizes))
    quantum = (
        (len(cases.offsets) - 1) / _ROWS_FOR_A_HESSIAN * (len(cases.rows) > _ROWS_FOR_A_HESSIAN)
    )
    (choice.compiled(add_cases) if is_compiled else add_cases)(cases, quantum, slope)
    distance = list(map(sub, weights, prior.centre))
    pulled = list(map(mul, distance, prior.pull))

    def curvature(row: int, column: int) -> float:
        low, high = sorted((row, column))
        own: float = slope.hessian[high * (high + 1) // 2 + low]
        return own + prior.pull[row] * (row == column)

    return Point(
        weights,
        slope.loss[0] + dot(distance, pulled) / 2,
        [own + pull for own, pull in zip(slope.gradient, pulled)],
        [[curvature(row, column) for column in range(width)] for row in range(width)],
    )
