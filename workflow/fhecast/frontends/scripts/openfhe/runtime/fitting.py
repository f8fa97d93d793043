"""Fits a call's sizes to the twin, and tells the script of the true ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Sized
from operator import index
from typing import Any

from fhecast.frontends.scripts.openfhe.runtime.calls import (
    PACKED,
    Attached,
    Call,
    Observer,
    each_of,
)
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import CKKS

_ANSWERED_BY_TRUE = re.compile(
    r"Get(RingDimension|CyclotomicOrder|BatchSize|RootOfUnity|EncodingParams)$|FindAutomorphismInd"
)
_GROWS_WITH_RING = {"GetRingDimension", "GetCyclotomicOrder", "GetElementRingDimension"}
_BOOTSTRAPS = ("EvalBootstrap", "EvalBootstrapStCFirst")


def _within_batch(twin: Twin, count: int) -> int:
    """A count beyond the batch stays beyond it, where the library has no keys."""
    batch, small = int(twin.parameters.slots), int(twin.small.slots)
    if twin.scheme != CKKS and count < twin.ring and batch == twin.ring:
        row = twin.small_ring // 2  # a sum may cover part of a row, or both rows
        return min(count, row) if count <= twin.ring // 2 else row + 1
    return min(count, small) if count <= batch else -(-count * small // batch)


# By the name that the library gives the parameter.
_SIZES: dict[str, Callable[[Twin, int], int]] = {
    **dict.fromkeys(["slots", "numSlots", "numSlotsCKKS", "rowSize", "numRows"], Twin.small_slots),
    **dict.fromkeys(["numCtxts", "numValues"], Twin.small_slots),
    **dict.fromkeys(["batchSize", "numCols"], _within_batch),
    "length": lambda twin, count: 2 * twin.small_slots(count // 2) + count % 2,
    "subringDim": lambda twin, order: 4 * twin.small_slots(order // 4),
}


def repeated(call: Call, count: int, note: Callable[[str], None]) -> list[Any]:
    """Its results, as many as the script expects."""
    held = len(call.result)
    if held < count:
        note(f"Only the first {held} results of {call.name} are rehearsed. The others repeat them.")
    return [call.result[number % held] for number in range(max(count, held))]


class Fitting(Observer):
    """A twin that is too small for a vector gets the beginning of it."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._slots: Attached[int] = Attached()  # where they are not the context's
        self._has_own_slots = False
        self._longest = 0

    def watches(self, owner: str, name: str) -> bool:
        about_sizes = name in ("GetSlots", "SetSlots", "Clone", "__add__", "GetBatchSize")
        return (
            owner in ("CryptoContext", "SchemeletRLWEMP") or about_sizes or name in _GROWS_WITH_RING
        )

    def slots_of(self, value: Any, twin: Twin) -> int:
        """Of a plaintext or a ciphertext, in the true context."""
        small = int(value.GetSlots())
        known = (self._slots.get(value), twin.parameters.slots, twin.all_slots)
        return next((each for each in known if each and twin.small_slots(each) == small), small)

    def before(self, call: Call) -> None:
        twin = call.twin
        if call.name.startswith("Make") and call.args and isinstance(call.args[0], Sized):
            self._longest = max(self._longest, len(call.args[0]))
            self._cut(call)
        if twin.context is twin.true:
            return
        if call.owner == "CryptoContext" and _ANSWERED_BY_TRUE.match(call.name):
            call.answer(getattr(twin.true, call.name)(*call.args))
        elif call.name == "Enable":
            twin.true.Enable(*call.args)
        elif call.name == "SetSlots":
            self._slots[call.this], self._has_own_slots = call.args[0], True
            call.passed = {name: twin.small_slots(slots) for name, slots in call.given.items()}
        else:
            for name in call.given.keys() & _SIZES.keys():
                call.passed[name] = _SIZES[name](twin, index(call.given[name]))
            if call.name == "EncryptCoeff":
                name, values = next(iter(call.given.items()))
                call.passed[name] = values[: 2 * twin.small_slots(-(-len(values) // 2))]
            elif call.name == "EvalMerge":
                most = min(twin.small.slots, twin.small_ring // 2)
                call.passed = {name: each[:most] for name, each in call.given.items()}
            elif "Boot" in call.name or "FBT" in call.name:
                self._fit_bootstrap(call)

    def after(self, call: Call) -> None:
        twin = call.twin
        if twin.context is twin.true or (call.is_answered and call.name.startswith("Get")):
            return
        if call.name == "GetSlots":
            call.result = self.slots_of(call.this, twin)
        elif call.name in _GROWS_WITH_RING and call.result == twin.small_ring * (
            1 + (call.name == "GetCyclotomicOrder")
        ):
            call.result *= twin.ring // twin.small_ring
        elif call.name == "GetBatchSize" and call.result == twin.small.slots:
            call.result = twin.parameters.slots
        elif call.name == "DecryptCoeff" and call.result:
            count = call.given.get("length") or call.given["numSlots"]
            call.result = repeated(call, count, self._note)
        elif twin.scheme == CKKS:
            self._hand_on_slots(call)

    def report(self) -> dict[str, Any]:
        return {"longest": self._longest}

    def _cut(self, call: Call) -> None:
        twin, (name, values) = call.twin, next(iter(call.given.items()))
        slots = twin.all_slots
        if call.name == "MakeCKKSPackedPlaintext":
            slots = call.given.get("slots") or twin.parameters.slots
        if len(values) > slots or slots > twin.all_slots or slots & (slots - 1):
            getattr(twin.true, call.name)(**call.given)  # for its error
        call.passed[name] = call.given[name][: twin.small_slots(slots)]

    def _fit_bootstrap(self, call: Call) -> None:
        twin, set_up = call.twin, call.twin.carried.setdefault("bootstrapped_slots", set())
        if call.name.endswith("Setup"):
            slots = call.given.get("slots") or call.given.get("numSlots") or twin.all_slots
            set_up.add(slots)
            if "dim1" in call.given and twin.small_slots(slots) < slots:
                call.passed["dim1"] = [0, 0]  # baby steps that suit the true slots
        elif call.name in _BOOTSTRAPS and set_up and twin.settings:
            slots = self.slots_of(call.args[0], twin)
            if slots not in set_up:
                raise RuntimeError(f"Precomputations for {slots} slots not found.")

    def _hand_on_slots(self, call: Call) -> None:
        given = call.given.get("slots") or call.given.get("numSlots")
        self._has_own_slots |= bool(given)
        if self._has_own_slots:
            slots = given or max((self.slots_of(x, call.twin) for x in call.packed), default=0)
            for value in each_of(PACKED, call.result):
                self._slots[value] = slots
