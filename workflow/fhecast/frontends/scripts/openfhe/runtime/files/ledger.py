"""The rotation keys that the true context would have. Its twin has fewer."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.files.kinds import tag_of
from fhecast.frontends.scripts.openfhe.runtime.rotations import automorphism
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.libraries.openfhe.routines import bootstrap_keys

MAKES_KEYS = re.compile(
    r"Eval(Rotate|AtIndex|Automorphism|Sum(Rows|Cols)?|Bootstrap|.*(FHEW|Switching).*)KeyGen"
    r"|InsertEval(Automorphism|Sum)Key"
)
_MAKES_THOSE_ASKED = re.compile(r"Eval(Rotate|AtIndex|Automorphism)KeyGen")
_IS_RECENT = hasattr(openfhe, "__version__")  # 1.6 or later


@dataclass
class RotationKeys:
    """Of one secret key."""

    count: int = 0
    automorphisms: set[int] = field(default_factory=set)
    are_listed: bool = True  # by the script or by a real file, so that a refusal may rest on them


class Ledger:
    def __init__(self) -> None:
        self._keys: dict[str, RotationKeys] = defaultdict(RotationKeys)
        self._tags_read: set[str] = set()
        self.beyond_meter = Counter[int]()  # keys that it has not weighed, by their twins' numbers

    def of(self, tag: str) -> RotationKeys:
        return self._keys[tag]

    def add_made(self, call: Call, count: int) -> None:
        """`count` is the meter's estimate, for calls whose keys are not known here."""
        if call.name.startswith("Insert"):  # a map does not tell its automorphisms
            self._tags_read.clear()
        for secret in call.of((openfhe.PrivateKey, openfhe.KeyPair)):
            tag = getattr(secret, "secretKey", secret).GetKeyTag()
            keys = self._keys[tag]
            if (made := _automorphisms_made(call)) is None:
                keys.count += count
            else:
                keys.count += (new := len(made - keys.automorphisms))
                self.beyond_meter[call.twin.number] += new - count
                keys.automorphisms |= made
            keys.are_listed &= bool(_MAKES_THOSE_ASKED.match(call.name))

    def add_read(self, tag: str, read: RotationKeys) -> None:
        keys = self._keys[tag]
        keys.count += read.count - len(keys.automorphisms & read.automorphisms)
        keys.automorphisms |= read.automorphisms
        keys.are_listed &= read.are_listed and read.count == len(read.automorphisms)
        self._tags_read.add(tag)

    def clear(self) -> None:
        self._keys.clear()
        self.beyond_meter.clear()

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


def bootstrap_automorphisms(twin: Twin, slots: int) -> set[int] | None:
    """None where they are not known: on an older release, or with no set-up."""
    slots = slots or twin.all_slots
    budget = "rotations" in twin.carried and twin.carried["rotations"].budgets.get(slots)
    if not (budget and _IS_RECENT):
        return None
    steps, _ = bootstrap_keys(twin.parameters.for_bootstrap(slots, budget))
    if slots < twin.all_slots:
        steps |= _summing(slots, twin.all_slots) | ({slots + 1} if max(budget) > 1 else set())
    return {automorphism(each, twin) for each in steps} | {2 * twin.ring - 1}


def _automorphisms_made(call: Call) -> set[int] | None:
    twin = call.twin
    if call.name == "EvalAutomorphismKeyGen":
        return set(map(int, call.args[1]))
    if call.name == "EvalBootstrapKeyGen":
        return bootstrap_automorphisms(twin, call.args[1])
    if call.name == "EvalSumKeyGen":
        row, slots = twin.ring // 2, twin.parameters.slots
        swap = {2 * twin.ring - 1} if slots > row else set()
        return {automorphism(each, twin) for each in _summing(1, min(slots, row))} | swap
    if _MAKES_THOSE_ASKED.match(call.name):
        return {automorphism(int(each), twin) for each in call.args[1]}
    return None


def _summing(stride: int, limit: int) -> set[int]:
    """The rotations that add up every `stride`th slot. Since 1.6 it takes four at a time."""
    radix = 4 if _IS_RECENT else 2
    strides = (stride * radix**power for power in range(limit.bit_length()))
    return {n * each for each in strides for n in range(1, radix) if n * each < limit}
