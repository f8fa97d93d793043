"""`fhecast ml`: stores the driver's results, and words them and the client's."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from fhecast import units
from fhecast.papers.ml.datasets import Dataset
from fhecast.papers.ml.findings import ML
from fhecast.papers.ml.intake import in_words
from fhecast.papers.ml.learning.experiments import BFV
from fhecast.papers.ml.roles.client import Round
from fhecast.papers.ml.tables import experiment_row
from fhecast.store.disk.paths import Workspace
from fhecast.store.job import JobResult
from fhecast.store.storing import store

_HEADINGS = (
    *("Experiment", "Accuracy", "In the clear", "Rounds", "Prepare", "Train", "Infer"),
    *("Speed-up", "Expansion", "Check"),
)
_CLIENTS_HEADINGS = (*_HEADINGS[:3], "Check")


def gather(results: Generator[JobResult], workspace: Workspace) -> list[dict[str, Any]]:
    rows = []
    with closing(results):
        for result in results:
            file, notes = store(result, workspace, ML)
            result.notes += notes
            rows.append(experiment_row(result) | {"result_file": str(file) if file else None})
    return rows


def client_rows(rounds: list[Round]) -> list[dict[str, Any]]:
    """A row for each experiment. A wrong round stands for them all."""
    rows: dict[str, dict[str, Any]] = {}
    for learning, notes in rounds:
        if learning.experiment not in rows or rows[learning.experiment]["correct"]:
            rows[learning.experiment] = learning.model_dump(mode="json") | {"notes": notes}
    return list(rows.values())


def as_table(rows: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    return [_HEADINGS, *map(_cells, rows)]


def as_clients_table(rows: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    return [_CLIENTS_HEADINGS, *((*_accuracies(row), _verdict(row)) for row in rows)]


def remarks(rows: list[dict[str, Any]], data: Dataset | None) -> list[str]:
    """A driver that runs alone has no `data`, and knows only its shape."""
    first = rows[0]
    shape = (
        f"{first['data']}: {first['training_records']:,} records to train on and "
        f"{first['held_out_records']:,} held out, of {units.counted(first['features'], 'feature')}."
    )
    secure_bits = min(row["parameters"]["secure_bits"] for row in rows)
    notes = [note for row in rows for note in row["notes"]]
    if hidden := [row["experiment"] for row in rows if row["encrypted_model"]]:
        notes.append(f"The model is sent encrypted, which the times include: {', '.join(hidden)}.")
    return [
        on_guessing(rows),
        *dict.fromkeys([*(in_words(data) if data else [shape]), *notes]),
        f"All parameters are at least {secure_bits}-bit secure.",
        "Speed-up is of inference, over a ciphertext for each record. Times are both roles'.",
    ]


def on_guessing(rows: list[dict[str, Any]]) -> str:
    if (guess := rows[0]["majority_accuracy"]) is None:
        return "The accuracies are private to the client, which prints them."
    said = f"Always guessing the commoner class has an accuracy of {guess:.1%}."
    no_better = [row["experiment"] for row in rows if row["accuracy"] <= guess]
    return f"{said} No better: {', '.join(no_better)}." if no_better else said


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    times = (row[f"{phase}_seconds"] for phase in ("preparation", "training", "inference"))
    return (
        *_accuracies(row),
        str(row["refresh_rounds"]),
        *("-" if seconds is None else units.duration(seconds) for seconds in times),
        *(f"{row[key]:.0f}x" if row[key] else "-" for key in ("speedup", "expansion")),
        _verdict(row),
    )


def _accuracies(row: dict[str, Any]) -> tuple[str, ...]:
    shares = (row["accuracy"], row["clear_accuracy"])
    return row["experiment"], *("-" if share is None else f"{share:.1%}" for share in shares)


def _verdict(row: dict[str, Any]) -> str:
    if row["correct"] is not False:
        return "correct" if row["correct"] else "-"
    if row["study_settings"]:
        return "overflows" if row["scheme"] == BFV else "imprecise"
    return "WRONG"
