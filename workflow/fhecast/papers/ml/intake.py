"""What `ml` took from a table. It names the user's columns, so it is shown and never stored."""

from typing import Any

from fhecast.papers.ml.datasets import Dataset
from fhecast.units import counted


def in_words(data: Dataset) -> list[str]:
    return [
        f"{data.name}: {counted(data.records, 'record')}, {len(data.labels):,} to train on and "
        f"{len(data.held_out_labels):,} held out.",
        f"{counted(len(data.columns), 'feature')}: {', '.join(data.columns)}.",
        *data.notes,
    ]


def with_intake(row: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """An experiment's row, for --json."""
    return row | {
        "records": data.records,
        "columns": data.columns,
        "target": data.target,
        "left_out_columns": data.left_out,
        "notes": list(dict.fromkeys(data.notes + row["notes"])),
    }
