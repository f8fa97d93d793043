"""The sizes and the work that follow from the keys that the compiler has chosen."""

from __future__ import annotations

import json
import math
from typing import Any, NamedTuple

from fhecast.libraries.concrete.parameters import ScriptLookups

WORD_BYTES = 8
_STANDARD = 128


class Key(NamedTuple):
    words: int
    sent_words: int  # fewer, if a seed stands for its masks
    work: int  # of one use, in the unit of the compiler's `complexity`
    ring: int = 0
    products: int = 0  # of polynomials, to make it


def bootstrap_key(inputs: int, rank: int, ring: int, levels: int, is_seeded: bool = False) -> Key:
    rows = inputs * levels * (rank + 1)
    transforms = inputs * (levels + 1) * (rank + 1) * ring * ring.bit_length()
    words = rows * (rank + 1) * ring
    return Key(words, rows * ring if is_seeded else words, transforms + words, ring, rows * rank)


def switching_key(inputs: int, outputs: int, levels: int, is_seeded: bool = False) -> Key:
    words = inputs * levels * (outputs + 1)
    return Key(words, inputs * levels if is_seeded else words, 2 * words)


class ProgramKeys(NamedTuple):
    dimensions: tuple[int, ...]  # of the secret keys
    bootstrap: tuple[Key, ...]
    switching: tuple[Key, ...]
    packing: tuple[Key, ...]

    @classmethod
    def read(cls, keyset: str) -> ProgramKeys:
        """From the JSON of a program's description."""
        described = json.loads(keyset)

        def each(kind: str, *names: str) -> list[list[Any]]:
            return [
                [*(key["params"][name] for name in names), key.get("compression") == "seed"]
                for key in described[kind]
            ]

        glwe = "inputLweDimension", "glweDimension", "polynomialSize", "levelCount"
        lwe = "inputLweDimension", "outputLweDimension", "levelCount"
        packed = [
            (inputs + 1) * levels * (rank + 1) ** 2 * ring
            for inputs, rank, ring, levels, _ in each("packingKeyswitchKeys", *glwe)
        ]
        return cls(
            tuple(dimension for dimension, _ in each("lweSecretKeys", "lweDimension")),
            tuple(bootstrap_key(*key) for key in each("lweBootstrapKeys", *glwe)),
            tuple(switching_key(*key) for key in each("lweKeyswitchKeys", *lwe)),
            tuple(Key(words, words, 2 * words) for words in packed),
        )

    @property
    def evaluation(self) -> tuple[Key, ...]:
        return self.bootstrap + self.switching + self.packing

    @property
    def sent_bytes(self) -> int:
        return WORD_BYTES * sum(key.sent_words for key in self.evaluation)

    @property
    def parameters(self) -> ScriptLookups:
        rings = tuple(sorted({key.ring for key in self.bootstrap}))
        key_bytes = WORD_BYTES * sum(key.words for key in self.evaluation)
        return ScriptLookups(_STANDARD, rings, max(self.dimensions, default=1), key_bytes)


def value_bytes(gate: dict[str, Any]) -> int:
    """Of an input or an output, from its description."""
    raw = gate["rawInfo"]
    return int(math.prod(raw["shape"]["dimensions"]) * raw["integerPrecision"] // 8)


def keyset_of(program: Any) -> str:
    return json.dumps(json.loads(program.serialize())["keyset"])
