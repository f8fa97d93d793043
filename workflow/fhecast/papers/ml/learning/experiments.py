"""The experiments: a model, a scheme, and whether the training data is encrypted."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import filter as matching
from itertools import product
from pathlib import Path
from typing import NamedTuple

from fhecast.errors import InputError, suggestion

MEANS, LOGISTIC = "linear-means", "logistic-regression"
CKKS, BFV = "ckks", "bfv"
CLEAR, ENCRYPTED = "clear", "encrypted"
BOSTON = "Boston Housing"

CLIENT, SERVER, DRIVER = ROLES = ("client", "server", "driver")
PREPARATION, TRAINING, INFERENCE = PHASES = ("preparation", "training", "inference")
# The held-out records once more, with a ciphertext for each.
BASELINE_PREPARATION, BASELINE_INFERENCE = "baseline preparation", "baseline inference"
# The files that a worker's step reads and writes, in its own folder.
INBOX, OUTBOX = Path("inbox"), Path("outbox")


class Experiment(NamedTuple):
    model: str
    scheme: str
    training: str
    study_settings: bool = False  # the study's scale or plaintext modulus, in place of ours

    @property
    def name(self) -> str:
        model = "means" if self.model == MEANS else "logistic"
        return f"{model}-{self.scheme}-{'study' if self.study_settings else self.training}"

    @property
    def trains_encrypted(self) -> bool:
        return self.training == ENCRYPTED

    @property
    def descends(self) -> bool:
        """Whether the server computes gradients."""
        return self.model == LOGISTIC and self.trains_encrypted


_PAIRS = list(product((MEANS, LOGISTIC), (CKKS, BFV)))
OURS = [Experiment(*pair, training) for pair in _PAIRS for training in (CLEAR, ENCRYPTED)]
EXPERIMENTS = {e.name: e for e in (*OURS, *(Experiment(*p, ENCRYPTED, True) for p in _PAIRS))}


def chosen_experiments(patterns: Sequence[str]) -> list[str]:
    found = set()
    for pattern in patterns:
        if not (names := matching(EXPERIMENTS, pattern)):
            hint = suggestion(pattern, EXPERIMENTS)
            raise InputError(f"There is no experiment '{pattern}'. {hint}")
        found.update(names)
    return [name for name in EXPERIMENTS if name in found]
