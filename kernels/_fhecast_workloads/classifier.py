"""The small CIFAR-10 classifier in plain numpy: a convolution, its square, pooling and a sum."""

from typing import NamedTuple

import numpy as np

from _fhecast_workloads.layers import convolve, normalized

FILTERS, WIDTH, STRIDE, POOL = 16, 3, 2, 4


class Classifier(NamedTuple):
    filters: np.ndarray
    weights: np.ndarray  # [class, power - 1, filter, row, column], of the pooled maps
    bias: np.ndarray

    def scores(self, images: np.ndarray) -> np.ndarray:
        found, axes = features(images, self.filters), (1, 2, 3, 4)
        return np.asarray(np.tensordot(found, self.weights, (axes, axes)) + self.bias)


def features(images: np.ndarray, filters: np.ndarray) -> np.ndarray:
    maps = convolve(normalized(images), filters, STRIDE)
    side = maps.shape[-1] // POOL
    blocks = np.stack([maps, maps**2], axis=1).reshape(len(maps), 2, -1, side, POOL, side, POOL)
    return np.asarray(blocks.mean(axis=(4, 6)))
