"""An experiment as the client prepares it, and what it must give: the check of its answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhecast.papers.ml.datasets import Dataset
from fhecast.papers.ml.findings import Quantization
from fhecast.papers.ml.learning import models
from fhecast.papers.ml.learning.encoding import (
    Encoding,
    choose_encoding,
    quantized,
    quantized_by_class,
    unit,
)
from fhecast.papers.ml.learning.experiments import BFV, MEANS, Experiment
from fhecast.papers.ml.learning.layout import Layout

# Of CKKS's scores, as a share of the largest.
_TOLERANCE = 1e-3
_WEIGHT_CUT = 0.9
_STEPS_SHOWN, _LARGEST_SHOWN = 40, 1e6

# The sums that the server computes: a gradient at these weights, or with none the classes' sums.
type Oracle = Callable[[np.ndarray | None], np.ndarray]


@dataclass(frozen=True)
class Task:
    experiment: Experiment
    dataset: Dataset
    steps: int

    @property
    def has_means(self) -> bool:
        return self.experiment.model == MEANS

    @cached_property
    def rows(self) -> np.ndarray:
        rows = self._padded(self.dataset.training)
        return rows if self.has_means else models.signed(rows, self.dataset.labels)

    @cached_property
    def table(self) -> np.ndarray:
        """The rows as they are encrypted."""
        rows = self.rows / self.encoding.table_divisor
        return quantized_by_class(rows, self.dataset.labels, self.encoding.feature_bits)

    @cached_property
    def queries(self) -> np.ndarray:
        return self._padded(self.dataset.held_out)

    @cached_property
    def rate(self) -> float:
        return models.stable_rate(self.rows, self.steps)

    @cached_property
    def encoding(self) -> Encoding:
        records, features = self.rows.shape
        return choose_encoding(self.experiment, records, features, self.steps)

    @property
    def layout(self) -> Layout:
        return Layout(self.rows.shape[1], self.encoding.parameters.slots, self.has_means)

    @cached_property
    def clear_model(self) -> np.ndarray:
        if self.has_means:
            return models.class_means(self.rows, self.dataset.labels)
        *_, weights = models.descend_in_the_clear(self.rows, self.rate, self.steps)
        return weights[None]

    @property
    def reciprocals(self) -> np.ndarray:
        """What turns the classes' sums of the table into means, in the shape of a model."""
        factors = self.encoding.table_divisor / np.bincount(self.dataset.labels)
        return np.outer(factors, np.ones(self.layout.features))

    def train(self, oracle: Oracle) -> np.ndarray:
        """The client's part of encrypted training, which is to rescale what it decrypts."""
        encoding = self.encoding
        if self.has_means:
            counts = np.bincount(self.dataset.labels)[:, None]
            return np.asarray(oracle(None) / counts / unit(encoding.feature_bits))
        score_unit = unit(encoding.feature_bits) * unit(encoding.weight_bits)
        whole = encoding.cubic.gain * unit(encoding.feature_bits) * score_unit**3 * len(self.rows)

        def slope(weights: np.ndarray) -> np.ndarray:
            sums = oracle(self._within_the_cubic(self._limited(weights))[None])
            return np.asarray(sums[0] * (models.CUBE / whole))

        *_, weights = models.descend(slope, self.rows.shape[1], self.rate, self.steps)
        return self._limited(weights)[None]

    def as_reals(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(scores / unit(self.encoding.query_bits) ** 2)

    def is_right(self, scores: np.ndarray) -> bool:
        """Of the first records: on BFV exactly, and on CKKS within the tolerance."""
        if self.experiment.scheme == BFV:
            return bool(np.array_equal(scores, self.in_integers[-1][: len(scores)]))
        largest = max(1, float(np.abs(self.clear_scores).max()))
        return self.score_error(scores) <= _TOLERANCE * largest

    @cached_property
    def clear_scores(self) -> np.ndarray:
        return models.scores(self.queries, self.clear_model)

    def score_error(self, scores: np.ndarray) -> float:
        return float(np.abs(self.as_reals(scores) - self.clear_scores[: len(scores)]).max())

    def quantization(self) -> Quantization | None:
        encoding, steps = self.encoding, self.dataset.whole_steps
        if encoding.feature_bits is None or encoding.query_bits is None:
            return None
        return Quantization(
            feature_bits=encoding.feature_bits,
            weight_bits=encoding.weight_bits,
            query_bits=encoding.query_bits,
            bound=encoding.bound,
            largest=max(float(np.abs(values).max()) for values in self.in_integers),
            integer_columns=list(steps),
            exact_columns=[name for name in steps if steps[name] * unit(encoding.feature_bits) > 1],
        )

    def score_growth(self) -> list[float]:
        growth: list[float] = []
        for weights in models.descend_in_the_clear(self.rows, self.rate, _STEPS_SHOWN):
            growth.append(float(f"{np.abs(self.rows @ weights).max():.4g}"))
            if growth[-1] > _LARGEST_SHOWN:
                break
        return growth

    def _padded(self, features: np.ndarray) -> np.ndarray:
        """Zeros stand for the columns that were left out, so that the server cannot count them."""
        padded = np.pad(features, [(0, 0), (0, self.dataset.padded_features - features.shape[1])])
        return padded if self.has_means else models.with_intercept(padded)

    def _limited(self, weights: np.ndarray) -> np.ndarray:
        """The bound on the held-out scores rests on this."""
        norm, limit = float(np.linalg.norm(weights)), models.LONGEST_STEP * self.steps
        return weights * (limit / norm) if norm > limit else weights

    def _within_the_cubic(self, weights: np.ndarray) -> np.ndarray:
        """The weights as they are encrypted. The bound on the gradient rests on this."""
        bits = self.encoding.weight_bits
        limit = models.WIDEST_SCORE * unit(self.encoding.feature_bits) * unit(bits)
        while np.abs(self.table @ quantized(weights, bits)).max() > limit:
            weights = weights * _WEIGHT_CUT
        return quantized(weights, bits)

    @cached_property
    def in_integers(self) -> list[np.ndarray]:
        """All that BFV should decrypt to, with no packing and no modulus. The scores come last."""
        encoding, rows, decrypted = self.encoding, self.table, []

        def oracle(weights: np.ndarray | None) -> np.ndarray:
            if weights is None:
                decrypted.append(models.class_sums(rows, self.dataset.labels))
            else:
                decrypted.append(models.gradient(rows, weights[0], encoding.cubic)[None])
            return decrypted[-1]

        model = self.train(oracle) if self.experiment.trains_encrypted else self.clear_model
        queries, model = (quantized(each, encoding.query_bits) for each in (self.queries, model))
        return [*decrypted, models.scores(queries, model)]
