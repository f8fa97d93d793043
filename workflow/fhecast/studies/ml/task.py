"""An experiment as the client prepares it, and what it must give: the check of its answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fhecast.assets.datasets import Dataset
from fhecast.circuit.learning import models
from fhecast.circuit.learning.encoding import Encoding, choose_encoding, quantized, unit
from fhecast.circuit.learning.experiments import BFV, MEANS, Experiment
from fhecast.circuit.learning.layout import Layout
from fhecast.results.learning import Quantization

# How far the weights may outgrow those of the training in the clear, before the client cuts them.
_WEIGHT_ROOM = 1.1
# Of CKKS's scores, as a share of the largest.
_TOLERANCE = 1e-3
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
        data = self.dataset
        if self.has_means:
            return data.training
        return models.signed(models.with_intercept(data.training), data.labels)

    @cached_property
    def queries(self) -> np.ndarray:
        held_out = self.dataset.held_out
        return held_out if self.has_means else models.with_intercept(held_out)

    @cached_property
    def rate(self) -> float:
        return models.stable_rate(self.rows, self.steps)

    @cached_property
    def encoding(self) -> Encoding:
        return choose_encoding(self.experiment, self.rows, self.queries, self._weight_limit)

    @property
    def layout(self) -> Layout:
        return Layout(self.rows.shape[1], self.encoding.parameters.slots, self.has_means)

    @cached_property
    def clear_model(self) -> np.ndarray:
        if self.has_means:
            return models.class_means(self.rows, self.dataset.labels)
        return self._clear_descent[-1:]

    def train(self, oracle: Oracle) -> np.ndarray:
        """The client's part of encrypted training, which is to rescale what it decrypts."""
        encoding = self.encoding
        if self.has_means:
            counts = np.bincount(self.dataset.labels)[:, None]
            return np.asarray(oracle(None) / counts / unit(encoding.feature_bits))
        score_unit = unit(encoding.feature_bits) * unit(encoding.weight_bits)
        whole = encoding.cubic.gain * unit(encoding.feature_bits) * score_unit**3 * len(self.rows)

        def slope(weights: np.ndarray) -> np.ndarray:
            sums = oracle(quantized(self._limited(weights)[None], encoding.weight_bits))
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

    @cached_property
    def _clear_descent(self) -> np.ndarray:
        return np.array(list(models.descend_in_the_clear(self.rows, self.rate, self.steps)))

    @cached_property
    def _weight_limit(self) -> float:
        if self.has_means:
            return 0
        return _WEIGHT_ROOM * float(np.linalg.norm(self._clear_descent, axis=1).max())

    def _limited(self, weights: np.ndarray) -> np.ndarray:
        """The bounds against overflow rest on this."""
        norm = float(np.linalg.norm(weights))
        return weights * (self._weight_limit / norm) if norm > self._weight_limit else weights

    @cached_property
    def in_integers(self) -> list[np.ndarray]:
        """All that BFV should decrypt to, with no packing and no modulus. The scores come last."""
        encoding, decrypted = self.encoding, []
        rows = quantized(self.rows, encoding.feature_bits)

        def oracle(weights: np.ndarray | None) -> np.ndarray:
            if weights is None:
                decrypted.append(models.class_sums(rows, self.dataset.labels))
            else:
                decrypted.append(models.gradient(rows, weights[0], encoding.cubic)[None])
            return decrypted[-1]

        model = self.train(oracle) if self.experiment.trains_encrypted else self.clear_model
        queries, model = (quantized(each, encoding.query_bits) for each in (self.queries, model))
        return [*decrypted, models.scores(queries, model)]
