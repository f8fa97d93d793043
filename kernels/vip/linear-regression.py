"""The forward pass and the loss of a line. The samples and the model are both encrypted."""

import numpy as np
from _vip import coefficient, lanes

import fhecast as fc

Word = fc.EncryptedWord


def native(x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    predicted = np.polyval([a[0], b[0]], x)
    return [predicted, np.sum((y - predicted) ** 2)]


@fc.kernel(
    x=lanes(8),
    y=lanes(48),
    a=coefficient(4),
    b=coefficient(16),
    size=256,
    full_size=8192,
    exact=native,
)
def linear_regression(x: Word, y: Word, a: Word, b: Word) -> list[Word]:
    """a x + b for as many samples as the size says, and the sum of its squared errors."""
    predicted = a * x + b
    error = y - predicted
    return [predicted, (error * error).sum()]
