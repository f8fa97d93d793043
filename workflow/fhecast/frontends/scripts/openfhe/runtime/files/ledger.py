"""The rotation keys that the true context would have. Its twin has fewer."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import tag_of
from fhecast.frontends.scripts.openfhe.runtime.rotations import automorphism

MAKES_KEYS = re.compile(
    r"Eval(Rotate|AtIndex|Automorphism|Sum(Rows|Cols)?|Bootstrap|.*(FHEW|Switching).*)KeyGen"
    r"|InsertEval(Automorphism|Sum)Key"
)


@dataclass
class RotationKeys:
    """Of one secret key."""

    count: int = 0
    automorphisms: set[int] = field(default_factory=set)  # unless the library chose them

    @property
    def are_listed(self) -> bool:
        return 0 < self.count == len(self.automorphisms)


class Ledger:
    def __init__(self) -> None:
        self._keys: dict[str, RotationKeys] = defaultdict(RotationKeys)
        self._tags_read: set[str] = set()

    def of(self, tag: str) -> RotationKeys:
        return self._keys[tag]

    def add_made(self, call: Call, count: int) -> None:
        if call.name.startswith("Insert"):  # a map does not tell its automorphisms
            self._tags_read.clear()
        for secret in call.of((openfhe.PrivateKey, openfhe.KeyPair)):
            tag = getattr(secret, "secretKey", secret).GetKeyTag()
            keys = self._keys[tag]
            keys.count += count
            if call.name == "EvalAutomorphismKeyGen":
                keys.automorphisms |= set(map(int, call.args[1]))
            elif call.name in ("EvalRotateKeyGen", "EvalAtIndexKeyGen"):
                keys.automorphisms |= {automorphism(int(each), call.twin) for each in call.args[1]}

    def add_read(self, tag: str, read: RotationKeys) -> None:
        keys = self._keys[tag]
        keys.count += read.count - len(keys.automorphisms & read.automorphisms)
        keys.automorphisms |= read.automorphisms
        self._tags_read.add(tag)

    def clear(self) -> None:
        self._keys.clear()

    def listed(self, tag: str = "") -> set[int] | None:
        """The automorphisms whose keys came from files, where all of them are known."""
        keys = self._keys[tag]
        return keys.automorphisms if tag in self._tags_read and keys.are_listed else None

    def require(self, rotating: Call) -> None:
        """The twin may have a key for another rotation, which is the same in its ring."""
        ciphertext, index, *_ = rotating.args
        listed = self.listed(tag_of(ciphertext)) if self._tags_read else None
        if listed and index and (needed := automorphism(int(index), rotating.twin)) not in listed:
            raise RuntimeError(
                f"EvalKey for index [{needed}] is not found. The files that were read hold no key "
                f"for a rotation by {index}. Generate it where the keys are made."
            )
