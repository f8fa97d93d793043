"""The server's worker in the machine-learning study. It has the evaluation keys, and no other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fhecast.frontends.python.loading import run_file
from fhecast.libraries.seal.parameters import read
from fhecast.papers.ml.learning.experiments import INBOX, OUTBOX
from fhecast.papers.ml.learning.layout import Layout
from fhecast.papers.ml.runtime.seal_parties import Evaluator, Value
from fhecast.papers.ml.runtime.steps import Stepper, numbered, received
from fhecast.worker.protocol import Reply, serve


class Server(Stepper):
    _model: list[list[Any]]  # a block for each of its rows, encrypted or not

    def load_kernels(self, folder: str) -> Reply:
        self._kernels = run_file(Path(folder, "_learning.py"), [folder])
        return {}

    def accept(self, parameters: dict[str, Any], layout: list[Any]) -> None:
        """The keys, and the training table if there is one."""
        self._evaluator = Evaluator(read(parameters), INBOX)
        self._layout, self._depth = Layout(*layout), self._evaluator.parameters.depth
        self._table = list(self._blocks("table", self._depth))
        self._labels = [self._evaluator.load(path, self._depth) for path in received("labels")]

    def class_sums(self) -> None:
        sums = self._kernels.class_sums(self._table, self._labels, self._layout.tile)
        _reply("sums", (tile for block in sums for tile in block))

    def class_means(self) -> None:
        """The client sends one over each class's size, encrypted like a model."""
        sums = self._kernels.class_sums(self._table, self._labels, self._layout.tile)
        pairs = zip(sums, self._blocks("model", self._depth - 1), strict=True)
        self._model = [[x * factor for x, factor in zip(*pair, strict=True)] for pair in pairs]

    def gradient(self, cubic: list[float]) -> None:
        (weights,) = self._blocks("model", self._depth)
        _reply("sums", self._kernels.gradient(self._table, weights, self._layout.tile, cubic))

    def keep_model(self, clear: list[list[float]] | None = None) -> None:
        if clear is None:
            self._model = list(self._blocks("model", 1))
        else:
            self._model = [self._layout.in_every_row(row) for row in np.array(clear)]

    def infer(self) -> None:
        kernels, has_means = self._kernels, len(self._model) == 2
        score = kernels.distance_gaps if has_means else kernels.scores
        model = self._model if has_means else self._model[0]
        queries = self._blocks("query", 1)
        _reply("scores", (score(block, model, self._layout.tile) for block in queries))

    def _blocks(self, name: str, products: int) -> Iterator[list[Value]]:
        paths, groups = received(name), self._layout.groups
        for start in range(0, len(paths), groups):
            yield [self._evaluator.load(path, products) for path in paths[start : start + groups]]


def _reply(name: str, values: Iterable[Value]) -> None:
    for number, value in enumerate(values):
        value.save(numbered(OUTBOX, name, number))


def main(*descriptors: str) -> None:
    serve(Server, descriptors)
