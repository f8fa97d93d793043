"""Rotations that differ in the true ring may coincide in the twin, so this lists their keys."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import index as as_int

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin
from fhecast.ir.schemes import CKKS
from fhecast.libraries.openfhe.routines import bootstrap_keys

_GENERATOR = 5
_MAKES = re.compile(r"(Multi)?Eval(Rotate|AtIndex)KeyGen")
_ROTATES = re.compile(r"Eval(Rotate|AtIndex|FastRotation|FastRotationExt)$")
_MAKES_ITS_OWN = re.compile(r"(Multi)?Eval(Sum|Bootstrap|.*(FHEW|Switching)).*KeyGen")
_BY_AUTOMORPHISM = re.compile(r"(Multi)?EvalAutomorphism(KeyGen)?$")
_LISTS = ("GetExistingEvalAutomorphismKeyIndices", "GetEvalAutomorphismNoKeyIndices")
_READS = re.compile(r"DeserializeEval(Automorphism|Sum|Bootstrap|KeyMap)")


@dataclass
class _Keys:
    """Of one context, under any tag. The twin itself tells tags apart."""

    asked: set[int] = field(default_factory=set)  # as automorphisms of the true ring
    implied: set[int] = field(default_factory=set)  # by sums and bootstraps, as far as is known
    has_unlisted: bool = False  # the library chose some, or a file held them
    budgets: dict[int, tuple[int, int]] = field(default_factory=dict)  # by slots


def _keys_of(twin: Twin) -> _Keys:
    keys: _Keys = twin.carried.get("rotations") or twin.carried.setdefault("rotations", _Keys())
    return keys


def automorphism(rotation: int, twin: Twin, order: int = 0) -> int:
    """On CKKS the largest is a conjugation. On BFV and BGV, one beyond a row swaps the rows too."""
    if twin.scheme == CKKS and rotation == 2 * twin.ring - 1:
        return rotation
    order = order or 2 * twin.ring
    sign = -1 if twin.scheme != CKKS and abs(rotation) >= twin.ring // 2 else 1
    return sign * pow(_GENERATOR, rotation, order) % order


class Rotations(Observer):
    def __init__(self) -> None:
        # By tag: the true automorphisms that the script has asked for keys of.
        self.automorphisms: dict[str, set[int]] = defaultdict(set)
        self._has_files = False

    def watches(self, owner: str, name: str) -> bool:
        patterns = (_MAKES, _ROTATES, _MAKES_ITS_OWN, _BY_AUTOMORPHISM, _READS)
        return name in (*_LISTS, "EvalBootstrapSetup") or any(p.match(name) for p in patterns)

    def before(self, call: Call) -> None:
        twin, keys, given = call.twin, _keys_of(call.twin), call.given
        if isinstance(given.get("indexList"), Iterator):
            given["indexList"] = call.passed["indexList"] = list(given["indexList"])
            call.args = list(given.values())
        if _READS.match(call.name):
            self._has_files = True
        elif twin.context is twin.true:
            return
        elif _MAKES.match(call.name):
            self._ask(call, {automorphism(as_int(each), twin) for each in given["indexList"]})
            call.passed["indexList"] = [in_twin(as_int(each), twin) for each in given["indexList"]]
        elif _ROTATES.match(call.name):
            self._rotate(call, keys)
        elif _BY_AUTOMORPHISM.match(call.name):
            order = 2 * twin.small_ring
            if "indexList" in given:
                self._ask(call, set(map(as_int, given["indexList"])))
                call.passed["indexList"] = sorted({each % order for each in given["indexList"]})
            else:
                self._require(given["i"], keys, f"the automorphism {given['i']}")
                call.passed["i"] = given["i"] % order
        elif call.name == "GetEvalAutomorphismNoKeyIndices":
            existing = twin.context.GetExistingEvalAutomorphismKeyIndices(given["keyTag"])
            call.answer(set(given["indices"]) - set(self._lifted(existing, twin)))

    def after(self, call: Call) -> None:
        twin, keys = call.twin, _keys_of(call.twin)
        if twin.context is twin.true:
            return
        if call.name == "EvalBootstrapSetup":
            slots = call.given.get("slots") or twin.all_slots
            most = max(slots.bit_length() - 1, 1)
            first, last = (
                max(1, min(each, most)) for each in call.given.get("levelBudget", (5, 4))
            )
            keys.budgets[slots] = first, last
        elif _MAKES_ITS_OWN.match(call.name):
            keys.has_unlisted = True
            keys.implied |= {automorphism(each, twin) for each in _implied(call, keys)}
        elif call.name == "GetExistingEvalAutomorphismKeyIndices":
            call.result = self._lifted(call.result, twin)

    def failed(self, call: Call) -> None:
        if _ROTATES.match(call.name) and re.search(
            r"index \[\d+\] is not|map::at", str(call.error)
        ):
            index = call.given["index"]
            missing = _missing(automorphism(int(index), call.twin), f"a rotation by {index}")
            call.error = type(call.error or missing)(*missing.args)

    def _ask(self, call: Call, automorphisms: set[int]) -> None:
        _keys_of(call.twin).asked |= automorphisms
        self.automorphisms[call.given.get("keyTag") or call.args[0].GetKeyTag()] |= automorphisms

    def _rotate(self, call: Call, keys: _Keys) -> None:
        twin, index = call.twin, as_int(call.given["index"])
        true = automorphism(index, twin, call.given.get("m", 0))
        call.passed["index"] = in_twin(index, twin)
        if "m" in call.given:
            call.passed["m"] = 2 * twin.small_ring
        if not index or true in keys.asked:
            return
        is_whole = twin.small.slots == twin.parameters.slots and abs(index) < twin.small.slots
        if true in keys.implied and not is_whole:
            # The twin's own sums and bootstraps are shorter, and its values count for nothing.
            call.passed["index"] = (
                index if abs(index) < twin.small.slots and index.bit_count() == 1 else 1
            )
            return
        collides = true % (2 * twin.small_ring) in {k % (2 * twin.small_ring) for k in keys.asked}
        is_near = abs(index) < twin.small_ring // 4
        if not (keys.has_unlisted and is_near and not collides):
            self._require(true, keys, f"a rotation by {index}")

    def _require(self, true: int, keys: _Keys, use: str) -> None:
        if not (self._has_files or true in keys.asked or true in keys.implied):
            raise _missing(true, use)

    def _lifted(self, small: list[int], twin: Twin) -> list[int]:
        """The true automorphisms, for those that the twin has keys for."""
        keys, order, quarter = _keys_of(twin), 2 * twin.small_ring, twin.small_ring // 4
        listed = {each for each in keys.asked if each % order in small}
        near = {automorphism(each, twin) for each in range(-quarter, quarter)}
        rest = set(small) - {each % order for each in listed}
        others = {each for each in near | {2 * twin.ring - 1} if each % order in rest}
        return sorted(listed | others | (keys.implied if rest else set()))


def in_twin(rotation: int, twin: Twin) -> int:
    """Only 0 becomes 0, for which the library does no work."""
    cycle = twin.small_ring // 2
    if twin.scheme != CKKS and abs(rotation) >= twin.ring // 2:
        return cycle + rotation % cycle
    if rotation == 2 * twin.ring - 1:
        return 2 * twin.small_ring - 1
    whole_turn = cycle if twin.scheme == CKKS else 1
    return rotation if abs(rotation) < cycle else rotation % cycle or whole_turn


def _implied(call: Call, keys: _Keys) -> set[int]:
    twin = call.twin
    if call.name.endswith("EvalSumKeyGen"):
        return _powers_below(twin.parameters.slots)
    slots = call.given.get("slots") or twin.all_slots
    if call.name == "EvalBootstrapKeyGen" and slots in keys.budgets:
        rotations, _ = bootstrap_keys(twin.parameters.for_bootstrap(slots, keys.budgets[slots]))
        return {*rotations, *_powers_below(twin.all_slots), 2 * twin.ring - 1}
    return set()


def _powers_below(count: int) -> set[int]:
    return {1 << power for power in range(count.bit_length() - 1)}


def _missing(true: int, use: str) -> RuntimeError:
    return RuntimeError(f"EvalKey for index [{true}] is not found. Generate the key for {use}.")
