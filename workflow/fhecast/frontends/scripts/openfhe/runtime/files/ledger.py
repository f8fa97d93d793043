"""The rotation keys that the true context would have. Its twin has fewer."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.rotations import automorphism
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.libraries.openfhe.routines import bootstrap_keys

MAKES_KEYS = re.compile(
    r"Eval(Rotate|AtIndex|Automorphism|Sum(Rows|Cols)?|Bootstrap|.*(FHEW|Switching).*)KeyGen"
    r"|InsertEval(Automorphism|Sum)Key"
)


@dataclass
class RotationKeys:
    """Of one secret key."""

    automorphisms: set[int] = field(default_factory=set)
    unlisted: dict[int, int] = field(default_factory=dict)  # of each bootstrap, by its slots
    is_exact: bool = True  # no other automorphism has a key

    def __len__(self) -> int:
        return len(self.automorphisms) + max(self.unlisted.values(), default=0)

    def add_made(self, call: Call) -> None:
        twin, name = call.twin, call.name
        if name == "EvalAutomorphismKeyGen":
            self.automorphisms |= set(map(int, call.args[1]))
        elif name == "EvalBootstrapKeyGen":
            self.add_bootstrap(twin, call.args[1])
        else:
            self.automorphisms |= {automorphism(each, twin.ring) for each in _rotations(call)}
        self.is_exact &= bool(re.match("Eval(Rotate|AtIndex|Automorphism)", name))

    def add_bootstrap(self, twin: Twin, slots: int) -> None:
        slots, self.is_exact = slots or twin.all_slots, False
        budgets = twin.carried["rotations"].budgets if "rotations" in twin.carried else {}
        if slots in budgets:
            parameters = twin.parameters.for_bootstrap(slots, budgets[slots])
            offsets, self.unlisted[slots] = bootstrap_keys(parameters)
            self.automorphisms |= {automorphism(each, twin.ring) for each in offsets}

    def shrinks_to(self, indices: list[int], twin: Twin) -> bool:
        """Whether a map of the twin's may stand for all of these."""
        order = 2 * twin.small_ring
        return set(indices) <= {each % order for each in self.automorphisms} and len(indices) > 1


class Ledger:
    def __init__(self) -> None:
        self._keys: dict[str, RotationKeys] = defaultdict(RotationKeys)
        self._tags_read: set[str] = set()

    def of(self, tag: str) -> RotationKeys:
        return self._keys[tag]

    def add_made(self, call: Call) -> None:
        if call.name.startswith("Insert"):  # a map does not tell its automorphisms
            for keys in self._keys.values():
                keys.is_exact = False
            self._tags_read.clear()
        for secret in call.of((openfhe.PrivateKey, openfhe.KeyPair)):
            self._keys[getattr(secret, "secretKey", secret).GetKeyTag()].add_made(call)

    def add_read(self, tag: str, read: RotationKeys) -> None:
        keys = self._keys[tag]
        keys.automorphisms |= read.automorphisms
        keys.unlisted |= read.unlisted
        keys.is_exact &= read.is_exact and bool(read.automorphisms)
        self._tags_read.add(tag)

    def clear(self) -> None:
        self._keys.clear()

    def listed(self, tag: str = "") -> list[int] | None:
        """The automorphisms whose keys came from files, where they are all known."""
        keys = self._keys[tag]
        return sorted(keys.automorphisms) if tag in self._tags_read and keys.is_exact else None

    def require(self, rotating: Call) -> None:
        """The twin may have a key for another rotation, which is the same in its ring."""
        tag, index = rotating.args[0].GetKeyTag(), int(rotating.args[1])
        keys, needed = self._keys[tag], automorphism(index, rotating.twin.ring)
        if index and tag in self._tags_read and keys.is_exact and needed not in keys.automorphisms:
            raise RuntimeError(
                f"EvalKey for index [{needed}] is not found. The files that were read hold no key "
                f"for a rotation by {index}: generate it where the keys are made."
            )


def _rotations(call: Call) -> list[int]:
    twin, name = call.twin, call.name
    if name in ("EvalRotateKeyGen", "EvalAtIndexKeyGen"):
        return list(map(int, call.args[1]))
    if name == "EvalSumRowsKeyGen":
        first = next((each for each in call.args if isinstance(each, int)), 1)
        return [each for each in _powers_below(twin.ring // 2) if each >= first]
    if not name.startswith("EvalSum"):
        return []
    # Half the slots of BFV and BGV lie in a second row, which no rotation reaches.
    left = [
        2 * twin.ring - 1 if 2 * each == twin.ring else each
        for each in _powers_below(twin.parameters.slots)
    ]
    return left + [-each for each in left if name == "EvalSumColsKeyGen"]


def _powers_below(count: int) -> list[int]:
    return [1 << power for power in range((count - 1).bit_length())]
