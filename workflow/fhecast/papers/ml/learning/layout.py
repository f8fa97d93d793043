"""Where a table's cells lie in the slots of its ciphertexts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

# A wider table is cut into groups of columns, so that its cost grows in step with its width.
_WIDEST_TILE = 16


class Layout(NamedTuple):
    """A ciphertext holds a tile of the table. A block is the tiles of the same rows.

    Rotations wrap around, so a sum along the tile's outer axis lands in all of its places, and one
    along the inner axis in the first alone. Each model puts outermost what it must spread.
    """

    features: int
    slots: int
    rows_outermost: bool

    @property
    def width(self) -> int:
        return min(_WIDEST_TILE, 1 << (self.features - 1).bit_length())

    @property
    def height(self) -> int:
        return self.slots // self.width

    @property
    def groups(self) -> int:
        return -(-self.features // self.width)

    @property
    def feature_stride(self) -> int:
        return 1 if self.rows_outermost else self.height

    @property
    def row_stride(self) -> int:
        return self.width if self.rows_outermost else 1

    @property
    def tile(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """As the server's kernels take it: the stride and number of features, and of rows."""
        return (self.feature_stride, self.width), (self.row_stride, self.height)

    def rotations(self, over_rows: bool) -> list[int]:
        """That a sum over features takes, and one over rows."""
        axes = self.tile if over_rows else self.tile[:1]
        return [stride << bit for stride, count in axes for bit in range(count.bit_length() - 1)]

    def tiles(self, block: np.ndarray) -> list[np.ndarray]:
        padding = [(0, self.height - len(block)), (0, self.groups * self.width - self.features)]
        tiles = np.hsplit(np.pad(block, padding), self.groups)
        return [tile.ravel("C" if self.rows_outermost else "F") for tile in tiles]

    def in_every_row(self, vector: np.ndarray) -> list[np.ndarray]:
        return self.tiles(np.tile(vector, (self.height, 1)))

    def first_row(self, tiles: list[np.ndarray]) -> np.ndarray:
        parts = [tile[:: self.feature_stride][: self.width] for tile in tiles]
        return np.concatenate(parts)[: self.features]

    def first_column(self, tile: np.ndarray) -> np.ndarray:
        return tile[:: self.row_stride][: self.height]
