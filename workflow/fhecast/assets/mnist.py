"""MNIST's test digits, and the network of TenSEAL's tutorial in plain numpy."""

import pickle
import warnings
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fhecast.assets import outside
from fhecast.assets.paths import Workspace
from fhecast.circuit.errors import InputError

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
_FORMAT = (
    f"Give a line for each image: its label, then {SIDE**2} pixels from 0 to 255, with commas."
)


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
    with _fetch("ConvMNIST-0.1.pickle").open("rb") as file:
        saved = _PlainUnpickler(file).load()
    # The dense layers are saved to multiply a row vector.
    parts = {key: np.array(saved[key]).T if "fc" in key else saved[key] for key in SHAPES}
    return Network(*(np.reshape(parts[key], shape) for key, shape in SHAPES.items()))


def held_out_digits() -> tuple[np.ndarray, np.ndarray]:
    """100 test images, and their labels."""
    return read_digits(_fetch("mnist_test.csv"))


def read_digits(path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        # numpy warns of an empty file, which is refused below.
        with path.open() as file, warnings.catch_warnings(action="ignore"):
            rows = np.loadtxt(file, np.int64, delimiter=",", ndmin=2)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a table of whole numbers. {_FORMAT}") from error
    if rows.shape[1] != 1 + SIDE**2 or rows.min() < 0 or rows.max() > 255:
        raise InputError(f"{path} does not hold {SIDE}×{SIDE} grey images. {_FORMAT}")
    return rows[:, 1:].reshape(-1, SIDE, SIDE), rows[:, 0]


def _fetch(name: str) -> Path:
    return outside.fetch("mnist", name, Workspace.find().cache)


class _PlainUnpickler(pickle.Unpickler):
    """Lists of numbers need no import, so none is allowed."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"the weights name {module}.{name}, which was not run")
