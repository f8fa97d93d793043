"""A small CIFAR-10 classifier that needs three levels. The workflow's rule `train` fits it.

An image is 4 pages of 1,024 slots, the last of them empty. Its 16 feature maps fill the same slots.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from _convolution import Layout, convolve
from _fhecast_workloads.classifier import POOL, Classifier
from _fhecast_workloads.images import CLASSES, held_out_images, read_image
from _fhecast_workloads.layers import normalized
from _packing import dense, repeated

import fhecast as fc
from fhecast.data import MissingError, read_weights

SLOTS = 4096
PIXELS = Layout(np.arange(4).reshape(4, 1, 1), pages=4, side=32)
MAPS = Layout(np.arange(16).reshape(4, 2, 2), pages=4, side=32, tiled=True)


class Task(NamedTuple):
    network: Classifier
    images: np.ndarray
    synthetic: bool


def load(file: Path | None, size: int | None) -> Task:
    network = Classifier(**{name: np.array(part) for name, part in read_weights("cifar10").items()})
    if file:
        if size not in (None, 1):
            raise fc.InputError(f"{file} is one image. Leave out --size.")
        return Task(network, read_image(file)[None], False)
    try:
        return Task(network, held_out_images()[0][: size or 1], False)
    except MissingError:
        return Task(
            network, np.random.default_rng(0).integers(96, 160, (size or 1, 32, 32, 3)), True
        )


def classes(outputs: list[np.ndarray]) -> dict[str, str]:
    return {"class": ", ".join(CLASSES[scores[: len(CLASSES)].argmax()] for scores in outputs)}


@fc.kernel(
    images=fc.Reals(rows=lambda data: [PIXELS.pack(image) for image in normalized(data.images)]),
    load=load,
    size=1,
    sizes=range(1, 101),
    exact=lambda data: [repeated(scores, SLOTS) for scores in data.network.scores(data.images)],
    answer=classes,
    tolerance=1e-5,
)
def cifar10(images: list[fc.Encrypted], data: Task) -> list[fc.Encrypted]:
    """Classifies as many encrypted images as the size says: a convolution, a square, a sum."""
    filters, weights, bias = data.network
    # Pooling is linear, so it is part of the last layer.
    unpooled = weights.repeat(POOL, axis=-1).repeat(POOL, axis=-2) / POOL**2
    linear, quadratic = (np.array([MAPS.pack(w) for w in unpooled[:, power]]) for power in (0, 1))
    maps = [convolve(image, filters, PIXELS, MAPS) for image in images]
    return [dense(x, linear) + dense(x * x, quadratic) + repeated(bias, SLOTS) for x in maps]
