"""Fits the CIFAR-10 classifier and finds ResNet-20's ranges, on training images alone."""

from collections.abc import Iterator

import numpy as np

from _fhecast_workloads import classifier, images, layers, resnet

_BATCH = 50
# Chosen on 1,000 of the training images, with the rest fitted.
_RIDGE = 0.1
# Room beyond the largest value that a training image gave, and a floor for channels that are dead.
_MARGIN, _SMALLEST_SHARE = 1.3, 0.05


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


def _batches(pictures: np.ndarray) -> Iterator[np.ndarray]:
    return (pictures[start : start + _BATCH] for start in range(0, len(pictures), _BATCH))
