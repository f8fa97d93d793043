"""The work that changes with the ring: sums over slots, rotations' keys, and bootstraps."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.metered import Extent, Packing
from fhecast.frontends.scripts.openfhe.runtime.calls import Call
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import CKKS, GATES

_SUMS = re.compile(r"EvalSum|EvalInnerProduct")
_MAKES_ROTATION_KEYS = re.compile(r"Eval(Rotate|AtIndex|Automorphism)KeyGen")
_ROTATES = re.compile(r"Eval(Rotate|AtIndex|FastRotation(Ext)?)$")
_MAKES_ONE_KEY = ("EvalMultKeyGen", "EvalMultKeysGen", "KeySwitchGen")
_SETS_UP_BOOTSTRAP = re.compile(r"Eval(Bootstrap|FBT|FEFuncBootstrap)Setup")
_BOOTSTRAPS = re.compile(r"Eval(Bootstrap|FBT|MVBPrecompute|FEFuncBootstrap(Precompute)?$)")
_SWITCHES_SCHEMES = re.compile(r"FHEW|SchemeSwitching|CompareSwitch")
# The recorder sees little of these, or of the big integers in SchemeletRLWEMP.
_ON_MATRICES = re.compile(r"KeyGenPair|PubKeyGen|SwitchCTtoqn")
# The commonest calls, which are spared the search through the patterns above.
_PLAIN = {f"Eval{op}{form}" for op in ("Add", "Sub", "Mult") for form in ("", "InPlace")}
_USUAL_BUDGET = (5, 4)


class Growth:
    """It follows the calls in order, since keys and set-ups are kept."""

    def __init__(self, slots_of: Callable[[Any, Twin], int]) -> None:
        self._slots_of = slots_of  # in the true context
        self._indices: dict[tuple[str, bool], set[int]] = defaultdict(set)
        self._setups: dict[tuple[int, int], tuple[Packing, Packing]] = {}
        self.switched_slots = 0  # as the script last set them for scheme switching

    def forget_keys(self) -> None:
        self._indices.clear()

    def extent_of(self, call: Call) -> Extent:
        name, twin = call.name, call.twin
        if name in _PLAIN:
            return Extent()
        if call.owner == "SchemeletRLWEMP" or _ON_MATRICES.match(name) or _has_lwe_key(call):
            return Extent(is_partial=True)
        if twin.scheme == GATES:
            is_choice = name == "EvalBinGate" and call.args[0].name == "CMUX"
            gates = 3 if is_choice else name in ("EvalBinGate", "Bootstrap")
            return Extent(rotations=gates, makes_gate_keys=name == "BTKeyGen")
        if _SWITCHES_SCHEMES.search(name):
            return self._of_switching(call)
        if name == "EvalMerge":
            return Extent(len(call.args[0]) / len(next(iter(call.passed.values()))))
        if _SUMS.search(name):
            return _of_sum(call)
        if _MAKES_ROTATION_KEYS.search(name):
            return self._of_rotation_keys(call)
        if _ROTATES.match(name):
            return Extent(rotations=float(call.args[1] != 0))
        if _SETS_UP_BOOTSTRAP.match(name):
            setup = _packing(call.given, twin.ring), _packing(call.passed, twin.small_ring)
            self._setups[twin.number, setup[0][0]] = setup
            return Extent(bootstrap=setup)
        operands = call.of(openfhe.Ciphertext)
        if _BOOTSTRAPS.match(name):
            slots = self._slots_of(operands[0], twin) if operands else call.given.get("slots")
            own = (each for key, each in self._setups.items() if key[0] == twin.number)
            found = self._setups.get((twin.number, slots or twin.all_slots))
            found = found or next(own, None)
            spared = _keys_spared(twin, found) if found and name.endswith("KeyGen") else 0
            return Extent(extra_keys=-spared, bootstrap=found)
        if "Decrypt" in name and operands and twin.scheme == CKKS:
            return Extent(slots=self._slots_of(operands[0], twin))
        return Extent(keys=name in _MAKES_ONE_KEY, slots=int(call.given.get("slots", 0)))

    def _of_switching(self, call: Call) -> Extent:
        """Its transforms and its gates depend on the slots that it was set up for."""
        twin, given = call.twin, call.given
        slots = given.get("numSlotsCKKS") or self.switched_slots or twin.parameters.slots
        values = given.get("numCtxts") or given.get("numValues") or slots
        return Extent(
            more_gates=values / twin.small_slots(values),
            makes_gate_keys=call.name == "EvalSchemeSwitchingKeyGen",
            is_partial=twin.small_slots(slots) < slots,
        )

    def _of_rotation_keys(self, call: Call) -> Extent:
        """The library makes no key that it has, but for a party's share of one."""
        twin, new, is_share = call.twin, [], call.name.startswith("Multi")
        tag = call.args[0].GetKeyTag()
        for arguments, ring in ((call.given, twin.ring), (call.passed, twin.small_ring)):
            indices = next(each for name, each in arguments.items() if "index" in name.lower())
            is_direct = "Automorphism" in call.name
            wanted = {int(i) if is_direct else pow(5, int(i), 2 * ring) for i in indices}
            held = set() if is_share else self._indices[tag, arguments is call.given]
            new.append(len(wanted - held))
            held |= wanted
        true, small = new
        if is_share:
            return Extent(growth=true / small if small else 1, keys=true)
        return Extent(extra_keys=true - small, keys=true)


def _keys_spared(twin: Twin, setup: tuple[Packing, Packing]) -> int:
    """Before 1.6, each fold of sparse slots takes one key and not one and a half."""
    if hasattr(openfhe.CryptoContext, "GetBootstrapDepth"):
        return 0
    true, small = (
        (ring // 2 // slots).bit_length() - 1
        for ring, (slots, *_) in zip((twin.ring, twin.small_ring), setup, strict=True)
    )
    return true // 2 - small // 2


def _has_lwe_key(call: Call) -> bool:
    return call.owner == "BinFHEContext" and any("Public" in type(x).__name__ for x in call.args)


def _packing(arguments: Mapping[str, Any], ring: int) -> Packing:
    slots = int(arguments.get("slots") or arguments.get("numSlots") or ring // 2)
    most = max(slots.bit_length() - 1, 1)
    first, second = (min(max(int(n), 1), most) for n in arguments.get("levelBudget", _USUAL_BUDGET))
    return slots, first, second


def _of_sum(call: Call) -> Extent:
    twin: Twin = call.twin
    true = _doublings(call, call.given, twin.parameters)
    small = _doublings(call, call.passed, twin.small)
    # A product of two ciphertexts costs about as much as a rotation, and does not grow.
    fixed = call.name == "EvalInnerProduct" and len(call.of(openfhe.Ciphertext)) > 1
    growth = (true + fixed) / (small + fixed) if small else 1
    if "Key" not in call.name:
        return Extent(growth, rotations=true + fixed)
    return Extent(growth, extra_keys=0 if small else round(true), keys=true)


def _doublings(call: Call, arguments: Mapping[str, Any], parameters: Any) -> float:
    """A sum takes a rotation, and a key, each time that it doubles the slots that it covers."""
    ring = 1 << parameters.log_n
    size, *more = [int(each) for each in arguments.values() if hasattr(each, "__index__")] or [0]
    if "Rows" in call.name:
        return math.log2(max((more[0] // 4 if any(more) else ring // 2) / max(size, 1), 1))
    doublings = math.ceil(math.log2(size or parameters.slots))
    return doublings * (2 if "Cols" in call.name else 1)
