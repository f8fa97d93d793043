"""Linear discriminant analysis of two classes in two features, with a sample in each slot."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fhecast as fc

SMALL = 64
SEPARATION = (2.0, 1.0)
COVARIANCE = ((1.2, 0.3), (0.3, 1.0))


class Samples(NamedTuple):
    features: np.ndarray  # [feature, sample]
    labels: np.ndarray
    synthetic: bool = True


def load(file: Path | None, size: int | None) -> Samples:
    if file:
        raise fc.InputError("lda draws samples that suit its polynomials. Leave out --data.")
    rng, count = np.random.default_rng(0), size or SMALL
    labels = rng.permutation(np.arange(count) < 0.4 * count).astype(float)
    noise = rng.multivariate_normal((0, 0), COVARIANCE, count, method="cholesky")
    return Samples(noise.T + np.outer(SEPARATION, labels - 0.5), labels)


def native(features: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    first, second = features[:, labels == 0], features[:, labels == 1]
    within = sum(np.cov(part, bias=True) * part.shape[1] for part in (first, second)) / len(labels)
    weights = np.linalg.solve(within, second.mean(axis=1) - first.mean(axis=1))
    midpoint = (first.mean(axis=1) + second.mean(axis=1)) / 2
    odds = (features.T - midpoint) @ weights + math.log(second.shape[1] / first.shape[1])
    return [odds, *(np.full(len(labels), weight) for weight in weights)]


def mean(x: fc.Encrypted) -> fc.Encrypted:
    return x.sum() / len(x)


def of_share(share: fc.Encrypted, function: Callable[[float], float]) -> fc.Encrypted:
    return fc.polynomial(share, function, low=0.25, high=0.75, degree=7)


@fc.kernel(
    features=fc.Reals(rows=lambda data: data.features),
    labels=fc.Reals(values=lambda data: data.labels),
    load=load,
    size=SMALL,
    sizes=[1 << bits for bits in range(6, 14)],
    full_size=8192,
    exact=native,
    tolerance=1e-5,
    parameters={"scale_bits": 41, "first_bits": 51, "digits": 4},
)
def lda(features: list[fc.Encrypted], labels: fc.Encrypted) -> list[fc.Encrypted]:
    """Fits a discriminant to as many samples as the size says: their log odds, and its weights."""
    x, y = (feature - mean(feature) for feature in features)
    share = mean(labels)
    # A feature's covariance with the label is the gap between the classes' means × p (1 - p).
    with_x, with_y = mean(x * labels), mean(y * labels)
    inverse_variance = of_share(share, lambda p: 1 / (p * (1 - p)))
    gap_x, gap_y = with_x * inverse_variance, with_y * inverse_variance
    # Within the classes, the covariance is the whole less the part between them.
    xx = mean(x * x) - with_x * gap_x
    xy = mean(x * y) - with_x * gap_y
    yy = mean(y * y) - with_y * gap_y
    inverse = fc.polynomial(xx * yy - xy * xy, lambda t: 1 / t, low=0.3, high=2.3, degree=15)
    weight_x, weight_y = (yy * gap_x - xy * gap_y) * inverse, (xx * gap_y - xy * gap_x) * inverse
    to_midpoint = 0.5 - share
    odds = weight_x * (x - to_midpoint * gap_x) + weight_y * (y - to_midpoint * gap_y)
    return [odds + of_share(share, lambda p: math.log(p / (1 - p))), weight_x, weight_y]
