"""The observer that counts a script's calls, and labels the work that the recorder sees in them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import openfhe

from fhecast.frontends.scripts.openfhe.metered import Extent, Metered, label_in
from fhecast.frontends.scripts.openfhe.runtime import naming
from fhecast.frontends.scripts.openfhe.runtime.calls import (
    PACKED,
    Call,
    Observer,
    each_of,
    level_and_degree,
)
from fhecast.frontends.scripts.openfhe.runtime.growth import Growth
from fhecast.frontends.scripts.openfhe.runtime.holdings import Holdings, gate_sizes
from fhecast.frontends.scripts.openfhe.runtime.tally import Tally
from fhecast.frontends.scripts.openfhe.runtime.twins import NO_TWIN, Twin
from fhecast.ir.schemes import GATES

if TYPE_CHECKING:
    from fhecast.frontends.scripts.openfhe.runtime.rehearser import Rehearser

_SWITCHED_SLOTS = "SetNumSlotsCKKS"


class Meter(Observer):
    """The last observer, so that it sees only the library's work on what the script passed."""

    def __init__(self, rehearser: Rehearser) -> None:
        self._twins = rehearser.twins
        self._tally, self._holdings = Tally(), Holdings()
        self._growth = Growth(rehearser.fitting.slots_of)
        self._labels: dict[Any, tuple[int, Metered]] = {}
        self._present: tuple[int, Metered] | None = None
        os.register_at_fork(after_in_child=self._labels.clear)

    def watches(self, owner: str, name: str) -> bool:
        is_noted = name == _SWITCHED_SLOTS or self._holdings.watches(name)
        return is_noted or naming.is_recorded(owner, name)

    def before(self, call: Call) -> None:
        self._present, extent = None, Extent()
        if call.name == _SWITCHED_SLOTS:
            self._growth.switched_slots = call.args[0]
        if call.name.startswith(("ClearEvalAutomorphism", "ClearEvalSum")):
            self._growth.forget_keys()
        if naming.is_recorded(call.owner, call.name) and call.twin is not NO_TWIN:
            self._levels, extent = naming.levels_left(call), self._growth.extent_of(call)
            self._present = self._labelled(call, extent)
        self._holdings.begin(call, extent, self._present[0] if self._present else 0)

    def after(self, call: Call) -> None:
        made, fresh_bytes = self._holdings.end(call)
        if self._present:
            label, metered = self._present
            metered.calls, metered.made = metered.calls + 1, metered.made + made
            metered.fresh_bytes += fresh_bytes
            states = map(level_and_degree, each_of(PACKED, call.result or call.args[:1]))
            metered.result_limbs = min(_limbs(call.twin, states), default=0)
            place = naming.place_of(call, self._levels)
            self._tally.add(call, place, {label_in(os.getpid(), label): 1})

    def failed(self, call: Call) -> None:
        self._holdings.end(call)

    def charge(self, op: str, level: int, times: float = 1) -> None:
        """From an observer's `after`: adds a primitive's price to that of the recorded call."""
        if self._present:
            charges = self._present[1].charges
            totals = Counter({(name, at): sum_ for name, at, sum_ in charges})
            totals[op, level] += times  # type: ignore[assignment]
            charges[:] = [(*what, sum_) for what, sum_ in totals.items()]

    def report(self) -> dict[str, Any]:
        return self._holdings.report(self._twins.all) | {
            "calls": self._tally.report(),
            "labels": [(label_in(os.getpid(), n), vars(each)) for n, each in self._labels.values()],
            "processes": [os.getpid()],
            "twins": list(map(_facts, self._twins.all)),
        }

    def _labelled(self, call: Call, extent: Extent) -> tuple[int, Metered]:
        limbs = _limbs(call.twin, call.states)
        ciphertext = next(each_of(openfhe.Ciphertext, call.packed), None)
        parts = getattr(ciphertext, "NumberCiphertextElements", lambda: 2)()
        degree = int(call.given.get("degree") or len(call.given.get("coefficients", [0])) - 1)
        op = naming.operation_of(call)
        key = call.twin.number, call.name, op, call.place, extent, parts, degree, *limbs
        if key not in self._labels:
            metered = Metered(call.name, op, extent, max(limbs, default=0), parts, degree)
            self._labels[key] = len(self._labels) + 1, metered
        return self._labels[key]


def _limbs(twin: Twin, states: Iterable[tuple[int, int]]) -> list[int]:
    if twin.scheme == GATES:
        return []
    return [max(twin.parameters.limbs - level, 1) for level, _ in states]


def _facts(twin: Twin) -> dict[str, Any]:
    if twin.scheme != GATES:
        return {"small": twin.small.summary(), "gates": twin.gates and twin.gates.number}
    usual = openfhe.BinFHEContext()
    usual.GenerateBinFHEContext(getattr(openfhe, twin.parameters.keys.name))
    return {"sizes": gate_sizes(twin.true), "usual": gate_sizes(usual)}
