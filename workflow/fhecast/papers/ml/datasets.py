"""The table of the machine-learning study: Boston Housing or a user's, standardized and split."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fhecast.errors import InputError
from fhecast.papers.ml.learning.experiments import BOSTON
from fhecast.papers.ml.learning.models import FARTHEST
from fhecast.papers.ml.values import Labels, Reals, classes, feature_values
from fhecast.store import downloads as outside
from fhecast.store.disk.paths import Workspace
from fhecast.store.readers.columns import LABEL_NAMES, select
from fhecast.store.readers.tables import Limit, Row, Table, read_numeric_table

HELD_OUT_SHARE = 0.2
LIMIT = Limit(bytes=64_000_000, cells=2_000_000)
_BOSTON_COLUMNS = "CRIM ZN INDUS CHAS NOX RM AGE DIS RAD TAX PTRATIO B LSTAT MEDV"


@dataclass(frozen=True)
class Dataset:
    name: str
    columns: list[str]  # the features
    training: Reals  # standardized by the training records' means and deviations
    labels: Labels
    held_out: Reals
    held_out_labels: Labels
    whole_steps: dict[str, float]  # of each column of integers: how far 1 is, once standardized
    target: str
    left_out: dict[str, str]  # why, for each other column
    notes: list[str]
    padded_features: int  # every column but the target, which is all that other roles may know
    synthetic: bool = False
    is_private: bool = False  # then all but its shape is for the client's user alone

    @property
    def records(self) -> int:
        return len(self.labels) + len(self.held_out_labels)

    @property
    def majority_accuracy(self) -> float:
        """Of always guessing the class that is commoner in training, on the held-out records."""
        return float(np.mean(self.held_out_labels == np.bincount(self.labels).argmax()))


def load_dataset(path: Path | None, target: str | None, seed: int) -> Dataset:
    if seed < 0:
        raise InputError(f"--seed is {seed}. Give a whole number from 0 up.")
    if path:
        known = [*LABEL_NAMES, "y", *([target.strip().lower()] if target else [])]
        # A number names a column's place, and must not make a row of data pass for a header.
        names = [name for name in known if not name.isdigit()]
        table = read_numeric_table(path, names, limit=LIMIT)
        return replace(_from_table(path.name, table, target, seed), is_private=True)
    try:
        file = outside.fetch("boston", "boston_housing.csv", Workspace.find().cache)
    except outside.MissingError as error:
        return _synthetic(seed, str(error))
    table, names = read_numeric_table(file, ()), _BOSTON_COLUMNS.split()
    rows = [Row(row.line, dict(zip(names, row.cells.values(), strict=True))) for row in table.rows]
    table = replace(table, names={name: name for name in names}, rows=rows, notes=[])
    return _from_table(BOSTON, table, target, seed)


def _from_table(name: str, table: Table, target: str | None, seed: int) -> Dataset:
    chosen = select(table, target)
    labels, rule = classes(chosen.table, chosen.target)
    features = np.empty((len(labels), len(chosen.features)))
    for j, column in enumerate(chosen.features):
        features[:, j] = feature_values(chosen.table, column)
    try:
        data = _split(name, chosen.features, features, labels, seed)
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from error
    chosen = chosen._replace(left_out=chosen.left_out | data.left_out)
    notes = [f"Class 1 is where '{chosen.target}' is {rule}.", *chosen.notes, *data.notes]
    padded = len(table.columns) + len(table.unnamed) - 1
    return replace(
        data, target=chosen.target, left_out=chosen.left_out, notes=notes, padded_features=padded
    )


def _split(name: str, columns: list[str], features: Reals, labels: Labels, seed: int) -> Dataset:
    """Each class gives its share of the held-out records, whose number hides the shares."""
    random, is_held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    held = max(2, round(HELD_OUT_SHARE * len(labels)))
    ones = min(round(HELD_OUT_SHARE * int(labels.sum())), held - 1)
    for label, count in enumerate((held - ones, ones)):
        is_held[random.permutation(np.flatnonzero(labels == label))[:count]] = True
    varies = (features[~is_held] != features[~is_held][0]).any(axis=0)
    if not varies.any():
        raise InputError("no feature varies among the training records. Add one that does.")
    constant = {
        column: "constant in training"
        for column, kept in zip(columns, varies, strict=True)
        if not kept
    }
    columns, features = [c for c in columns if c not in constant], features[:, varies]
    # Dividing first keeps the squares of very large values finite.
    largest = np.abs(features[~is_held]).max(axis=0)
    with np.errstate(over="ignore"):  # of a held-out value, which is cut below
        scaled = features / largest
        deviations = scaled[~is_held].std(axis=0)
        standard = (scaled - scaled[~is_held].mean(axis=0)) / deviations
    far = int((np.abs(standard) > FARTHEST).sum())
    notes = [f"Values cut to {FARTHEST} standard deviations from their mean: {far}."] if far else []
    standard = standard.clip(-FARTHEST, FARTHEST)
    steps = {
        column: float(1 / largest[j] / deviations[j])
        for j, column in enumerate(columns)
        if (features[:, j] % 1 == 0).all()
    }
    parts = (standard[~is_held], labels[~is_held], standard[is_held], labels[is_held])
    return Dataset(name, columns, *parts, steps, "", constant, notes, len(varies))


def _synthetic(seed: int, cause: str) -> Dataset:
    """Of Boston Housing's shape."""
    random, names = np.random.default_rng(0), _BOSTON_COLUMNS.split()[:-1]
    features = random.normal(size=(506, len(names)))
    target = features @ random.normal(size=len(names)) + random.normal(size=len(features))
    labels = (target > np.median(target)).astype(np.int64)
    note = f"The records are synthetic, so their accuracy says nothing of {BOSTON}. {cause}"
    data = _split("synthetic records", names, features, labels, seed)
    return replace(data, target="MEDV", notes=[note], synthetic=True)
