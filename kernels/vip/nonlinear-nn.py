"""Two activation functions of neural networks, in fixed point."""

import numpy as np

import fhecast as fc

REAL = fc.Fixed(20, 12)
LEAK = 0.01


def native(inputs: np.ndarray) -> list[np.ndarray]:
    return [np.maximum(inputs, 0), np.where(inputs < 0, LEAK * inputs, inputs)]


@fc.kernel(
    inputs=fc.Words(REAL, lambda size: size, -8, 8),
    size=16,
    full_size=4096,
    exact=native,
    # The leak and its product are each rounded to 12 bits.
    tolerance=2 * 2**-12,
)
def nonlinear_nn(inputs: list[fc.EncryptedWord]) -> list[list[fc.EncryptedWord]]:
    """ReLU and leaky ReLU of as many reals as the size says."""
    return [
        [fc.select(x < 0, 0, x) for x in inputs],
        [fc.select(x < 0, x * REAL(LEAK), x) for x in inputs],
    ]
