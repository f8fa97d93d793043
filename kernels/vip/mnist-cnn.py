"""A convolutional network that reads MNIST's digits in five levels.

An image is a ciphertext for each of the filters' 49 taps. It holds the pixel under that tap in each
of the 64 windows, once for each of the 4 filters, so the convolution needs no rotation.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from _fhecast_workloads import mnist
from _packing import dense, repeated, total

import fhecast as fc
from fhecast.data import MissingError

TAPS, WINDOWS = mnist.WIDTH**2, mnist.MAP_SIDE**2
SLOTS = mnist.FILTERS * WINDOWS


class Task(NamedTuple):
    network: mnist.Network
    images: np.ndarray
    synthetic: bool


def load(file: Path | None, size: int | None) -> Task:
    if file:
        images = mnist.read_digits(file)
        if len(images) < (size or 1):
            raise fc.InputError(f"{file} has too few images. Give --size {len(images)} or less.")
        return Task(mnist.trained_network(), images[: size or 1], False)
    try:
        return Task(mnist.trained_network(), mnist.held_out_digits()[0][: size or 1], False)
    except MissingError:
        rng = np.random.default_rng(0)
        network = mnist.Network(*(rng.normal(0, 0.05, shape) for shape in mnist.SHAPES.values()))
        return Task(network, rng.integers(0, 256, (size or 1, mnist.SIDE, mnist.SIDE)), True)


def tap_rows(data: Task) -> np.ndarray:
    by_tap = mnist.windows(data.images).reshape(-1, WINDOWS, TAPS).transpose(0, 2, 1)
    return np.tile(by_tap.reshape(-1, WINDOWS), mnist.FILTERS)


def digits(outputs: list[np.ndarray]) -> dict[str, str]:
    return {"digit": ", ".join(str(scores[: mnist.DIGITS].argmax()) for scores in outputs)}


def scores(image: list[fc.Encrypted], network: mnist.Network) -> fc.Encrypted:
    weights = network.filters.reshape(mnist.FILTERS, TAPS).T.repeat(WINDOWS, axis=1)
    maps = total(tap * weight for tap, weight in zip(image, weights, strict=True))
    maps = maps + network.filter_bias.repeat(WINDOWS)
    hidden = dense(maps * maps, network.hidden) + repeated(network.hidden_bias, SLOTS)
    # The hidden layer repeats over the slots, and only its first copy is read.
    last = np.pad(network.last, [(0, 0), (0, SLOTS - mnist.HIDDEN)])
    return dense(hidden * hidden, last) + repeated(network.last_bias, SLOTS)


@fc.kernel(
    taps=fc.Reals(rows=tap_rows),
    load=load,
    size=1,
    sizes=range(1, 101),
    full_size=10,
    exact=lambda data: [repeated(row, SLOTS) for row in data.network.scores(data.images)],
    answer=digits,
    tolerance=1e-5,
    parameters={"digits": 3},
)
def mnist_cnn(taps: list[fc.Encrypted], data: Task) -> list[fc.Encrypted]:
    """Reads as many encrypted digits as the size says: a convolution and two dense layers."""
    return [scores(taps[at : at + TAPS], data.network) for at in range(0, len(taps), TAPS)]
