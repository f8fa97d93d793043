"""Roberts' edge detector. The square root is left to the client."""

import numpy as np
from _vip import IMAGE_SIDES, framed_image, padded

import fhecast as fc


def native(image: np.ndarray) -> np.ndarray:
    pixels = padded(image)[1:, 1:]
    falling, rising = pixels[:-1, :-1] - pixels[1:, 1:], pixels[:-1, 1:] - pixels[1:, :-1]
    return np.ravel(falling**2 + rising**2)


@fc.kernel(image=framed_image(), size=16, sizes=IMAGE_SIDES, full_size=64, exact=native)
def roberts_cross(image: fc.EncryptedWord, size: int) -> fc.EncryptedWord:
    """The squared strength of the edges in a square image whose side is the size."""
    falling, rising = image - image.rotate(size + 1), image.rotate(1) - image.rotate(size)
    return falling * falling + rising * rising
