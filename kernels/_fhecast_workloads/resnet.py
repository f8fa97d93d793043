"""ResNet-20 for CIFAR-10 in plain numpy, with its batch norms folded into the convolutions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from _fhecast_workloads.checkpoints import read_checkpoint
from _fhecast_workloads.layers import convolve, normalized
from fhecast.data import fetch

_WIDTHS = (16,) * 7 + (32,) * 6 + (64,) * 6
_NORM_EPSILON = 1e-5


class Layer(NamedTuple):
    weights: np.ndarray  # output channel first
    bias: np.ndarray


class ResNet(NamedTuple):
    convolutions: list[Layer]  # the stem, then two for each block
    classifier: Layer

    def logits(
        self,
        images: np.ndarray,
        relu: Callable[[int, np.ndarray], np.ndarray] = lambda _, x: np.maximum(x, 0),
    ) -> np.ndarray:
        """`relu` takes the layer's number and maps[image, channel, row, column]."""
        x = block_input = normalized(images)
        for number, (weights, bias) in enumerate(self.convolutions):
            stride = 2 if number and len(weights) > x.shape[1] else 1
            x = convolve(x, weights, stride) + bias[:, None, None]
            if number and number % 2 == 0:
                step, added = len(weights) // block_input.shape[1], block_input.shape[1]
                first = (len(weights) - added) // 2
                x[:, first : first + added] += block_input[:, :, ::step, ::step]
            x = relu(number, x)
            block_input = block_input if number % 2 else x
        return np.asarray(x.mean(axis=(2, 3)) @ self.classifier.weights.T + self.classifier.bias)

    def reach(self, images: np.ndarray) -> list[np.ndarray]:
        """For each ReLU and channel, the largest magnitude that these images put into it."""
        largest = []

        def watched(_: int, x: np.ndarray) -> np.ndarray:
            largest.append(np.abs(x).max(axis=(0, 2, 3)))
            return np.asarray(np.maximum(x, 0))

        self.logits(images, watched)
        return largest


def pretrained() -> ResNet:
    state = read_checkpoint(fetch("resnet20", "resnet20-12fca82f.th"))
    blocks = [f"layer{stage}.{block}." for stage in (1, 2, 3) for block in range(3)]
    layers = []
    for block, number in [("", 1), *((block, number) for block in blocks for number in (1, 2))]:
        gain, shift, mean, variance = (
            state[f"{block}bn{number}.{part}"].astype(float)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + _NORM_EPSILON)
        weights = state[f"{block}conv{number}.weight"] * gain[:, None, None, None]
        layers.append(Layer(weights, shift - mean * gain))
    return ResNet(layers, Layer(state["linear.weight"].astype(float), state["linear.bias"]))


def seeded() -> ResNet:
    """Random weights of the same shapes, which cost the same under encryption."""
    random = np.random.default_rng(20)

    def layer(*shape: int) -> Layer:
        spread = np.prod(shape[1:]) ** -0.5
        return Layer(random.normal(0, spread, shape), random.normal(0, 0.1, shape[0]))

    widths = zip(_WIDTHS, (3, *_WIDTHS), strict=False)
    return ResNet([layer(out, into, 3, 3) for out, into in widths], layer(10, _WIDTHS[-1]))
