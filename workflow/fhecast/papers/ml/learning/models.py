"""The two classifiers in the clear. On integers, these are what BFV must compute exactly."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

# The sigmoid as 0.5 + 0.197 z - 0.004 z^3, from Chen et al. (IACR ePrint 2018/462).
_HALF, _SLOPE, CUBE = 0.5, 0.197, 0.004
# Here the cubic returns to one half. Beyond it, a step pushes a score further out.
SCORE_LIMIT = math.sqrt(_SLOPE / CUBE)
# Descent is stable below 2 / 0.197 over the data's largest variance. This is about half of that.
_RATE_TIMES_VARIANCE = 5
_RATE_CUT = 0.9
# In standard deviations. A held-out value may lie any distance from the training records.
FARTHEST = 16
# Within this score, z^3 + linear z + constant is nowhere larger than at its peak, at minus half.
WIDEST_SCORE = 2 * SCORE_LIMIT / math.sqrt(3)
LARGEST_CUBIC = WIDEST_SCORE**3 / 4 + _HALF / CUBE
# Of the weights in one step of descent. The intercept makes the largest variance at least one.
LONGEST_STEP = _RATE_TIMES_VARIANCE * CUBE * LARGEST_CUBIC


class Cubic(NamedTuple):
    """gain (z^3 + linear z + constant), which is in proportion to one less the sigmoid."""

    gain: float
    linear: float
    constant: float

    @classmethod
    def of_reals(cls, gain: float = 1) -> Cubic:
        return cls(gain, -_SLOPE / CUBE, _HALF / CUBE)

    @classmethod
    def of_integers(cls, bits: int) -> Cubic:
        """For scores with this many fraction bits. Both coefficients are whole from one bit on."""
        _, linear, constant = cls.of_reals()
        return cls(1, round(linear * 4) << 2 * bits - 2, round(constant) << 3 * bits)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(scores / 2))


def with_intercept(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features, np.ones(len(features))])


def signed(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row times its label of ±1, after which a gradient needs no labels."""
    return np.asarray(rows * (2 * labels[:, None] - 1))


def gradient(signed_rows: np.ndarray, weights: np.ndarray, cubic: Cubic) -> np.ndarray:
    scores = signed_rows @ weights
    return np.asarray(
        cubic.gain * (scores**3 + cubic.linear * scores + cubic.constant) @ signed_rows
    )


def descend(
    slope: Callable[[np.ndarray], np.ndarray], features: int, rate: float, steps: int
) -> Iterator[np.ndarray]:
    """The weights after each step. `slope` gives the mean gradient of the log-likelihood."""
    weights = np.zeros(features)
    for _ in range(steps):
        weights = weights + rate * slope(weights)
        yield weights


def descend_in_the_clear(signed_rows: np.ndarray, rate: float, steps: int) -> Iterator[np.ndarray]:
    cubic = Cubic.of_reals(CUBE / len(signed_rows))
    return descend(lambda w: gradient(signed_rows, w, cubic), signed_rows.shape[1], rate, steps)


def stable_rate(signed_rows: np.ndarray, steps: int) -> float:
    """The largest learning rate that keeps every training score where the cubic is of use."""
    variance = np.linalg.norm(signed_rows, 2) ** 2 / len(signed_rows)
    rate = float(_RATE_TIMES_VARIANCE / variance)
    while any(
        np.abs(signed_rows @ weights).max() > SCORE_LIMIT
        for weights in descend_in_the_clear(signed_rows, rate, steps)
    ):
        rate *= _RATE_CUT
    return rate


def class_sums(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.stack([rows[labels == label].sum(axis=0) for label in (0, 1)])


def class_means(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.asarray(class_sums(rows, labels) / np.bincount(labels)[:, None])


def scores(rows: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Above zero for class 1. A model is one row of weights, or the two classes' means."""
    if len(model) == 1:
        return np.asarray(rows @ model[0])
    return np.asarray(((rows - model[0]) ** 2 - (rows - model[1]) ** 2).sum(axis=1))
