"""The server's steps in `fhecast ml`, on one ciphertext of 256 records, to forecast or measure."""

import _learning
from _learning import Block

import fhecast as fc
from fhecast.papers.ml.learning.layout import Layout
from fhecast.papers.ml.learning.models import CUBE, Cubic

BY_ROWS, BY_FEATURES = Layout(14, 4096, True), Layout(14, 4096, False)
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
    cubic = Cubic.of_reals(CUBE / BY_FEATURES.height)
    return _learning.gradient([[x]], [weights], BY_FEATURES, cubic)[0]


@fc.kernel(x=RECORDS, weights=MODEL)
def scores(x: fc.Encrypted, weights: fc.Encrypted) -> fc.Encrypted:
    """The inference of logistic regression."""
    return _learning.scores([x], [weights], BY_FEATURES)
