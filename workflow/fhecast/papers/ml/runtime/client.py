"""The client's worker in the machine-learning study: the only process with the secret key."""

from __future__ import annotations

import io
from base64 import b64decode
from pathlib import Path
from typing import Any

import numpy as np

from fhecast.libraries.seal.parameters import read
from fhecast.papers.ml.learning import models
from fhecast.papers.ml.learning.experiments import OUTBOX
from fhecast.papers.ml.learning.layout import Layout
from fhecast.papers.ml.runtime.seal_parties import Keyholder
from fhecast.papers.ml.runtime.steps import Stepper, numbered, received
from fhecast.worker.protocol import PerfGate, Reply, serve


class Client(Stepper):
    """Tables and labels come through its pipe, and are never in a file."""

    def __init__(self, gate: PerfGate) -> None:
        super().__init__(gate)
        self._held: dict[str, np.ndarray] = {}

    def hold(self, name: str, npy: str) -> Reply:
        """Keeps an array for the one step that names it."""
        self._held[name] = np.load(io.BytesIO(b64decode(npy)))
        return {}

    def make_keys(
        self, parameters: dict[str, Any], layout: list[Any], trains: bool, multiplies: bool
    ) -> None:
        self._keyholder, self._layout = Keyholder(read(parameters)), Layout(*layout)
        self._keyholder.write_keys(OUTBOX, self._layout.rotations(trains), multiplies)

    def encrypt_table(self, name: str, table: str, products: int, rows_each: int) -> None:
        rows = self._held.pop(table)
        blocks = (rows[start : start + rows_each] for start in range(0, len(rows), rows_each))
        self._encrypt(name, (t for block in blocks for t in self._layout.tiles(block)), products)

    def encrypt_labels(self, labels: str, products: int) -> None:
        """One tile serves all of a block's."""
        narrow = self._layout._replace(features=self._layout.width)
        rows = np.repeat(self._held.pop(labels)[:, None], narrow.width, axis=1)
        height = narrow.height
        tiles = (narrow.tiles(rows[i : i + height])[0] for i in range(0, len(rows), height))
        self._encrypt("labels", tiles, products)

    def encrypt_model(self, model: list[list[float]], products: int) -> None:
        tiles = (tile for row in np.array(model) for tile in self._layout.in_every_row(row))
        self._encrypt("model", tiles, products)

    def decrypt_sums(self) -> list[list[float]]:
        tiles, groups = list(map(self._keyholder.decrypt, received("sums"))), self._layout.groups
        blocks = (tiles[start : start + groups] for start in range(0, len(tiles), groups))
        return [self._layout.first_row(block).tolist() for block in blocks]

    def decrypt_scores(self, rows_each: int) -> list[float]:
        tiles = map(self._keyholder.decrypt, received("scores"))
        return [x for tile in tiles for x in self._layout.first_column(tile)[:rows_each].tolist()]

    def train_means(self, table: str, labels: str) -> Any:
        return models.class_means(self._held.pop(table), self._held.pop(labels)).tolist()

    def train_weights(self, table: str, rate: float, steps: int) -> Any:
        *_, weights = models.descend_in_the_clear(self._held.pop(table), rate, steps)
        return [weights.tolist()]

    def noise_budget(self, paths: list[str]) -> Reply:
        return {"bits": min(self._keyholder.noise_budget(Path(path)) for path in paths)}

    def describe(self) -> Reply:
        return self._keyholder.describe()

    def _encrypt(self, name: str, tiles: Any, products: int) -> None:
        for number, tile in enumerate(tiles):
            self._keyholder.encrypt(tile, products, numbered(OUTBOX, name, number))


def main(*descriptors: str) -> None:
    serve(Client, descriptors)
