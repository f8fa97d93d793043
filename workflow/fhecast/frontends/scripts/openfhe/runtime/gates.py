"""Fits gates and scheme switching to the library's toy set, so that no large key is made."""

from __future__ import annotations

import re
from typing import Any

import openfhe

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Observer
from fhecast.frontends.scripts.openfhe.runtime.overrides import copy_of
from fhecast.frontends.scripts.openfhe.runtime.twins import Twin, Twins
from fhecast.ir.schemes import GATES
from fhecast.libraries.openfhe.script_gates import GateScriptParameters

_ANSWERED_BY_TRUE = re.compile(r"Get([nNqQ]|MaxPlaintextSpace|Beta)$")
_SETS_UP = ("EvalCKKStoFHEWSetup", "EvalSchemeSwitchingSetup")
_BITS_MODULUS = 4


class ToyGates(Observer):
    def __init__(self, twins: Twins) -> None:
        self._twins = twins

    def watches(self, owner: str, name: str) -> bool:
        is_switching = name in (*_SETS_UP, "GetBinCCForSchemeSwitch", "EvalCKKStoFHEW")
        is_size = owner.startswith("LWE") and name in ("GetLength", "GetModulus")
        return owner == "BinFHEContext" or is_size or is_switching or "FHEWtoCKKS" in name

    def before(self, call: Call) -> None:
        twin = call.twin
        if call.name in _SETS_UP:
            call.passed = {name: _toy_switching(each, twin) for name, each in call.given.items()}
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
            twin.gates = self._switched_to(call.this.GetBinCCForSchemeSwitch(), *call.args)
            self._twins.adopt(call.result, twin.gates)
        elif call.name == "EvalFHEWtoCKKSSetup":
            twin.gates = self._twins.of(call.args[0])
        elif call.name == "EvalCKKStoFHEW":
            count = call.given.get("numCtxts") or 0
            call.result += [
                call.result[n % len(call.result)] for n in range(len(call.result), count)
            ]
            for bit in call.result if twin.gates else ():
                self._twins.adopt(bit, twin.gates or twin)
        elif call.owner.startswith("LWE") and twin.scheme == GATES:
            sizes = ("Getn", "GetN") if call.name == "GetLength" else ("Getq", "GetQ")
            for size in (each for each in sizes if hasattr(twin.true, each)):
                if call.result == getattr(twin.context, size)():
                    call.result = getattr(twin.true, size)()
                    break

    def _switched_to(self, toy: Any, asked: Any) -> Twin:
        chosen, true = asked.GetSecurityLevelFHEW(), openfhe.BinFHEContext()
        sizes = asked.GetArbitraryFunctionEvaluation(), asked.GetCtxtModSizeFHEWLargePrec(), 0
        true.GenerateBinFHEContext(chosen, *sizes, openfhe.GINX, asked.GetUseDynamicModeFHEW())
        return self._twins.for_gates(toy, true, GateScriptParameters.named(chosen.name, True))


def _toy_switching(asked: Any, twin: Twin) -> Any:
    """The library refuses any set but these two."""
    toy = copy_of(asked)
    if asked.GetSecurityLevelFHEW() == openfhe.STD128:
        toy.SetSecurityLevelFHEW(openfhe.TOY)
    if twin.context is not twin.true:
        toy.SetSecurityLevelCKKS(openfhe.HEStd_NotSet)
        toy.SetNumSlotsCKKS(twin.small_slots(asked.GetNumSlotsCKKS()))
        toy.SetNumValues(twin.small_slots(asked.GetNumValues()))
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
