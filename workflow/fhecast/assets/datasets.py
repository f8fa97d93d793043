"""The table of the machine-learning study: Boston Housing or a user's, standardized and split."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fhecast.assets import outside
from fhecast.assets.paths import Workspace
from fhecast.assets.records import LABEL_NAMES, label_column
from fhecast.assets.tables import Row, Table, is_missing, parse_number, read_numeric_table
from fhecast.circuit.errors import InputError, suggestion

BOSTON = "Boston Housing"
HELD_OUT_SHARE = 0.2
# In standard deviations. A held-out value may lie any distance from the training records.
FARTHEST = 16
_FEWEST_IN_A_CLASS = 3
_BOSTON_COLUMNS = "CRIM ZN INDUS CHAS NOX RM AGE DIS RAD TAX PTRATIO B LSTAT MEDV"

type Reals = NDArray[np.float64]
type Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Dataset:
    name: str
    columns: list[str]  # the features
    training: Reals  # standardized by the training records' means and deviations
    labels: Labels
    held_out: Reals
    held_out_labels: Labels
    whole_steps: dict[str, float]  # of each column of integers: how far 1 is, once standardized
    notes: list[str]
    synthetic: bool = False


def load_dataset(path: Path | None, target: str | None, seed: int) -> Dataset:
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give a whole number from 0 up.")
    if path:
        known = [*LABEL_NAMES, "y", *([target.strip().lower()] if target else [])]
        # A number names a column's place, and must not make a row of data pass for a header.
        table = read_numeric_table(path, [name for name in known if not name.isdigit()])
        return _from_table(path.name, table, target, seed)
    try:
        file = outside.fetch("boston", "boston_housing.csv", Workspace.find().cache)
    except outside.MissingError as error:
        return _synthetic(seed, str(error))
    table, names = read_numeric_table(file, ()), _BOSTON_COLUMNS.split()
    rows = [Row(row.line, dict(zip(names, row.cells.values(), strict=True))) for row in table.rows]
    return _from_table(BOSTON, replace(table, columns=names, rows=rows), target, seed)


def _from_table(name: str, table: Table, target: str | None, seed: int) -> Dataset:
    columns = table.columns_without_index()
    if len(columns) < 2 or not table.rows:
        raise InputError(
            f"{table.path} has too little to train on. Give it one row a record, with at least "
            "one feature and a target, separated by commas."
        )
    target = label_column(table, columns) if target is None else _named(table, columns, target)
    labels, rule = _classes(table, target)
    ids = [column for column in columns if column.lower() == "id" and column != target]
    names = [column for column in columns if column not in (target, *ids)]
    features = np.array([[_feature(table, row, column) for column in names] for row in table.rows])
    notes = [f"Class 1 is where '{target}' is {rule}."]
    notes += [f"Left out the column '{column}'." for column in ids]
    try:
        return _split(name, names, features, labels, seed, notes)
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from error


def _named(table: Table, columns: list[str], target: str) -> str:
    target = target.strip()
    if found := target if target in columns else table.column_among([target.lower()]):
        return found
    if target.isdecimal() and 1 <= int(target) <= len(columns):
        return columns[int(target) - 1]
    raise InputError(f"{table.path} has no column '{target}'. {suggestion(target, columns)}")


def _feature(table: Table, row: Row, column: str) -> float:
    text = row.cells[column]
    if text.lower() in ("true", "false"):
        return float(text.lower() == "true")
    try:
        value = table.number(row, column)
    except InputError as error:
        if any(character.isdigit() for character in text) and not text[0].isalpha():
            raise
        raise InputError(
            f"{table.place(row, column)}: '{text:.40}' is text, and features must be numbers. "
            "Correct it, code the column as numbers or remove it; if it is the target, name it "
            "with --target."
        ) from error
    if value is None:
        raise _missing(table, row, column)
    return value


def _classes(table: Table, column: str) -> tuple[Labels, str]:
    """Two values are the classes. More must be numbers, and are split at their median."""
    for row in table.rows:
        if is_missing(row.cells[column]):
            raise _missing(table, row, column)
    texts = [row.cells[column].casefold() for row in table.rows]
    where = f"{table.path}, column '{column}'"
    if any(_is_number(text, table) for text in set(texts)):
        values = np.array([table.number(row, column) for row in table.rows], np.float64)
        median = float(np.median(values))
        if len(set(values)) == 2 or median == values.max():
            labels, rule = values == values.max(), f"{values.max():g}"
        else:
            labels, rule = values > median, f"above its median, {median:g}"
    elif len(words := sorted(set(texts))) <= 2:
        labels, rule = np.array(texts) == words[-1], f"'{words[-1]:.40}'"
    else:
        raise InputError(
            f"{where}: the target has {len(words)} classes, such as '{words[0]:.40}'. Keep two, "
            "or name another column with --target."
        )
    if labels.all():
        raise InputError(
            f"{where}: every value is {table.rows[0].cells[column]:.40}, so there is a single "
            "class. Add records of another, or name the right column with --target."
        )
    if (fewest := min(labels.sum(), (~labels).sum())) < _FEWEST_IN_A_CLASS:
        raise InputError(
            f"{where}: one class has only {fewest} of the {len(labels)} records. Give each at "
            f"least {_FEWEST_IN_A_CLASS}, to train on and to hold out."
        )
    return labels.astype(np.int64), rule


def _is_number(text: str, table: Table) -> bool:
    try:
        return parse_number(text, table.decimal_mark or ".") is not None
    except InputError:
        return False


def _missing(table: Table, row: Row, column: str) -> InputError:
    place = table.place(row, column)
    return InputError(f"{place}: the value is missing. Fill it in or remove the row.")


def _split(
    name: str, columns: list[str], features: Reals, labels: Labels, seed: int, notes: list[str]
) -> Dataset:
    """Each class gives its share of the held-out records."""
    random, is_held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in (0, 1):
        members = random.permutation(np.flatnonzero(labels == label))
        is_held[members[: round(HELD_OUT_SHARE * len(members))]] = True
    varies = (features[~is_held] != features[~is_held][0]).any(axis=0)
    if not varies.any():
        raise InputError("no feature varies among the training records. Add one that does.")
    constant = [column for column, kept in zip(columns, varies, strict=True) if not kept]
    notes += [
        f"Left out the column '{column}', which is constant in training." for column in constant
    ]
    columns, features = [c for c in columns if c not in constant], features[:, varies]
    # Dividing first keeps the squares of very large values finite.
    largest = np.abs(features).max(axis=0)
    scaled = features / largest
    deviations = scaled[~is_held].std(axis=0)
    standard = (scaled - scaled[~is_held].mean(axis=0)) / deviations
    if far := int((np.abs(standard) > FARTHEST).sum()):
        notes.append(f"Values cut to {FARTHEST} standard deviations from their mean: {far}.")
    standard = standard.clip(-FARTHEST, FARTHEST)
    steps = {
        column: float(1 / largest[j] / deviations[j])
        for j, column in enumerate(columns)
        if (features[:, j] % 1 == 0).all()
    }
    parts = (standard[~is_held], labels[~is_held], standard[is_held], labels[is_held])
    return Dataset(name, columns, *parts, steps, notes)


def _synthetic(seed: int, cause: str) -> Dataset:
    """Of Boston Housing's shape."""
    random, names = np.random.default_rng(0), _BOSTON_COLUMNS.split()[:-1]
    features = random.normal(size=(506, len(names)))
    target = features @ random.normal(size=len(names)) + random.normal(size=len(features))
    labels = (target > np.median(target)).astype(np.int64)
    note = f"The records are synthetic, so their accuracy says nothing of {BOSTON}. {cause}"
    return replace(
        _split("synthetic records", names, features, labels, seed, [note]), synthetic=True
    )
