"""The layers that the image networks share, on maps[image, channel, row, column] in the clear."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Of each colour, as the pre-trained ResNet-20 expects them.
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def normalized(images: np.ndarray) -> np.ndarray:
    """From bytes[image, row, column, colour]."""
    return np.moveaxis((images / 255 - _MEAN) / _SPREAD, -1, 1)


def patches(maps: np.ndarray, width: int, stride: int) -> np.ndarray:
    """[image, channel, row, column, tap row, tap column], with zeros beyond the edges."""
    padded = np.pad(maps, [(0, 0), (0, 0), (width // 2,) * 2, (width // 2,) * 2])
    return sliding_window_view(padded, (width, width), axis=(2, 3))[:, :, ::stride, ::stride]


def convolve(maps: np.ndarray, weights: np.ndarray, stride: int) -> np.ndarray:
    windows = patches(maps, weights.shape[-1], stride)
    return np.moveaxis(np.tensordot(windows, weights, ((1, 4, 5), (1, 2, 3))), -1, 1)
