"""Bubble sort. The oblivious form cannot see that a pass swapped nothing, so it makes them all."""

import numpy as np

import fhecast as fc


def native(values: np.ndarray) -> np.ndarray:
    items = values.tolist()
    for end in range(len(items) - 1, 0, -1):
        swapped = False
        for i in range(end):
            if items[i] > items[i + 1]:
                items[i], items[i + 1], swapped = items[i + 1], items[i], True
        if not swapped:
            break
    return np.array(items)


@fc.kernel(values=fc.Words(fc.Int(32), lambda size: size), size=8, full_size=256, exact=native)
def bubble_sort(values: list[fc.EncryptedWord]) -> list[fc.EncryptedWord]:
    """Sorts as many 32-bit integers as the size says."""
    items = list(values)
    for end in range(len(items) - 1, 0, -1):
        for i in range(end):
            left, right = items[i : i + 2]
            swap = left > right
            items[i : i + 2] = fc.select(swap, right, left), fc.select(swap, left, right)
    return items
