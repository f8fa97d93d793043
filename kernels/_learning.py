"""What the server computes in the machine-learning study, on CKKS and on BFV alike."""

from _packing import fold, total

import fhecast as fc
from fhecast.papers.ml.learning.layout import Layout
from fhecast.papers.ml.learning.models import Cubic

# The ciphertexts that hold the same rows of a table, or a model repeated in every row.
Block = list[fc.Encrypted]


def scores(block: Block, weights: Block, layout: Layout) -> fc.Encrypted:
    products = total(x * w for x, w in zip(block, weights, strict=True))
    return fold(products, layout.feature_stride, layout.width)


def distance_gaps(block: Block, means: list[Block], layout: Layout) -> fc.Encrypted:
    """|x - a|^2 - |x - b|^2 in one product, as (2x - a - b)(b - a)."""
    centred = [x + x - (a + b) for x, a, b in zip(block, *means, strict=True)]
    return scores(centred, [b - a for a, b in zip(*means, strict=True)], layout)


def class_sums(table: list[Block], labels: Block, layout: Layout) -> list[Block]:
    """Of class 0 and of class 1. A label of 0 or 1 fills its row."""
    zeros, ones = [], []
    for column in zip(*table, strict=True):
        chosen = total(x * label for x, label in zip(column, labels, strict=True))
        zeros.append(_over_rows(total(column) - chosen, layout))
        ones.append(_over_rows(chosen, layout))
    return [zeros, ones]


def gradient(table: list[Block], weights: Block, layout: Layout, cubic: Cubic) -> Block:
    """The sum of x gain (z^3 + linear z + constant) over signed rows, in three levels."""
    sums = [total(column) * (cubic.gain * cubic.constant) for column in zip(*table, strict=True)]
    for block in table:
        z = scores(block, weights, layout)
        square = z * z + cubic.linear
        sums = [so_far + x * cubic.gain * z * square for so_far, x in zip(sums, block, strict=True)]
    return [_over_rows(each, layout) for each in sums]


def _over_rows(x: fc.Encrypted, layout: Layout) -> fc.Encrypted:
    return fold(x, layout.row_stride, layout.height)
