"""What the server computes in the machine-learning study, on CKKS and on BFV alike."""

from _packing import fold, total

import fhecast as fc

# The ciphertexts that hold the same rows of a table, or a model repeated in every row.
Block = list[fc.Encrypted]
# A ciphertext holds a tile of the table. Each axis has a stride in slots, and a length.
Axis = tuple[int, int]
Tile = tuple[Axis, Axis]  # along the features, and along the rows


def scores(block: Block, weights: Block, tile: Tile) -> fc.Encrypted:
    products = total(x * w for x, w in zip(block, weights, strict=True))
    features, _ = tile
    return fold(products, *features)


def distance_gaps(block: Block, means: list[Block], tile: Tile) -> fc.Encrypted:
    """|x - a|^2 - |x - b|^2 in one product, as (2x - a - b)(b - a)."""
    centred = [x + x - (a + b) for x, a, b in zip(block, *means, strict=True)]
    return scores(centred, [b - a for a, b in zip(*means, strict=True)], tile)


def class_sums(table: list[Block], labels: Block, tile: Tile) -> list[Block]:
    """Of class 0 and of class 1. A label of 0 or 1 fills its row."""
    zeros, ones = [], []
    for column in zip(*table, strict=True):
        chosen = total(x * label for x, label in zip(column, labels, strict=True))
        zeros.append(_over_rows(total(column) - chosen, tile))
        ones.append(_over_rows(chosen, tile))
    return [zeros, ones]


def gradient(
    table: list[Block], weights: Block, tile: Tile, cubic: tuple[float, float, float]
) -> Block:
    """The sum of x gain (z^3 + linear z + constant) over signed rows, in three levels."""
    gain, linear, constant = cubic
    sums = [total(column) * (gain * constant) for column in zip(*table, strict=True)]
    for block in table:
        z = scores(block, weights, tile)
        square = z * z + linear
        sums = [so_far + x * gain * z * square for so_far, x in zip(sums, block, strict=True)]
    return [_over_rows(each, tile) for each in sums]


def _over_rows(x: fc.Encrypted, tile: Tile) -> fc.Encrypted:
    _, rows = tile
    return fold(x, *rows)
