"""Fits a call's operands to the twin, and tells the script of the true context."""

from __future__ import annotations

import re

from fhecast.frontends.scripts.openfhe.runtime.calls import Call, Observer
from fhecast.ir.schemes import CKKS

_ASKS_OF_CONTEXT = re.compile(
    r"Get(RingDimension|CyclotomicOrder|BatchSize|Modulus(CKKS)?|RootOfUnity|EncodingParams)$"
    r"|Get[nNqQ]$|GetMaxPlaintextSpace|FindAutomorphismInd"
)


class Fitting(Observer):
    def watches(self, owner: str, name: str) -> bool:
        return owner in ("CryptoContext", "BinFHEContext")

    def before(self, call: Call) -> None:
        twin = call.twin
        if _ASKS_OF_CONTEXT.match(call.name):
            call.answer(getattr(twin.true, call.name)(*call.args))
        elif call.name.startswith("Make"):
            slots = twin.small_ring
            if twin.scheme == CKKS:
                slots = twin.small_slots(call.given.get("slots") or twin.parameters.slots)
            name = next(iter(call.given))
            call.passed[name] = call.given[name][:slots]
        if call.given.get("slots"):
            call.passed["slots"] = twin.small_slots(call.given["slots"])
