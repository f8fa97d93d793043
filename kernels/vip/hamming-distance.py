"""The Hamming distance, in linear arithmetic."""

import numpy as np

import fhecast as fc

BITS = fc.Words(fc.Bool, lambda size: size, batched=True)


@fc.kernel(a=BITS, b=BITS, size=256, full_size=8192, exact=lambda a, b: np.count_nonzero(a != b))
def hamming_distance(a: fc.EncryptedWord, b: fc.EncryptedWord) -> fc.EncryptedWord:
    """The number of places at which two Boolean vectors of this size differ."""
    difference = a - b
    return (difference * difference).sum()
