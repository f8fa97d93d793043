"""Labelled records to train a logistic regression on: the default set, or a user's table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fhecast import InputError
from fhecast.data import Row, Table, fetch, read_table

_LABEL_NAMES = ("label", "target", "class", "outcome", "y")
_ROUNDING = 1e-6  # scaling to [-1, 1] can overshoot by a last digit, in single precision too


class Records(NamedTuple):
    features: NDArray[np.float64]  # (records, features), in [-1, 1], with an intercept
    labels: NDArray[np.float64]  # 0 or 1
    names: list[str]  # of the features


def default_records() -> Records:
    """1,024 US births of 2014, labelled by the infant's death. They are not shuffled."""
    features, labels = (
        read_table(fetch("logreg", name)) for name in ("X_norm_1024.csv", "y_1024.csv")
    )
    return _records(features, features.columns, _labels(labels, labels.columns[0]))


def read_records(path: Path) -> Records:
    """One row a record. The label is the column named as one, or else the last."""
    table, features, target = read_table(path, _LABEL_NAMES).for_learning()
    if not features:
        raise InputError(f"{path} has only a label. Give it at least one feature too.")
    records = _records(table, features, _labels(table, target))
    notes = []
    if target.lower() not in _LABEL_NAMES:
        notes.append(f"The label is column '{target}'.")
    if len(records.names) > len(features):
        notes.append("Added a last feature of ones, for the intercept.")
    table.report(*notes)
    return records


def _records(table: Table, names: list[str], labels: NDArray[np.float64]) -> Records:
    features = np.array([[_feature(table, row, name) for name in names] for row in table.rows])
    if ((features == features[0]).all(axis=0) & (features[0] != 0)).any():
        return Records(features, labels, names)
    if "intercept" in names:
        raise InputError(
            f"{table.path}: the column 'intercept' is not a constant other than 0. Rename it or "
            "remove it."
        )
    return Records(np.column_stack([features, np.ones(len(labels))]), labels, [*names, "intercept"])


def _feature(table: Table, row: Row, column: str) -> float:
    value = table.number(row, column)
    if value is None:
        raise InputError(
            f"{table.place(row, column)}: the value is missing. Fill it in or remove the row."
        )
    if abs(value) > 1 + _ROUNDING:
        raise InputError(
            f"{table.place(row, column)}: {row.cells[column]:.40} lies outside [-1, 1], which the "
            "approximation of the sigmoid needs. Scale the column as 2(x - min)/(max - min) - 1, "
            "or remove it if it is no feature."
        )
    return max(-1.0, min(1.0, value))


def _labels(table: Table, column: str) -> NDArray[np.float64]:
    values = np.array([_label(table, row, column) for row in table.rows])
    if 0 in values and -1 in values:
        earlier, later = (table.rows[i] for i in sorted(np.argmax(values == v) for v in (0, -1)))
        raise InputError(
            f"{table.place(later, column)}: the labels mix 0 and -1, here and on line "
            f"{earlier.line}. Use two classes, as 0/1 or -1/1."
        )
    if (values == values[0]).all():
        raise InputError(
            f"{table.path}, column '{column}': every label is {table.rows[0].cells[column]}. Add "
            "records of the other class, or name the right column 'label'."
        )
    return np.asarray(values == 1, np.float64)


def _label(table: Table, row: Row, column: str) -> float:
    text = row.cells[column]
    try:
        value = table.number(row, column)
    except InputError:
        value = np.nan
    if value is None:
        raise InputError(
            f"{table.place(row, column)}: the label is missing. Fill it in or remove the row."
        )
    if value not in (-1, 0, 1):
        raise InputError(
            f"{table.place(row, column)}: '{text:.40}' is not a label. Use 0/1, -1/1, true/false "
            "or yes/no, in the last column or in one named 'label'."
        )
    return value
