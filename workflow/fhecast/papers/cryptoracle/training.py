"""Remakes the image workloads' shipped weights, and scores their circuits in the clear."""

from collections.abc import Callable
from types import ModuleType

import numpy as np

from fhecast.compiler.ckks import clear
from fhecast.errors import InputError
from fhecast.frontends.python.finding import built_in
from fhecast.frontends.python.inputs import vectors
from fhecast.frontends.python.loading import run_file
from fhecast.store.disk.paths import IS_INSTALLED, KERNELS
from fhecast.store.weights import write_weights

_IMAGES_FOR_AGREEMENT = 200


def train(tell: Callable[[str], None]) -> None:
    if IS_INSTALLED:
        raise InputError("An installed fhecast cannot change its weights. Use a checkout.")
    fitting, resnet = _beside_the_kernels("fitting"), _beside_the_kernels("resnet")
    pictures, labels = fitting.mirrored_training_images()
    tell(f"Training the classifier on {len(pictures):,} images, half of them mirrored")
    write_weights("cifar10", **fitting.fit_classifier(pictures, labels)._asdict())
    tell("Finding the range of every channel of ResNet-20")
    write_weights("resnet20", ranges=fitting.relu_ranges(resnet.pretrained(), pictures))
    tell("Scoring both circuits on the test images")
    scores = {"cifar10": score("cifar10"), "resnet20": score("resnet20", _IMAGES_FOR_AGREEMENT)}
    write_weights("scores", **scores)
    tell(str(scores))


def score(workload: str, count: int | None = None) -> dict[str, float]:
    """On the first test images. One that leaves a polynomial's range counts as a miss."""
    kernel, images = built_in()[f"workloads/{workload}"], _beside_the_kernels("images")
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


def _beside_the_kernels(name: str) -> ModuleType:
    return run_file(KERNELS / "_fhecast_workloads" / f"{name}.py", [str(KERNELS)])
