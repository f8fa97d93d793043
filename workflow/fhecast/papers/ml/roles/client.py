"""The client: it holds the records and the secret key, and asks the server to compute."""

import io
from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fhecast.papers.ml.datasets import Dataset
from fhecast.papers.ml.exchange.mailbox import Mailbox
from fhecast.papers.ml.findings import Learning
from fhecast.papers.ml.learning import models
from fhecast.papers.ml.learning.encoding import quantized
from fhecast.papers.ml.learning.experiments import (
    BASELINE_INFERENCE,
    BASELINE_PREPARATION,
    BFV,
    EXPERIMENTS,
    INFERENCE,
    PREPARATION,
    SERVER,
    TRAINING,
)
from fhecast.papers.ml.roles.phases import RoleWorker
from fhecast.papers.ml.roles.server import END
from fhecast.papers.ml.roles.task import Task
from fhecast.papers.ml.settings import Holding, Order

# The baseline's cost is the same for each record, and a large table's would fill the disk.
_MOST_BASELINE_RECORDS = 128
_ACCURACY_GAP = 0.01


class Round(NamedTuple):
    learning: Learning
    notes: list[str]

    def publishable(self) -> "Round":
        return Round(self.learning.publishable(), [] if self.learning.is_private else self.notes)

    def fields(self) -> dict[str, Any]:
        return {"learning": self.learning.model_dump(mode="json"), "notes": self.notes}


def conduct(
    order: Order, dataset: Dataset, holding: Holding, worker: RoleWorker, mailbox: Mailbox
) -> tuple[Round, dict[str, Any]]:
    """Runs one experiment. Returns what it found, and the parameters and library that it used."""
    task = Task(EXPERIMENTS[order.experiment], dataset, order.steps)
    hides_model = dataset.is_private and not holding.reveal_model
    client, sent_before = _Client(task, hides_model, worker, mailbox), mailbox.bytes_sent
    mailbox.receive(SERVER)  # its worker has started, and disturbs no timing
    client.prepare()
    client.train()
    scores = client.infer(INFERENCE, len(task.queries), task.layout.height)
    learning = client.findings(scores, holding.seed)
    learning.message_bytes = {"client": mailbox.bytes_sent - sent_before, SERVER: client.received}
    if order.baseline:
        queries = task.queries[:_MOST_BASELINE_RECORDS]
        client.encrypt_queries(BASELINE_PREPARATION, queries, 1)
        learning.baseline_records, learning.baseline_bytes = len(queries), _size(worker.outgoing)
        if not task.is_right(client.infer(BASELINE_INFERENCE, len(queries), 1)):
            learning.correct = False
    mailbox.send(SERVER, END)
    setting = {"parameters": task.encoding.parameters.summary(), "library": worker.ask("describe")}
    return Round(learning, dataset.notes + _on_rounding(learning)), setting


def _on_rounding(learning: Learning) -> list[str]:
    gap = (learning.clear_accuracy or 0) - (learning.accuracy or 0)
    if learning.correct and gap > _ACCURACY_GAP:
        return [f"Rounding costs {learning.experiment} {100 * gap:.1f} points."]
    return []


class _Client:
    def __init__(self, task: Task, hides_model: bool, worker: RoleWorker, mailbox: Mailbox) -> None:
        self._task, self._worker, self._mailbox = task, worker, mailbox
        self._hides_model = hides_model
        self._encoding, self._depth = task.encoding, task.encoding.parameters.depth
        self._is_exact = task.experiment.scheme == BFV
        self._rounds = self._key_bytes = self.received = 0
        self._table_sizes: list[int] = []
        self._budgets: list[int] = []
        self._fresh_budget: int | None = None

    def prepare(self) -> None:
        task, worker, trains = self._task, self._worker, self._task.experiment.trains_encrypted
        shape = {"parameters": self._encoding.parameters.summary(), "layout": task.layout}
        needs = {"trains": trains, "multiplies": trains or self._hides_model}
        worker.step(PREPARATION, "make_keys", **shape, **needs)
        keys = worker.outgoing
        if trains:
            rows = self._handed(task.table)
            arguments = {"table": rows, "products": self._depth, "rows_each": task.layout.height}
            worker.step(PREPARATION, "encrypt_table", name="table", **arguments)
        if trains and task.has_means:
            labels = self._handed(task.dataset.labels, "labels")
            worker.step(PREPARATION, "encrypt_labels", labels=labels, products=self._depth)
        self._key_bytes = _size(keys)
        self._table_sizes = [file.stat().st_size for file in worker.outgoing if file not in keys]
        self._ask(PREPARATION, "accept", **shape)
        self.encrypt_queries(PREPARATION, task.queries, task.layout.height)
        self._table_sizes += [file.stat().st_size for file in worker.outgoing]
        self._fresh_budget = self._budget(worker.outgoing[:1]) if self._is_exact else None
        # They wait outside the outbox, which is for the messages of training.
        self._queries = [file.rename(worker.scratch / file.name) for file in worker.outgoing]

    def encrypt_queries(self, phase: str, queries: np.ndarray, rows_each: int) -> None:
        table = self._handed(quantized(queries, self._encoding.query_bits))
        arguments = {"table": table, "products": 1, "rows_each": rows_each}
        self._worker.step(phase, "encrypt_table", name="query", **arguments)
        self._queries = self._worker.outgoing

    def train(self) -> None:
        task, trains = self._task, self._task.experiment.trains_encrypted
        if trains and task.has_means and not self._is_exact:
            # CKKS can divide, so the means never leave the server.
            self._encrypt_model(task.reciprocals, self._depth - 1)
            self._ask(TRAINING, "class_means")
            return
        trained = task.train(self._sums_from_server) if trains else self._trained_here()
        model = quantized(trained, self._encoding.query_bits)
        if trains or self._hides_model:
            self._encrypt_model(model, 1)
            self._ask(TRAINING, "keep_model")
        else:
            self._ask(TRAINING, "keep_model", clear=model.tolist())

    def infer(self, phase: str, records: int, rows_each: int) -> np.ndarray:
        self._ask(phase, "infer", self._queries)
        return np.array(self._worker.step(phase, "decrypt_scores", rows_each=rows_each)[:records])

    def findings(self, scores: np.ndarray, seed: int) -> Learning:
        task, data = self._task, self._task.dataset
        truth, trains = data.held_out_labels, task.experiment.trains_encrypted
        misses = (scores > 0) != truth
        doubts = (models.sigmoid(task.as_reals(scores)) - truth) ** 2
        return Learning(
            experiment=task.experiment.name,
            **task.experiment._asdict(),
            encrypted_model=self._hides_model and not trains,
            data=data.name,
            own_table=data.is_private,
            synthetic_inputs=data.synthetic,
            seed=seed,
            training_records=len(task.rows),
            held_out_records=len(truth),
            features=len(data.columns),
            padded_features=data.padded_features,
            accuracy=float(np.mean(~misses)),
            clear_accuracy=float(np.mean((task.clear_scores > 0) == truth)),
            majority_accuracy=data.majority_accuracy,
            mse=float(np.mean(misses)),
            probability_mse=None if task.has_means else float(np.mean(doubts)),
            correct=task.is_right(scores),
            score_error=task.score_error(scores),
            fresh_noise_budget=self._fresh_budget,
            noise_budget=min(self._budgets, default=None),
            quantization=task.quantization(),
            steps=None if task.has_means else task.steps,
            rate=None if task.has_means else task.rate,
            refresh_rounds=self._rounds,
            score_growth=[] if task.has_means or trains else task.score_growth(),
            ciphertexts=len(self._table_sizes),
            ciphertext_bytes=sum(self._table_sizes),
            plain_bytes=data.held_out.nbytes + data.training.nbytes * trains,
            key_bytes=self._key_bytes,
        )

    def _trained_here(self) -> np.ndarray:
        """Training in the clear is the client's, so that no record leaves it unencrypted."""
        task, table = self._task, self._handed(self._task.rows)
        if task.has_means:
            labels = self._handed(task.dataset.labels, "labels")
            return np.array(self._worker.step(TRAINING, "train_means", table=table, labels=labels))
        settings = {"rate": task.rate, "steps": task.steps}
        return np.array(self._worker.step(TRAINING, "train_weights", table=table, **settings))

    def _sums_from_server(self, weights: np.ndarray | None) -> np.ndarray:
        if weights is None:
            self._ask(TRAINING, "class_sums")
        else:
            self._encrypt_model(weights, self._depth)
            self._ask(TRAINING, "gradient", cubic=self._encoding.cubic)
        self._rounds += 1
        return np.array(self._worker.step(TRAINING, "decrypt_sums"))

    def _encrypt_model(self, model: np.ndarray, products: int) -> None:
        self._worker.step(TRAINING, "encrypt_model", model=model.tolist(), products=products)

    def _ask(
        self, phase: str, step: str, files: list[Path] | None = None, /, **arguments: Any
    ) -> None:
        """Sends the outbox unless given files, and leaves the server's reply in the inbox."""
        fields = {"phase": phase, "arguments": arguments}
        self._mailbox.send(SERVER, step, fields, files or self._worker.outgoing)
        self._worker.empty_boxes()
        reply = self._mailbox.receive(SERVER, self._worker.inbox)
        self.received += reply.size
        if self._is_exact and reply.files and phase != BASELINE_INFERENCE:
            self._budgets.append(self._budget(reply.files))

    def _budget(self, files: list[Path]) -> int:
        return int(self._worker.ask("noise_budget", paths=list(map(str, files)))["bits"])

    def _handed(self, array: np.ndarray, name: str = "table") -> str:
        """Through the worker's pipe, since a file would outlive a client that is killed."""
        np.save(npy := io.BytesIO(), array)
        self._worker.ask("hold", name=name, npy=b64encode(npy.getbuffer()).decode())
        return name


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
