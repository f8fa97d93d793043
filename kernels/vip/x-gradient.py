"""The horizontal gradient of an image, by Sobel's 3×3 filter."""

import numpy as np
from _vip import IMAGE_SIDES, framed_image, padded

import fhecast as fc

SOBEL = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])


def native(image: np.ndarray) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(padded(image), SOBEL.shape)
    return np.asarray(np.einsum("rcij,ij->rc", windows, SOBEL)).ravel()


@fc.kernel(image=framed_image(), size=16, sizes=IMAGE_SIDES, full_size=64, exact=native)
def x_gradient(image: fc.EncryptedWord, size: int) -> fc.EncryptedWord:
    """The horizontal gradient of a square image whose side is the size."""
    # The filter is a difference along the rows, then two sums of neighbours down the columns.
    across = image.rotate(1) - image.rotate(-1)
    pairs = across + across.rotate(size)
    return pairs + pairs.rotate(-size)
