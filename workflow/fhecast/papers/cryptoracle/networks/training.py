"""Trains the CIFAR-10 classifier, finds ResNet-20's ranges, and scores both circuits in the clear.

Only training images shape the weights and ranges. The test images only score them.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fhecast.compiler.ckks import clear
from fhecast.errors import InputError
from fhecast.frontends.python.finding import built_in
from fhecast.frontends.python.inputs import vectors
from fhecast.papers.cryptoracle.networks import classifier, images, layers, resnet
from fhecast.papers.cryptoracle.networks.weights import write_weights
from fhecast.store.disk.paths import IS_INSTALLED

_BATCH = 50
# Chosen on 1,000 of the training images, with the rest fitted.
_RIDGE = 0.1
# Room beyond the largest value that a training image gave, and a floor for channels that are dead.
_MARGIN, _SMALLEST_SHARE = 1.3, 0.05
_IMAGES_FOR_AGREEMENT = 200


def train(tell: Callable[[str], None]) -> None:
    if IS_INSTALLED:
        raise InputError("An installed fhecast cannot change its weights. Use a checkout.")
    pictures, labels = mirrored_training_images()
    tell(f"Training the classifier on {len(pictures):,} images, half of them mirrored")
    write_weights("cifar10", **fit_classifier(pictures, labels)._asdict())
    tell("Finding the range of every channel of ResNet-20")
    write_weights("resnet20", ranges=relu_ranges(resnet.pretrained(), pictures))
    tell("Scoring both circuits on the test images")
    scores = {"cifar10": score("cifar10"), "resnet20": score("resnet20", _IMAGES_FOR_AGREEMENT)}
    write_weights("scores", **scores)
    tell(str(scores))


def mirrored_training_images() -> tuple[np.ndarray, np.ndarray]:
    pictures, labels = images.training_images()
    return np.concatenate([pictures, pictures[:, :, ::-1]]), np.tile(labels, 2)


def fit_classifier(pictures: np.ndarray, labels: np.ndarray) -> classifier.Classifier:
    """The filters are the patches' principal components, and the last layer a ridge regression."""
    windows = layers.patches(layers.normalized(pictures), classifier.WIDTH, classifier.STRIDE)
    windows = np.moveaxis(windows, 1, 3)
    variances, components = np.linalg.eigh(np.cov(windows.reshape(-1, windows[0, 0, 0].size).T))
    # Whitened, and with the sign that LAPACK leaves open settled.
    filters = (components / np.sqrt(variances)).T[::-1][: classifier.FILTERS]
    filters *= np.sign(filters[np.arange(len(filters)), np.abs(filters).argmax(axis=1)])[:, None]
    filters = filters.reshape(-1, *windows.shape[3:])

    features = np.concatenate([classifier.features(batch, filters) for batch in _batches(pictures)])
    table = features.reshape(len(features), -1)
    mean, spread = table.mean(axis=0), table.std(axis=0)
    table = (table - mean) / spread
    gram = table.T @ table + _RIDGE * len(table) * np.eye(table.shape[1])
    weights = np.linalg.solve(gram, table.T @ np.eye(len(images.CLASSES))[labels]).T / spread
    return classifier.Classifier(filters, weights.reshape(-1, *features.shape[1:]), -weights @ mean)


def relu_ranges(network: resnet.ResNet, pictures: np.ndarray) -> list[np.ndarray]:
    by_layer = zip(*map(network.reach, _batches(pictures)), strict=True)
    reaches = [np.max(layer, axis=0) for layer in by_layer]
    return [_MARGIN * np.maximum(reach, _SMALLEST_SHARE * reach.max()) for reach in reaches]


def score(workload: str, count: int | None = None) -> dict[str, float]:
    """On the first test images. One that leaves a polynomial's range counts as a miss."""
    kernel = built_in()[f"workloads/{workload}"]
    instance = kernel.instance(None)
    circuit = kernel.trace(kernel.sample_inputs(instance, 0), instance)
    pictures, labels = (part[:count] for part in images.held_out_images())
    found, exact = [], []
    for picture in pictures:
        one = instance._replace(data=instance.data._replace(images=picture[None]))
        inputs = kernel.sample_inputs(one, 0)
        exact.append(kernel.read_answer(one, kernel.exact_outputs(inputs, one) or [])["class"])
        try:
            found.append(kernel.read_answer(one, clear.evaluate(circuit, vectors(inputs)))["class"])
        except InputError:
            found.append("")
    truth = np.array(images.CLASSES)[labels]
    return {
        "images": len(pictures),
        "accuracy": float(np.mean(np.array(found) == truth)),
        "exact_accuracy": float(np.mean(np.array(exact) == truth)),
        "agreement": float(np.mean(np.array(found) == np.array(exact))),
        "out_of_range": found.count(""),
    }


def _batches(pictures: np.ndarray) -> Iterator[np.ndarray]:
    return (pictures[start : start + _BATCH] for start in range(0, len(pictures), _BATCH))
