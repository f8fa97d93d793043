"""The polynomial that CKKS makes of a vector. Its coefficients decide what overflows or is lost."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fhecast.compiler.ckks.packing import padded
from fhecast.ir.graph import Vector


@cache
def _roots(slots: int) -> NDArray[np.int64]:
    """Slot j is the value at the 5^j-th power of a root of unity of order 4 * slots."""
    return np.array([pow(5, slot, 4 * slots) for slot in range(slots)])


def coefficients(values: NDArray[Any]) -> Vector:
    """Along the last axis, whose length is a power of two."""
    slots = values.shape[-1]
    spread = np.zeros((*values.shape[:-1], 4 * slots), np.result_type(values, float))
    spread[..., _roots(slots)] = values
    transform = np.fft.fft if np.iscomplexobj(values) else np.fft.rfft
    return np.asarray(transform(spread).real[..., : 2 * slots] / slots)


def complex_slots(coefficients: Vector) -> NDArray[Any]:
    slots = coefficients.shape[-1] // 2
    return np.fft.fft(coefficients, 4 * slots)[..., _roots(slots)].conj()


def slot_values(coefficients: Vector) -> Vector:
    return complex_slots(coefficients).real


def largest_coefficient(values: Vector) -> float:
    return float(np.abs(coefficients(padded(values))).max())


def vanishes(values: Vector, scale: float) -> bool:
    """Whether no coefficient reaches 1 at that scale. The first test spares most vectors an FFT."""
    is_small = np.abs(values).max() * scale < 2 * len(values)
    return bool(is_small and largest_coefficient(values) * scale <= 1)


def magnitude_bits(outputs: list[Vector]) -> float:
    """No coefficient exceeds the mean magnitude of the slots."""
    return math.log2(max(1, *(1.05 * float(np.abs(padded(each)).mean()) for each in outputs)))
