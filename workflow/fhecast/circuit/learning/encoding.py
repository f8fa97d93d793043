"""How an experiment's real numbers become plaintexts, with a bound on all that is decrypted.

BFV computes modulo t, so only what is decrypted must lie within ±t/2: sums may wrap on their way.
Each bound holds for any model that training can give, by the Cauchy-Schwarz inequality.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from fhecast.circuit.errors import InputError
from fhecast.circuit.learning.experiments import BFV, MEANS, Experiment
from fhecast.circuit.learning.models import Cubic
from fhecast.circuit.learning.parameters import MOST_PLAIN_BITS, bfv_parameters, ckks_parameters
from fhecast.circuit.parameters import Parameters

_FRACTION_BITS = 12
# A gradient holds a feature four times and a weight three times. A feature's rounding averages
# out over the records, so it gets the fewer bits.
_GRADIENT_BITS = [(bits - fewer, bits) for bits in range(_FRACTION_BITS, 2, -1) for fewer in (1, 2)]
_GRADIENT_DEPTH = 3
# What a CKKS gradient is scaled to at most. More would cost bits of the scale.
_GRADIENT_SIZE = 2**10
# Covers the rounding of the bounds' own floating-point sums.
_SLACK = 1 + 1e-9


@dataclass(frozen=True)
class Encoding:
    """Bits are those of the fraction, and None on CKKS."""

    parameters: Parameters
    bound: float
    cubic: Cubic
    feature_bits: int | None = None  # of the training table
    weight_bits: int | None = None  # during descent
    query_bits: int | None = None  # of the held-out records and the finished model


def quantized(values: np.ndarray, bits: int | None) -> np.ndarray:
    return values if bits is None else np.rint(values * 2.0**bits).astype(np.int64)


def unit(bits: int | None) -> float:
    return 2.0 ** (bits or 0)


def choose_encoding(
    experiment: Experiment, training: np.ndarray, held_out: np.ndarray, weight_limit: float
) -> Encoding:
    """The client keeps the Euclidean norm of logistic regression's weights within the limit."""
    if experiment.scheme == BFV:
        return _for_bfv(experiment, training, held_out, weight_limit)
    bound = _score_bound(experiment, training, held_out, weight_limit, None)
    cubic = Cubic.of_reals()
    if experiment.descends:
        bound = max(bound, _GRADIENT_SIZE)
    depth = _GRADIENT_DEPTH if experiment.trains_encrypted else 1
    parameters = ckks_parameters(depth, bound, experiment.study_settings)
    if experiment.descends:
        # The larger the gradient, the less CKKS's noise counts.
        bound = 2.0 ** (parameters.first_bits - parameters.scale_bits - 2)
        cubic = Cubic.of_reals(bound / gradient_bound(training, weight_limit, cubic))
    return Encoding(parameters, bound, cubic)


def gradient_bound(rows: np.ndarray, weight_norm: float, cubic: Cubic) -> float:
    """A row's score is at most its norm times the weights'. z^3 and its linear term oppose."""
    scores = _norms(rows) * weight_norm
    terms = np.maximum(scores**3, -float(cubic.linear) * scores) + float(cubic.constant)
    return float((terms @ np.abs(rows)).max()) * _SLACK


def _for_bfv(
    experiment: Experiment, training: np.ndarray, held_out: np.ndarray, weight_limit: float
) -> Encoding:
    bits, cubic = _FRACTION_BITS, Cubic.of_reals()
    bound = _score_bound(experiment, training, held_out, weight_limit, bits)
    if not experiment.descends:
        if experiment.trains_encrypted:
            bound = max(bound, float(np.abs(quantized(training, bits)).sum(axis=0).max()))
        parameters = bfv_parameters(1, bound, experiment.study_settings)
        return Encoding(parameters, bound, cubic, bits, None, bits)
    for feature_bits, weight_bits in _GRADIENT_BITS:
        cubic = Cubic.of_integers(feature_bits + weight_bits)
        norm = _rounded_norm(weight_limit, weight_bits, training.shape[1])
        largest = max(bound, gradient_bound(quantized(training, feature_bits), norm, cubic))
        if largest < 0.99 * 2 ** (MOST_PLAIN_BITS - 1):
            parameters = bfv_parameters(_GRADIENT_DEPTH, largest, experiment.study_settings)
            return Encoding(parameters, largest, cubic, feature_bits, weight_bits, bits)
    raise InputError(
        f"No plaintext modulus holds the gradient of {experiment.name} on this table. Use fewer "
        "rows or columns, or leave it out with --experiments."
    )


def _score_bound(
    experiment: Experiment,
    training: np.ndarray,
    held_out: np.ndarray,
    weight_limit: float,
    bits: int | None,
) -> float:
    query, features = _norms(quantized(held_out, bits)).max(), training.shape[1]
    if experiment.model != MEANS:
        return float(query * _rounded_norm(weight_limit, bits, features)) * _SLACK
    # A mean is no longer than the longest row. It may be rounded twice: in the rows, and itself.
    longest = _norms(training).max()
    mean = _rounded_norm(_rounded_norm(longest, bits, features) / unit(bits), bits, features)
    # Both squared distances lie between zero and this, and so does their difference's size.
    return float((query + mean) ** 2) * _SLACK


def _rounded_norm(norm: float, bits: int | None, features: int) -> float:
    return norm if bits is None else norm * unit(bits) + math.sqrt(features) / 2


def _norms(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(rows.astype(np.float64), axis=1))
