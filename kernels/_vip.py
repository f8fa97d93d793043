"""Inputs that several of VIP-Bench's benchmarks share."""

import math

import numpy as np

import fhecast as fc

IMAGE_SIDES = (4, 8, 16, 32, 64)


def lanes(limit: int) -> fc.Words:
    """As many integers as the size says, from -limit to limit, in the lanes of one word."""
    return fc.Words(fc.Int(32), lambda size: size, -limit, limit, batched=True)


def coefficient(limit: int) -> fc.Words:
    """One integer other than zero, which the client repeats in every lane."""
    return fc.Words(
        fc.Int(32),
        lambda size: size,
        -limit,
        limit,
        draw=lambda rng, size: np.full(size, rng.choice([-1, 1]) * rng.integers(1, limit + 1)),
        batched=True,
    )


def framed_image() -> fc.Words:
    """Grey pixels by rows. The outermost are black, so a rotation wraps only zeros around."""
    return fc.Words(
        fc.Int(32),
        lambda size: size * size,
        0,
        255,
        draw=lambda rng, size: np.pad(rng.integers(0, 256, (size - 2, size - 2)), 1).ravel(),
        batched=True,
    )


def padded(image: np.ndarray) -> np.ndarray:
    """The image as a square, with one more pixel of black on each side."""
    return np.pad(image.reshape(math.isqrt(len(image)), -1), 1)
