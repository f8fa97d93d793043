"""`fhecast ml`: stores the driver's results, and words them."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

from fhecast.assets.datasets import Dataset
from fhecast.assets.paths import Workspace
from fhecast.results import units
from fhecast.results.job import ML, JobResult
from fhecast.results.learning_tables import experiment_row
from fhecast.studies.measuring import store
from fhecast.studies.ml.intake import in_words

_HEADINGS = (
    *("Experiment", "Accuracy", "In the clear", "Rounds", "Prepare", "Train", "Infer"),
    *("Speed-up", "Expansion", "Check"),
)


def gather(results: Generator[JobResult], workspace: Workspace) -> list[dict[str, Any]]:
    rows = []
    with closing(results):
        for result in results:
            file, notes = store(result, workspace, ML)
            result.notes += notes
            rows.append(experiment_row(result) | {"result_file": str(file) if file else None})
    return rows


def as_table(rows: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    return [_HEADINGS, *map(_cells, rows)]


def remarks(rows: list[dict[str, Any]], data: Dataset | None) -> list[str]:
    """A driver that runs alone has no `data`, and knows only its shape."""
    first = rows[0]
    shape = (
        f"{first['data']}: {first['training_records']:,} records to train on and "
        f"{first['held_out_records']:,} held out, of {units.counted(first['features'], 'feature')}."
    )
    baseline = (
        f"Always guessing the commoner class has an accuracy of {first['majority_accuracy']:.1%}."
    )
    if no_better := [row for row in rows if row["accuracy"] <= row["majority_accuracy"]]:
        baseline += f" No better: {', '.join(row['experiment'] for row in no_better)}."
    secure_bits = min(row["parameters"]["secure_bits"] for row in rows)
    notes = (note for row in rows for note in row["notes"])
    return [
        baseline,
        *dict.fromkeys([*(in_words(data) if data else [shape]), *notes]),
        f"All parameters are at least {secure_bits}-bit secure.",
        "Speed-up is of inference, over a ciphertext for each record. Times are both roles'.",
    ]


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    times = (row[f"{phase}_seconds"] for phase in ("preparation", "training", "inference"))
    failure = "overflows" if row["quantization"] else "imprecise"
    return (
        row["experiment"],
        f"{row['accuracy']:.1%}",
        f"{row['clear_accuracy']:.1%}",
        str(row["refresh_rounds"]),
        *("-" if seconds is None else units.duration(seconds) for seconds in times),
        *(f"{row[key]:.0f}x" if row[key] else "-" for key in ("speedup", "expansion")),
        "correct" if row["correct"] else failure if row["study_settings"] else "WRONG",
    )
