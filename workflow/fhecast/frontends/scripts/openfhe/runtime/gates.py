"""Fits gates and scheme switching to the library's toy set, so that no large key is made."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Attached, Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.fitting import repeated
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin, Twins
from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

_ANSWERED_BY_TRUE = re.compile(r"Get([nNqQ]|MaxPlaintextSpace|Beta)$")
_SETS_UP = ("EvalCKKStoFHEWSetup", "EvalSchemeSwitchingSetup")
_USUAL_SWITCHING = {"SecurityLevelFHEW": openfhe.STD128}
_BITS_MODULUS, _TOY_DIMENSION = 4, 32


class ToyGates(Observer):
    def __init__(self, twins: Twins, note: Callable[[str], None]) -> None:
        self._twins, self._note = twins, note
        # What each SchSwchParams was given. Its getters throw until a context has used it.
        self._settings: Attached[dict[str, Any]] = Attached()

    def watches(self, owner: str, name: str) -> bool:
        is_switching = name in (*_SETS_UP, "EvalCKKStoFHEW")
        is_size = owner.startswith("LWE") and name in ("GetLength", "GetModulus")
        return (
            owner in ("BinFHEContext", "SchSwchParams")
            or is_size
            or is_switching
            or "FHEWtoCKKS" in name
        )

    def before(self, call: Call) -> None:
        twin = call.twin
        if call.owner == "SchSwchParams" and call.name.startswith("Set") and call.args:
            self._settings[call.this] = self._asked(call.this) | {call.name[3:]: call.args[0]}
        elif call.name in _SETS_UP:
            # The true set-up makes no key but the gates' secret, and has the true refusals.
            getattr(twin.true, call.name)(*call.args)
            self._true = twin.true.GetBinCCForSchemeSwitch()
            call.passed = {
                n: _toy_switching(self._asked(each), twin) for n, each in call.given.items()
            }
        elif call.name == "EvalFHEWtoCKKSSetup" and (gates := self._twins.of(call.args[0])):
            twin.true.EvalFHEWtoCKKSSetup(**call.given | {next(iter(call.given)): gates.true})
        elif call.name == "EvalFHEWtoCKKS":
            name, bits = next(iter(call.given.items()))
            call.passed[name] = bits[: twin.small_slots(len(bits))]
        elif call.owner != "BinFHEContext" or twin.scheme != GATES:
            return
        elif _ANSWERED_BY_TRUE.match(call.name):
            call.answer(getattr(twin.true, call.name)())
        elif call.name == "GenerateLUTviaFunction":
            call.answer(twin.true.GenerateLUTviaFunction(*call.args))
        elif call.name == "EvalFunc":
            call.passed["LUT"] = call.given["LUT"][:: max(twin.true.Getq() // call.this.Getq(), 1)]
        elif call.given.get("mod") and call.given["mod"] == twin.true.Getq():
            call.passed["mod"] = call.this.Getq()

    def after(self, call: Call) -> None:
        twin = call.twin
        if call.name in _SETS_UP:
            twin.gates = self._switched_to(call)
            self._twins.adopt(call.result, twin.gates)
        elif call.name == "EvalFHEWtoCKKSSetup":
            twin.gates = self._twins.of(call.args[0])
        elif call.name == "EvalFHEWtoCKKS" and _takes_a_level_more(call):
            try:
                call.result = call.this.Rescale(call.this.EvalMult(call.result, 1.0))
            except RuntimeError as error:
                call.error = error
        elif call.name == "EvalCKKStoFHEW":
            call.result = repeated(call, call.given.get("numCtxts", 0), self._note)
            for bit in call.result:
                self._twins.adopt(bit, twin.gates or twin)
        elif call.owner.startswith("LWE") and twin.scheme == GATES:
            sizes = ("Getn", "GetN") if call.name == "GetLength" else ("Getq", "GetQ")
            for size in (each for each in sizes if hasattr(twin.true, each)):
                if call.result == getattr(twin.context, size)():
                    call.result = getattr(twin.true, size)()
                    break

    def _asked(self, settings: Any) -> dict[str, Any]:
        return self._settings.get(settings) or _USUAL_SWITCHING

    def _switched_to(self, call: Call) -> Twin:
        chosen = self._asked(*call.args)["SecurityLevelFHEW"]
        parameters = GateScriptParameters.named(chosen.name, is_custom=True)
        return self._twins.for_gates(call.this.GetBinCCForSchemeSwitch(), self._true, parameters)


def _takes_a_level_more(call: Call) -> bool:
    """For more than bits, the library has a shorter series that only the toy dimension gets."""
    gates = call.twin.gates
    is_shorter = gates and gates.context.Getn() == _TOY_DIMENSION != gates.true.Getn()
    return bool(is_shorter) and call.given.get("p", _BITS_MODULUS) > _BITS_MODULUS


def _toy_switching(asked: dict[str, Any], twin: Twin) -> Any:
    given, toy = dict(asked), openfhe.SchSwchParams()
    if asked["SecurityLevelFHEW"] == openfhe.STD128:  # the library refuses any other but TOY
        given["SecurityLevelFHEW"] = openfhe.TOY
    if twin.context is not twin.true:
        given["SecurityLevelCKKS"] = openfhe.HEStd_NotSet
        for name in asked.keys() & {"NumSlotsCKKS", "NumValues"}:
            given[name] = twin.small_slots(asked[name])
    for name, value in given.items():
        getattr(toy, f"Set{name}")(value)
    return toy


class RememberedGates(Observer):
    """The last observer. Even a toy gate is slow, so each row of a truth table is run once."""

    def __init__(self) -> None:
        self._rows: dict[tuple[Any, ...], int] = {}
        self._row: tuple[Any, ...] | None = None

    def watches(self, owner: str, name: str) -> bool:
        return name in ("EvalBinGate", "ClearBTKeys", "BTKeyGen")

    def before(self, call: Call) -> None:
        self._row, bits = None, call.of(openfhe.LWECiphertext)
        secret = call.twin.secret_keys.get("")
        if call.name != "EvalBinGate":
            self._rows.clear()
        elif secret and not call.is_answered and _are_plain_bits(call, bits):
            values = (call.this.Decrypt(secret, each) for each in bits)
            self._row = (call.twin, call.args[0], *values)
            if self._row in self._rows:
                call.answer(call.this.Encrypt(secret, self._rows[self._row]))

    def after(self, call: Call) -> None:
        if self._row and not call.is_answered:
            self._rows[self._row] = call.this.Decrypt(call.twin.secret_keys[""], call.result)


def _are_plain_bits(call: Call, bits: list[Any]) -> bool:
    """Older releases do not tell a ciphertext's plaintext modulus, nor take any but the usual."""
    shapes = {
        (
            each.GetLength(),
            each.GetModulus(),
            getattr(each, "GetptModulus", lambda: _BITS_MODULUS)(),
        )
        for each in bits
    }
    is_usual = shapes == {(call.this.Getn(), call.this.Getq(), _BITS_MODULUS)}
    return is_usual and len(set(map(id, bits))) == len(bits) and not call.given.get("extended")
