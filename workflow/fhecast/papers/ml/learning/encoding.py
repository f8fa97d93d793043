"""How an experiment's real numbers become plaintexts, with a bound on all that is decrypted.

The server reads the parameters and the cubic, so they follow from the table's shape alone. Each
bound holds for any standardized table: no value lies beyond FARTHEST, and a training column's mean
square is at most one. BFV computes modulo t, so only what is decrypted must lie within ±t/2.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fhecast.ir.parameter_sets import RingParameters
from fhecast.papers.ml.learning.experiments import BFV, MEANS, Experiment
from fhecast.papers.ml.learning.models import FARTHEST, LARGEST_CUBIC, LONGEST_STEP, Cubic
from fhecast.papers.ml.learning.parameters import MOST_PLAIN_BITS, bfv_parameters, ckks_parameters

_FRACTION_BITS = 12
_MANY_RECORDS = 1000
_GRADIENT_DEPTH = 3
# Covers the rounding of floating-point sums.
_SLACK = 1 + 1e-9
_TIE = 1e-9


@dataclass(frozen=True)
class Encoding:
    """Bits are those of the fraction, and None on CKKS."""

    parameters: RingParameters
    bound: float
    cubic: Cubic
    feature_bits: int | None = None  # of the training table
    weight_bits: int | None = None  # during descent
    query_bits: int | None = None  # of the held-out records and the finished model
    table_divisor: float = 1


def quantized(values: np.ndarray, bits: int | None) -> np.ndarray:
    return values if bits is None else np.rint(values * 2.0**bits).astype(np.int64)


def quantized_by_class(rows: np.ndarray, labels: np.ndarray, bits: int | None) -> np.ndarray:
    """Rounds up the largest remainders, as many as keep each class's sum of each column.

    Rounding to the nearest would move all of a column's equal values the same way.
    """
    if bits is None:
        return rows
    whole, remainders = np.divmod(rows * unit(bits), 1)
    # Ties in one order would move the same rows in every column.
    order = _TIE * np.random.default_rng(0).random(rows.shape) - remainders
    for members in (labels == 0, labels == 1):
        ranks = np.argsort(np.argsort(order[members], axis=0), axis=0)
        whole[members] += ranks < np.rint(remainders[members].sum(axis=0))
    return np.asarray(whole, np.int64)


def unit(bits: int | None) -> float:
    return 2.0 ** (bits or 0)


def choose_encoding(experiment: Experiment, records: int, features: int, steps: int) -> Encoding:
    """For so many training records. The client keeps logistic regression's weights no longer than
    LONGEST_STEP for each step, and their training scores within WIDEST_SCORE.
    """
    if experiment.scheme == BFV:
        return _for_bfv(experiment, records, features, steps)
    bound = _score_bound(experiment, features, steps, None)
    depth = _GRADIENT_DEPTH if experiment.trains_encrypted else 1
    parameters = ckks_parameters(depth, bound, experiment.study_settings)
    if experiment.descends:
        # The larger the gradient, the less CKKS's noise counts.
        bound = 2.0 ** (parameters.first_bits - parameters.scale_bits - 2)
        return Encoding(parameters, bound, Cubic.of_reals(bound / (LARGEST_CUBIC * records)))
    # One over a large class's size would drown in noise. The table takes a share of the division.
    divisor = records**0.25 if experiment.trains_encrypted else 1
    return Encoding(parameters, bound, Cubic.of_reals(), table_divisor=divisor)


def _for_bfv(experiment: Experiment, records: int, features: int, steps: int) -> Encoding:
    bits = _FRACTION_BITS
    bound = _score_bound(experiment, features, steps, bits)
    if not experiment.descends:
        if experiment.trains_encrypted:
            bound = max(bound, _column_bound(records, bits))
        parameters = bfv_parameters(1, bound, experiment.study_settings)
        return Encoding(parameters, bound, Cubic.of_reals(), bits, None, bits)
    feature_bits, weight_bits = _gradient_bits(records)
    bound = max(bound, _gradient_bound(records, feature_bits, weight_bits))
    parameters = bfv_parameters(_GRADIENT_DEPTH, bound, experiment.study_settings)
    cubic = Cubic.of_integers(feature_bits + weight_bits)
    return Encoding(parameters, bound, cubic, feature_bits, weight_bits, bits)


def _gradient_bits(records: int) -> tuple[int, int]:
    """The most that fit, for a feature and a weight. A feature's rounding averages out over the
    records and a weight's does not, so with many records the weights get far more.
    """
    gaps = (1, 2) if records < _MANY_RECORDS else (4, 5)
    pairs = ((bits - gap, bits) for bits in range(_FRACTION_BITS, gaps[-1], -1) for gap in gaps)
    most = 0.99 * 2 ** (MOST_PLAIN_BITS - 1)
    return next(pair for pair in pairs if _gradient_bound(records, *pair) < most)


def _column_bound(records: int, bits: int) -> float:
    """On the sum of a column's sizes, whose mean is at most their root mean square."""
    return records * (unit(bits) + 1) * _SLACK


def _gradient_bound(records: int, feature_bits: int, weight_bits: int) -> float:
    cubic = LARGEST_CUBIC * unit(feature_bits + weight_bits) ** 3
    return _column_bound(records, feature_bits) * cubic


def _score_bound(experiment: Experiment, features: int, steps: int, bits: int | None) -> float:
    longest_row = FARTHEST * unit(bits) * math.sqrt(features)
    if experiment.model == MEANS:
        # Both squared distances lie between zero and this, and so does their difference's size.
        return (2 * longest_row) ** 2 * _SLACK
    rounding = 0 if bits is None else math.sqrt(features) / 2
    return longest_row * (LONGEST_STEP * steps * unit(bits) + rounding) * _SLACK
