"""MNIST's test digits, and the network of TenSEAL's tutorial in plain numpy."""

import pickle
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fhecast import InputError
from fhecast.data import Row, Table, fetch, read_table

SIDE, DIGITS = 28, 10
FILTERS, WIDTH, STRIDE, HIDDEN = 4, 7, 3, 64
MAP_SIDE = (SIDE - WIDTH) // STRIDE + 1
# Under the pickle's keys, in the order of `Network`.
SHAPES = {
    "conv1_weight": (FILTERS, WIDTH, WIDTH),
    "conv1_bias": (FILTERS,),
    "fc1_weight": (HIDDEN, FILTERS * MAP_SIDE**2),
    "fc1_bias": (HIDDEN,),
    "fc2_weight": (DIGITS, HIDDEN),
    "fc2_bias": (DIGITS,),
}
# The mean and deviation of the training images' pixels.
_MEAN, _DEVIATION = 0.1307, 0.3081
_LABEL_NAMES = ("label", "target", "class", "digit", "y")
# A run takes 100 images at most, and MNIST's training table has 47 million cells.
_MOST_LINES = 150


class Network(NamedTuple):
    """A convolution, a square, a dense layer, a square and a dense layer."""

    filters: np.ndarray
    filter_bias: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    last: np.ndarray
    last_bias: np.ndarray

    def scores(self, images: np.ndarray) -> np.ndarray:
        maps = np.einsum("nrcij,fij->nfrc", windows(images), self.filters)
        maps = (maps + self.filter_bias[:, None, None]).reshape(len(images), -1)
        hidden = maps**2 @ self.hidden.T + self.hidden_bias
        return np.asarray(hidden**2 @ self.last.T + self.last_bias)


def windows(images: np.ndarray) -> np.ndarray:
    """What the filters see, normalized, as [image, row, column, tap's row, tap's column]."""
    normalized = (images / 255 - _MEAN) / _DEVIATION
    return sliding_window_view(normalized, (WIDTH, WIDTH), axis=(1, 2))[:, ::STRIDE, ::STRIDE]


def trained_network() -> Network:
    with fetch("mnist", "ConvMNIST-0.1.pickle").open("rb") as file:
        saved = _PlainUnpickler(file).load()
    # The dense layers are saved to multiply a row vector.
    parts = {key: np.array(saved[key]).T if "fc" in key else saved[key] for key in SHAPES}
    return Network(*(np.reshape(parts[key], shape) for key, shape in SHAPES.items()))


def held_out_digits() -> tuple[np.ndarray, np.ndarray]:
    """100 test images, and their labels."""
    table = read_table(fetch("mnist", "mnist_test.csv"), _LABEL_NAMES)
    return _images(table), np.array([int(row.cells[table.columns[0]]) for row in table.rows])


def read_digits(path: Path) -> np.ndarray:
    """The first images of a table that has a row for each."""
    table = read_table(path, _LABEL_NAMES, most_lines=_MOST_LINES)
    images = _images(table)
    table.report(used=_pixel_columns(table), why="not a pixel")
    return images


def _images(table: Table) -> np.ndarray:
    columns = _pixel_columns(table)
    # Each distinct cell is parsed once.
    known: dict[str, int] = {}
    for row in table.rows:
        for column in columns:
            if row.cells[column] not in known:
                known[row.cells[column]] = _pixel(table, row, column)
    pixels = [[known[row.cells[column]] for column in columns] for row in table.rows]
    return np.reshape(pixels, (-1, SIDE, SIDE))


def _pixel_columns(table: Table) -> list[str]:
    label = table.column_among(_LABEL_NAMES)
    columns = [name for name in table.variables() if name != label]
    if label is None and len(columns) == SIDE**2 + 1:
        # An image's corners are black, so the end that is not holds the labels.
        first, last = (
            any(table.number(row, columns[end]) for row in table.rows) for end in (0, -1)
        )
        return columns[:-1] if last and not first else columns[1:]
    if len(columns) != SIDE**2:
        raise InputError(
            f"{table.path} does not hold {SIDE}×{SIDE} grey images: its rows have "
            f"{len(table.columns)} cells. Give each row {SIDE**2} pixels, and a label or none."
        )
    return columns


def _pixel(table: Table, row: Row, column: str) -> int:
    value = table.number(row, column)
    if value is None or not value.is_integer() or not 0 <= value <= 255:
        raise InputError(
            f"{table.place(row, column)}: '{row.cells[column]:.40}' is no pixel. Give a whole "
            "number from 0 for black to 255 for white."
        )
    return int(value)


class _PlainUnpickler(pickle.Unpickler):
    """Lists of numbers need no import, so none is allowed."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"the weights name {module}.{name}, which was not run")
