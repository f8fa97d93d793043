"""The dot product of two vectors of integers."""

import numpy as np
from _vip import lanes

import fhecast as fc


@fc.kernel(a=lanes(50), b=lanes(50), size=256, full_size=8192, exact=lambda a, b: np.dot(a, b))
def dot_product(a: fc.EncryptedWord, b: fc.EncryptedWord) -> fc.EncryptedWord:
    """The dot product of two vectors of this size."""
    return (a * b).sum()
