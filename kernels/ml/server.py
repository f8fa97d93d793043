"""The server's steps in `fhecast ml`, on one ciphertext of 256 records, to forecast or measure."""

import _learning
from _learning import Block

import fhecast as fc

WIDTH, HEIGHT = 16, 256
BY_ROWS, BY_FEATURES = ((1, WIDTH), (WIDTH, HEIGHT)), ((HEIGHT, WIDTH), (1, HEIGHT))
# The mean over the records of one less the sigmoid, as 0.004 (z^3 - 49.25 z + 125).
CUBIC = (0.004 / HEIGHT, -49.25, 125)
RECORDS, MODEL = fc.Reals(4096, low=-2, high=2), fc.Reals(4096, low=-0.5, high=0.5)


@fc.kernel(x=RECORDS, labels=fc.Reals(4096, low=0, high=1))
def class_sums(x: fc.Encrypted, labels: fc.Encrypted) -> Block:
    """The training of the linear means classifier."""
    return [sums[0] for sums in _learning.class_sums([[x]], [labels], BY_ROWS)]


@fc.kernel(x=RECORDS, a=MODEL, b=MODEL)
def distance_gaps(x: fc.Encrypted, a: fc.Encrypted, b: fc.Encrypted) -> fc.Encrypted:
    """The inference of the linear means classifier."""
    return _learning.distance_gaps([x], [[a], [b]], BY_ROWS)


@fc.kernel(x=RECORDS, weights=MODEL)
def gradient(x: fc.Encrypted, weights: fc.Encrypted) -> fc.Encrypted:
    """One step in the training of logistic regression, with the cubic sigmoid."""
    return _learning.gradient([[x]], [weights], BY_FEATURES, CUBIC)[0]


@fc.kernel(x=RECORDS, weights=MODEL)
def scores(x: fc.Encrypted, weights: fc.Encrypted) -> fc.Encrypted:
    """The inference of logistic regression."""
    return _learning.scores([x], [weights], BY_FEATURES)
