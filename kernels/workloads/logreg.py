"""Logistic regression by Nesterov's method, with records, labels and weights encrypted throughout.

A record's features, times its label as ±1, lie side by side. The weights repeat for each record.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _fhecast_workloads.records import Records, default_records, read_records
from _packing import fold, padded_length, repeated

import fhecast as fc
from fhecast.data import MissingError

RECORDS, FEATURES, MOST_SLOTS = 1024, 10, 65536
ITERATIONS, MOMENTUM = 10, 0.9
# The sigmoid is a polynomial of this degree, for scores of at most this magnitude.
DEGREE, REACH = 15, 8


class Training(NamedTuple):
    signed: np.ndarray  # each record times its label
    size: int
    reduced: bool
    synthetic: bool

    @property
    def width(self) -> int:
        return padded_length(self.signed.shape[1])

    @property
    def slots(self) -> int:
        return padded_length(self.size) * self.width

    @property
    def rate(self) -> float:
        """Stable for any features in [-1, 1], so it tells the server nothing."""
        return 4 / max(FEATURES, int(self.signed.shape[1]))

    def packed(self) -> np.ndarray:
        rows, columns = self.signed.shape
        return np.pad(self.signed, [(0, padded_length(rows) - rows), (0, self.width - columns)])


def load(file: Path | None, size: int | None) -> Training:
    try:
        table, synthetic = read_records(file) if file else default_records(), False
    except MissingError:
        features = np.random.default_rng(0).uniform(-1, 1, (RECORDS, FEATURES))
        labels = np.asarray(features[:, 0] > features[:, 1], float)
        table, synthetic = Records(features, labels, []), True
    found, name = len(table.labels), file or "The default data"
    size, most = size or found, MOST_SLOTS // padded_length(table.features.shape[1])
    if size > min(found, most):
        held = f", and a ciphertext holds {most:,} of their width" * (most < found)
        raise fc.InputError(
            f"{name} has {found:,} records{held}. Use --size {min(found, most)} or less."
        )
    # Evenly spaced, since a file may be sorted by its label.
    chosen = np.arange(size) * found // size
    signed = (table.features * (2 * table.labels - 1)[:, None])[chosen]
    data = Training(signed, size, size < found, synthetic)

    def checked_sigmoid(scores: np.ndarray) -> np.ndarray:
        if np.abs(scores).max() > 0.99 * REACH:
            raise fc.InputError(
                f"{name}: training reaches a score of {np.abs(scores).max():.3g}, and the "
                f"sigmoid's polynomial holds up to {REACH}. Scale the features down."
            )
        return sigmoid(scores)

    train_in_the_clear(data, checked_sigmoid)
    return data


def sigmoid(score: np.ndarray | float) -> np.ndarray:
    return np.asarray(1 / (1 + np.exp(-score)))


def nesterov[W: (np.ndarray, fc.Encrypted)](step: Callable[[W], W], first: W, count: int) -> W:
    """From zero weights, where the step is `first`.

    Every point is written as a sum of past steps, so only each new step needs bootstrapping.
    """
    steps = [first]
    for done in range(1, count):
        steps.append(step(combined(steps, done + 1)))
    return combined(steps, count)


def combined[W: (np.ndarray, fc.Encrypted)](steps: list[W], time: int) -> W:
    """Step k counts 1 + m + m² + ..., with a term for each iteration since it was taken."""
    terms = [step * sum(MOMENTUM**j for j in range(time - k)) for k, step in enumerate(steps)]
    return sum(terms[1:], terms[0])


def train_in_the_clear(data: Training, logistic: Callable[..., np.ndarray] = sigmoid) -> np.ndarray:
    def step(weights: np.ndarray) -> np.ndarray:
        return np.asarray(logistic(-data.signed @ weights) @ data.signed * data.rate / data.size)

    return nesterov(step, step(np.zeros(data.signed.shape[1])), ITERATIONS)


def train(records: fc.Encrypted, data: Training, iterations: int) -> fc.Encrypted:
    width, rows, gain = data.width, len(records) // data.width, data.rate / data.size
    is_first = np.arange(len(records)) % width == 0

    def step(weights: fc.Encrypted) -> fc.Encrypted:
        scores = fold(fold(records * weights, 1, width) * (is_first / REACH), -1, width)
        errors = fc.polynomial(scores, lambda s: float(sigmoid(-REACH * s)), degree=DEGREE)
        return fold(errors * (records * gain), width, rows)

    return nesterov(step, fold(records * (gain / 2), width, rows), iterations)


def model(outputs: list[np.ndarray], data: Training) -> dict[str, object]:
    weights = outputs[0][: data.signed.shape[1]]
    return {"accuracy": np.mean(data.signed @ weights > 0), "weights": weights.round(3)}


@fc.kernel(
    records=fc.Reals(values=lambda data: data.packed().ravel()),
    load=load,
    size=RECORDS,
    exact=lambda data: repeated(train_in_the_clear(data), data.slots),
    answer=model,
    tolerance=0.01,
    bootstrap=True,
    # A narrower scale would leave each bootstrap too few digits to train with.
    parameters={"depth": 9, "scale_bits": 59, "first_bits": 60},
)
def logreg(records: fc.Encrypted, data: Training) -> fc.Encrypted:
    """Ten iterations of logistic-regression training, on encrypted records."""
    return train(records, data, ITERATIONS)
