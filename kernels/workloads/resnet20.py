"""The pre-trained ResNet-20 on one encrypted CIFAR-10 image, in one ciphertext.

Each channel is scaled into [-1, 1] before its ReLU, and back after it, within the weights. With a
range of its own for every channel, degree 30 is enough, and a whole residual block fits between
two bootstraps.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _convolution import Layout, convolve, join, shortcut
from _fhecast_workloads.images import CLASSES, held_out_images, read_image
from _fhecast_workloads.layers import normalized
from _fhecast_workloads.resnet import Layer, ResNet, pretrained, seeded
from _packing import dense, repeated

import fhecast as fc
from fhecast.data import MissingError, read_weights

PAGES, SIDE, DEGREE = 16, 32, 30
# A bootstrap's error does not grow with the values, so they pass through it enlarged.
GAIN = 8
# Keeps the logits within the last prime.
LOGIT_SCALE = 32


class Task(NamedTuple):
    network: ResNet
    ranges: list[np.ndarray]  # for each ReLU and channel
    images: np.ndarray  # just one
    reduced: bool
    synthetic: bool


class Maps(NamedTuple):
    """The true values are the slots times their channel's unit."""

    slots: fc.Encrypted
    layout: Layout
    units: np.ndarray


def load(file: Path | None, size: int | None) -> Task:
    """A smaller size takes the middle of the image."""
    size, image, synthetic = size or SIDE, read_image(file) if file else None, False
    if image is None:
        try:
            image = held_out_images()[0][0]
        except MissingError:
            image, synthetic = (
                np.random.default_rng(0).integers(96, 160, (SIDE, SIDE, 3), "u1"),
                True,
            )
    middle = slice((SIDE - size) // 2, (SIDE + size) // 2)
    images = image[None, middle, middle]
    try:
        network, ranges = pretrained(), list(map(np.array, read_weights("resnet20")["ranges"]))
    except MissingError:
        if file:
            raise
        network, synthetic = seeded(), True
        ranges = [np.full(len(reach), 2 * reach.max()) for reach in network.reach(images)]
    for layer, (reach, limit) in enumerate(zip(network.reach(images), ranges, strict=True), 1):
        if (excess := (reach / limit).max()) > 1:
            raise fc.InputError(
                f"{file or 'The image'} drives ReLU {layer} to {excess:.2f} times the range that "
                "its polynomial covers. Use a photograph like CIFAR-10's, or lower its contrast."
            )
    return Task(network, ranges, images, size < SIDE, synthetic)


@cache
def relu_series() -> np.ndarray:
    """Least squares, weighted toward zero where most values lie, beats interpolation."""
    points = np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)
    weights = np.sqrt(np.exp(-((points / 0.15) ** 2) / 2) + 1e-3)
    series = np.polynomial.chebyshev.chebfit(
        points, GAIN * np.maximum(points, 0), DEGREE, w=weights
    )
    series[3::2] = 0
    return np.asarray(series)


def relu(x: fc.Encrypted, layout: Layout, bias: np.ndarray, reach: np.ndarray) -> Maps:
    rectified = fc.polynomial(x + layout.spread(bias / reach), relu_series())
    return Maps(rectified, layout, reach / GAIN)


def convolution(x: Maps, layer: Layer, target: Layout, reach: np.ndarray) -> fc.Encrypted:
    weights = layer.weights * (x.units / reach[:, None])[:, :, None, None]
    return convolve(x.slots, weights, x.layout, target)


def block(x: Maps, layers: list[Layer], ranges: list[np.ndarray]) -> Maps:
    width, before = len(layers[0].bias), len(x.units)
    outer = x.layout if width == before else x.layout.halved()
    inner = replace(outer, tiled=True)
    sums = convolution(x, layers[0], inner, ranges[0])
    hidden = relu(join(sums, inner), inner, layers[0].bias, ranges[0])
    identity = np.eye(width, before, (before - width) // 2) * x.units / ranges[1][:, None]
    sums = convolution(hidden, layers[1], outer, ranges[1])
    sums += shortcut(x.slots, identity, x.layout, outer)
    return relu(join(sums, outer), outer, layers[1].bias, ranges[1])


def layout_of(channels: int, side: int) -> Layout:
    return Layout(np.arange(channels).reshape(-1, 1, 1), PAGES, side, tiled=channels < PAGES)


def packed(data: Task) -> np.ndarray:
    return layout_of(4, data.images.shape[1]).pack(normalized(data.images)[0])


def exact(data: Task, size: int) -> np.ndarray:
    return repeated(data.network.logits(data.images)[0] / LOGIT_SCALE, PAGES * size**2)


@fc.kernel(
    image=fc.Reals(values=packed),
    load=load,
    size=SIDE,
    sizes=(8, 16, SIDE),
    exact=exact,
    answer=lambda outputs: {"class": CLASSES[outputs[0][: len(CLASSES)].argmax()]},
    tolerance=0.2 / LOGIT_SCALE,
    bootstrap=True,
    # A wider scale keeps the bootstraps precise in a large ring. A larger budget makes their
    # transforms sparser, which saves both time and memory.
    parameters={"depth": 14, "scale_bits": 56, "first_bits": 60, "level_budget": (5, 5)},
)
def resnet20(image: fc.Encrypted, data: Task, size: int) -> fc.Encrypted:
    """ResNet-20 on one encrypted image. The size is the image's side."""
    (layers, classifier), ranges = data.network, data.ranges
    layout = layout_of(PAGES, size)
    sums = convolution(Maps(image, layout_of(4, size), np.ones(3)), layers[0], layout, ranges[0])
    x = relu(sums, layout, layers[0].bias, ranges[0])
    for first in range(1, len(layers), 2):
        x = block(x, layers[first : first + 2], ranges[first : first + 2])
    # The mean over a channel's pixels and copies is part of the last layer.
    weights = classifier.weights * x.units * len(x.units) / len(image) / LOGIT_SCALE
    logits = dense(x.slots, np.array([x.layout.spread(row) for row in weights]))
    return logits + repeated(classifier.bias / LOGIT_SCALE, len(image))
